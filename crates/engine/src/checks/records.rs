//! `changed` and `missing`, for record sets.

use std::sync::Arc;

use zonedrift_model::{Kind, Part, Reading, RecordData, RecordKey, Severity, ZoneId};

use super::changed::nest_under_exclusive_list;
use super::checker::Checker;
use super::conflict;
use super::draft::{Draft, Problem};
use crate::compare::Fields;
use crate::estate::{Claimed, ZoneScope};
use crate::evaluation::SharedRecord;

pub fn check(checker: &mut Checker<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) {
    let records = checker.estate.records(zone);
    for (key, claims, live) in scope.claims.with_live(records.found()) {
        let owners_disagree = conflict::check(checker, zone, scope, key, &claims);
        if !owners_disagree
            && claims
                .windows(2)
                .any(|pair| pair[0].owner.state != pair[1].owner.state)
        {
            checker.evaluation.shared.push(Arc::new(SharedRecord {
                zone: zone.clone(),
                key: key.clone(),
                owners: claims.iter().map(|claim| claim.owner.into()).collect(),
            }));
        }
        if matches!(records, Reading::Unreadable(())) {
            continue;
        }
        for claim in &claims {
            match live {
                None => missing(checker, zone, key, claim, matches!(records, Reading::Gone)),
                // If the owners disagree, there is no single expected value to compare with.
                Some(_) if owners_disagree => {}
                Some(live) => changed(checker, zone, key, claim, &live.data),
            }
        }
    }
}

fn missing(
    checker: &mut Checker<'_>,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Claimed<'_, RecordData>,
    zone_gone: bool,
) {
    let message = if zone_gone {
        "The record is in the state, but its zone no longer exists."
    } else {
        "The record is in the state, but not in its zone."
    };
    let fields = Fields::of_record(zone.provider(), key, claim.value).all_missing();
    let problem = Problem::new(Severity::Critical, message)
        .with_fields(nest_under_exclusive_list(claim.owner, fields));
    checker.report(draft(checker, Kind::Missing, zone, key, claim), problem);
}

fn changed(
    checker: &mut Checker<'_>,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Claimed<'_, RecordData>,
    live: &RecordData,
) {
    if std::ptr::eq(claim.value, live) || claim.value == live {
        return;
    }
    let fields = |data| Fields::of_record(zone.provider(), key, data);
    let draft = draft(checker, Kind::Changed, zone, key, claim);
    let differences = checker.differences(
        claim.owner,
        &draft.subject,
        &fields(claim.value),
        &fields(live),
    );
    checker.report_changed(draft, claim.owner, differences);
}

fn draft<'a>(
    checker: &Checker<'_>,
    kind: Kind,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Claimed<'a, RecordData>,
) -> Draft<'a> {
    let mut draft = Draft::for_record(kind, zone, key);
    draft.needs.extend(checker.estate.needs_to_identify(zone));
    draft
        .owned_by(claim.owner)
        .needing(Part::Records(zone.clone()))
}
