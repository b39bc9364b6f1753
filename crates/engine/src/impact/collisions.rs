//! Warns where a planned record meets an existing one, or another change to the same record.

use std::collections::HashMap;
use std::ptr;

use zonedrift_model::plan_effects::Action;
use zonedrift_model::{RecordSet, ZoneId};

use super::change::{Assumption, Change};
use super::result::{Warning, WarningKind};
use crate::checks::whole_set;
use crate::compare::{Fields, agree, have_same_value};
use crate::estate::Estate;
use crate::explain::code;
use crate::options::Options;

pub fn warnings(
    [before, after]: [&Estate<'_>; 2],
    changes: &[Change<'_>],
    options: &Options,
) -> Vec<Warning> {
    let removes = |change: &&Change<'_>| {
        (change.action.deletes() || change.action == Action::Update) && !change.keeps_its_key()
    };
    let removed: HashMap<_, _> = changes
        .iter()
        .filter(removes)
        .filter_map(|change| {
            change
                .old_record()
                .map(|(zone, set)| ((zone, &set.key), change))
        })
        .collect();
    let warning = |change: &Change<'_>| {
        let (zone, set) = change.new_record().filter(|_| {
            change.action.writes() && (!change.is_zone_guessed || change.old.is_some())
        })?;
        let met = equal_live_record(before, change, (zone, set), options).unwrap_or(set);
        let (id, advice) = match removed.get(&(zone, &met.key)) {
            // A record with an id that is replaced by an equal one meets only itself.
            Some(other) if ptr::eq(*other, change) => replaced_by_its_equal(change, met)?,
            Some(other) => deleted_and_created(other, change, met),
            None => meets_live_record(before, change, (zone, met), options)
                .or_else(|| meets_cname(after, change, (zone, set)))?,
        };
        Some(Warning {
            id,
            plan: change.plan,
            address: change.effect.address.clone(),
            advice,
            affects: Vec::new(),
        })
    };
    changes.iter().filter_map(warning).collect()
}

/// Where records have ids, a new one collides only with one that has the same value.
fn equal_live_record<'e>(
    estate: &Estate<'e>,
    change: &Change<'_>,
    (zone, set): (&ZoneId, &RecordSet),
    options: &Options,
) -> Option<&'e RecordSet> {
    let records = estate
        .records(zone)
        .found()
        .filter(|_| zone.provider().has_record_ids() && change.action.creates())?;
    let is_equal = |live: &&RecordSet| {
        set.key.is("CNAME")
            || have_same_value(
                zone.provider(),
                &set.key,
                [&set.data, &live.data],
                &options.rules,
            )
    };
    records.of_type(&set.key).find(is_equal)
}

fn replaced_by_its_equal(change: &Change<'_>, set: &RecordSet) -> Option<(WarningKind, String)> {
    let name = record(change, set);
    let advice = format!(
        "The new {name} is created before the old one is deleted, which the cloud refuses. \
         Remove `create_before_destroy`."
    );
    (change.action == Action::CreateThenDelete).then_some((WarningKind::RecordExists, advice))
}

fn deleted_and_created(
    deleting: &Change<'_>,
    creating: &Change<'_>,
    set: &RecordSet,
) -> (WarningKind, String) {
    let (old, new) = (
        code(&deleting.effect.address),
        code(&creating.effect.address),
    );
    let remedy = if deleting.action == Action::DeleteDeposed {
        "The deleted object is left from an interrupted replacement. Plan again after the apply, and apply that too if the record is gone".to_owned()
    } else if deleting.plan == creating.plan {
        format!("Add a `moved` block from {old} to {new}")
    } else {
        format!(
            "In plan {}, use a `removed` block with `destroy = false`, and add an `import` block here",
            deleting.plan
        )
    };
    let advice = format!(
        "{old} deletes {}, and {new} creates it. Terraform does not order the two, so the apply may fail or leave no record. {remedy}.",
        record(deleting, set)
    );
    (WarningKind::RecordDeletedAndCreated, advice)
}

fn meets_live_record(
    estate: &Estate<'_>,
    change: &Change<'_>,
    (zone, set): (&ZoneId, &RecordSet),
    options: &Options,
) -> Option<(WarningKind, String)> {
    let live = estate.records(zone).found()?.get(&set.key)?;
    let claims = estate.claims(zone, &set.key);
    let is_own = claims
        .iter()
        .any(|claim| claim.owner.sort_key() == (change.state, &change.effect.address));
    let overwrites = change.effect.after.as_ref()?.overwrites;
    let name = record(change, set);

    if change.keeps_its_key() || is_own {
        let (kind, outcome) = match change.action {
            Action::CreateThenDelete if overwrites => (
                WarningKind::RecordDeletedAndCreated,
                "and deleting the old one then deletes it",
            ),
            Action::CreateThenDelete | Action::CreateAndForget if !overwrites => {
                (WarningKind::RecordExists, "which the cloud refuses")
            }
            _ => return None,
        };
        let advice = format!(
            "The new {name} is created before the old one is deleted, {outcome}. Remove `create_before_destroy`, or let Terraform update the record."
        );
        return change.keeps_its_key().then_some((kind, advice));
    }
    if !overwrites {
        let advice = match claims.first() {
            Some(claim) => format!(
                "{} in {} declares {name}. Change it there, or choose another name.",
                code(&claim.owner.resource.address),
                code(claim.owner.state)
            ),
            None => format!(
                "{name} is in the zone, and no watched state declares it. Add an `import` block, so that the plan shows what would change."
            ),
        };
        return Some((WarningKind::RecordExists, advice));
    }
    // Certificates in several states commonly share a validation record.
    let is_validation = set.key.is("CNAME") && set.key.name.as_str().starts_with('_');
    if change.assumption == Some(Assumption::SameValues)
        && !is_validation
        && let Some(claim) = claims
            .iter()
            .find(|claim| claim.owner.state != change.state)
    {
        let (address, state) = (code(&claim.owner.resource.address), code(claim.owner.state));
        let advice = format!(
            "{address} in {state} declares {name}, and this takes it over whatever its new value is. Change it there, or choose another name."
        );
        return Some((WarningKind::RecordOverwritten, advice));
    }
    // If a state declares the record, a different value is a `conflict` finding.
    let without_ttl = |data| {
        let mut fields = Fields::of_record(zone.provider(), &set.key, data);
        fields.remove("ttl");
        fields
    };
    let loses_values = claims.is_empty()
        && change.assumption != Some(Assumption::SameValues)
        && !estate.zones.get(zone)?.is_apex_ns_or_soa(&set.key)
        && !agree(
            &without_ttl(&live.data),
            &without_ttl(&set.data),
            &options.rules,
        );
    let advice = format!(
        "{name} has other values today, which the plan does not show and no state can restore. Add an `import` block to see them."
    );
    loses_values.then_some((WarningKind::RecordOverwritten, advice))
}

/// A CNAME must be the only record at its name. `after` is the estate after the plans.
fn meets_cname(
    after: &Estate<'_>,
    change: &Change<'_>,
    (zone, set): (&ZoneId, &RecordSet),
) -> Option<(WarningKind, String)> {
    let conflicts = zone.provider().dialect().records.conflicts_with_cname;
    let at_name = after.records(zone).found()?.at(&set.key.name);
    let other = at_name.iter().find(|other| {
        other.key.is("CNAME") != set.key.is("CNAME") && conflicts(&other.key) && conflicts(&set.key)
    })?;
    let advice = format!(
        "A CNAME cannot share its name with another type, but {} would meet the name's {} record. Delete that first, or choose another name.",
        record(change, set),
        other.key.record_type
    );
    (!change.keeps_its_key()).then_some((WarningKind::RecordExists, advice))
}

/// The record's name and type, unless the plan marks them as sensitive.
fn record(change: &Change<'_>, set: &RecordSet) -> String {
    if change.effect.sensitive.iter().any(|name| name == "name") {
        "the record".into()
    } else {
        let zone = change.new_record().map(|(zone, _)| zone);
        code(
            &zone
                .map_or(set.key.clone(), |zone| whole_set(zone, &set.key))
                .to_string(),
        )
    }
}
