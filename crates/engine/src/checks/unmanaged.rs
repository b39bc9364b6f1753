//! `unmanaged`: a live record set, in a zone in scope, that nothing owns.

use std::collections::HashSet;

use zonedrift_model::{
    Kind, Managed, Need, ObjectId, Part, Reading, RecordSet, ServiceRecord, Severity, ZoneId,
};

use super::checker::Checker;
use super::draft::{Draft, Problem};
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
    let unclaimed = Vec::from_iter(
        claims
            .unclaimed(records)
            .filter(|set| !scope.is_apex_ns_or_soa(&set.key)),
    );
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
    let markers = Markers::new(
        records,
        zone.provider().escapes(),
        &checker.options.external_dns,
    );
    let routed: HashSet<_> = claims
        .keys()
        .filter(|key| key.set_identifier.is_some())
        .map(|key| (&key.name, &key.record_type))
        .collect();

    for set in unclaimed {
        let key = &set.key;
        if allows_other_writers && (belongs_to_a_service(estate, set) || markers.cover(set)) {
            continue;
        }
        checker
            .evaluation
            .coverage
            .entry(zone.clone())
            .or_default()
            .unmanaged += 1;
        // The zone's own finding stands for its records.
        if scope.is_discovered() {
            continue;
        }
        let mut draft =
            Draft::for_record(Kind::Unmanaged, zone, key).needing(Part::Records(zone.clone()));
        draft.needs.insert(Need::AllStates);
        draft.needs.extend(estate.needs_to_rule_out_other_ids(zone));
        let is_sibling = routed.contains(&(&key.name, &key.record_type));
        let may_be_service_zone = !is_sibling && may_belong_to_service_zone(zone, scope, set);
        if may_be_service_zone || details.is_some() && scope.declared.is_none() {
            // Only the zone's details show whether another service owns it.
            draft = draft.needing(Part::Object(ObjectId::Zone(zone.clone())));
        }
        let fields = Fields::of_record(zone.provider(), key, &set.data).all_unexpected();
        let problem = problem(scope, set, is_sibling).with_fields(fields);
        checker.report(draft, problem.fixed_by(estate.record_owner(zone, key)));
    }
}

/// Whether a traffic policy, a managed certificate or a hosting service owns the record.
fn belongs_to_a_service(estate: &Estate<'_>, set: &RecordSet) -> bool {
    let has = |variant: fn(_) -> ServiceRecord| {
        estate
            .service_records
            .contains(&variant(set.key.name.clone()))
    };
    set.from_traffic_policy
        || set.key.is("CNAME") && has(ServiceRecord::Cname)
        || (set.key.is("CNAME") || set.data.alias.is_some()) && has(ServiceRecord::CnameOrAlias)
}

/// Whether the record suggests that another service created and manages its zone.
pub fn may_belong_to_service_zone(zone: &ZoneId, scope: &ZoneScope<'_>, set: &RecordSet) -> bool {
    let looks_like_it = zone.provider().dialect().records.may_belong_to_service;
    scope.declared.is_none() && scope.exclusive_lists.is_empty() && looks_like_it(set)
}

fn problem(scope: &ZoneScope<'_>, set: &RecordSet, has_managed_sibling: bool) -> Problem {
    if has_managed_sibling && set.key.set_identifier.is_some() {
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
