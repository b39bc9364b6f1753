//! `unmanaged`: a live record set, in a zone in scope, that nothing owns.

use std::collections::HashSet;

use serde_json::Value;
use zonedrift_model::{
    FieldDiff, Kind, Managed, Need, ObjectId, Part, Provider, Reading, RecordKey, RecordSet,
    Records, ServiceRecord, Severity, ZoneId,
};

use super::checker::Checker;
use super::draft::{Draft, Problem};
use super::whole_set;
use crate::compare::Fields;
use crate::estate::{Estate, ZoneScope};
use crate::external_dns::Markers;

pub fn check(checker: &mut Checker<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) {
    let estate = checker.estate;
    let claims = &scope.claims;
    let Reading::Found(records) = estate.records(zone) else {
        return;
    };
    let details = estate.zone(zone).found();
    let mut unclaimed = scope.unclaimed(zone, records, &checker.options.rules);
    unclaimed.retain(|set| !scope.is_apex_ns_or_soa(&set.key));
    // The next apply of an exclusive list deletes other writers' records too.
    let allows_other_writers = scope.exclusive_lists.is_empty();
    let is_service_zone = details.is_some_and(|zone| zone.owned_by_service);
    if is_service_zone && allows_other_writers {
        return;
    }
    let is_counted = |set: &&RecordSet| !scope.is_apex_ns_or_soa(&set.key);
    let managed = records.iter().filter(is_counted).count() - unclaimed.len();
    checker.evaluation.coverage.insert(
        zone.clone(),
        Managed {
            managed,
            unmanaged: 0,
        },
    );
    if unclaimed.is_empty() {
        return;
    }
    let markers = Markers::new(records, zone.provider(), &checker.options.external_dns);
    let routed: HashSet<_> = claims
        .keys()
        .filter(|key| key.set_identifier.is_some())
        .map(|key| (&key.name, &key.record_type))
        .collect();

    let has_managed_sibling = |key: &RecordKey| routed.contains(&(&key.name, &key.record_type));
    // A marker must not hide a value that is added to a managed set.
    let is_marked = |set: &RecordSet| {
        markers.cover(set)
            && !(zone.provider().has_record_ids()
                && has_managed_sibling(&set.key)
                && !markers.is_marker(set))
    };
    unclaimed.retain(|set| {
        !(allows_other_writers && (belongs_to_a_service(estate, zone, set) || is_marked(set)))
    });
    checker
        .evaluation
        .coverage
        .entry(zone.clone())
        .or_default()
        .unmanaged = unclaimed.len();
    // The zone's own finding stands for its records.
    if scope.is_discovered() {
        return;
    }
    for sets in unclaimed.chunk_by(|a, b| whole_set(zone, &a.key) == whole_set(zone, &b.key)) {
        let set = sets[0];
        let key = &whole_set(zone, &set.key);
        let mut draft =
            Draft::for_record(Kind::Unmanaged, zone, key).needing(Part::Records(zone.clone()));
        draft.needs.insert(Need::AllStates);
        draft.needs.extend(estate.needs_to_rule_out_other_ids(zone));
        let is_sibling = has_managed_sibling(key);
        let may_be_service_zone = !is_sibling && may_belong_to_service_zone(zone, scope, set);
        if may_be_service_zone || details.is_some() && scope.declared.is_none() {
            // Only the zone's details show whether another service owns it.
            draft = draft.needing(Part::Object(ObjectId::Zone(zone.clone())));
        }
        let takes_traffic = is_sibling && shares_traffic(zone.provider(), records, sets);
        let problem = problem(scope, takes_traffic).with_fields(live_fields(zone.provider(), sets));
        checker.report(draft, problem.fixed_by(estate.record_owner(zone, key)));
    }
}

/// Records with ids are listed in one field, each with its id.
fn live_fields(provider: Provider, sets: &[&RecordSet]) -> Vec<FieldDiff> {
    if !provider.has_record_ids() {
        return sets
            .iter()
            .flat_map(|set| Fields::of_record(provider, &set.key, &set.data).all_unexpected())
            .collect();
    }
    let with_id = |set: &&RecordSet| {
        let mut fields = Fields::of_record(provider, &set.key, &set.data);
        fields.set("id", &set.key.set_identifier);
        Value::from(fields.into_values())
    };
    let field = provider.dialect().records.values_field.to_owned();
    vec![FieldDiff {
        field,
        expected: Value::Null,
        actual: sets.iter().map(with_id).collect(),
    }]
}

/// Whether clients choose between these records and others of their name and type.
fn shares_traffic(provider: Provider, records: &Records, sets: &[&RecordSet]) -> bool {
    let key = &sets[0].key;
    if !provider.has_record_ids() {
        return key.set_identifier.is_some();
    }
    ["A", "AAAA", "MX", "NS"].iter().any(|each| key.is(each))
        && records.of_type(key).count() > sets.len()
}

/// Whether a traffic policy, a managed certificate or a hosting service owns the record.
fn belongs_to_a_service(estate: &Estate<'_>, zone: &ZoneId, set: &RecordSet) -> bool {
    let has = |variant: fn(_) -> ServiceRecord| {
        estate
            .service_records
            .contains(&variant(set.key.name.clone()))
    };
    set.is_owned_by_service()
        || estate
            .service_records
            .contains(&ServiceRecord::Set(zone.clone(), set.key.clone()))
        || set.key.is("CNAME") && has(ServiceRecord::Cname)
        || (set.key.is("CNAME") || set.data.alias.is_some()) && has(ServiceRecord::CnameOrAlias)
}

/// Whether the record suggests that another service created and manages its zone.
pub fn may_belong_to_service_zone(zone: &ZoneId, scope: &ZoneScope<'_>, set: &RecordSet) -> bool {
    let looks_like_it = zone.provider().dialect().records.may_belong_to_service;
    scope.declared.is_none() && scope.exclusive_lists.is_empty() && looks_like_it(set)
}

fn problem(scope: &ZoneScope<'_>, takes_traffic: bool) -> Problem {
    if takes_traffic {
        let message =
            "No state manages this record, and it takes traffic from its managed siblings.";
        Problem::new(Severity::Critical, message)
    } else if !scope.exclusive_lists.is_empty() {
        let message =
            "The record is not in the zone's exclusive list, so the next apply deletes it.";
        Problem::new(Severity::Warning, message)
    } else if scope.declared.is_some() {
        Problem::new(Severity::Warning, "No state manages this record.")
    } else {
        Problem::new(
            Severity::Info,
            "No state manages this record, or the zone that it is in.",
        )
    }
}
