//! `changed` and `missing`, for record sets.

use std::sync::Arc;

use zonedrift_model::{
    Kind, Need, Part, Reading, RecordData, RecordKey, RecordSet, Severity, ZoneId,
};

use super::changed::nest_under_exclusive_list;
use super::{Checker, Draft, Problem, conflict};
use crate::compare::Fields;
use crate::estate::{Claimed, Pairing, ZoneScope};
use crate::evaluation::SharedRecord;

pub fn check(checker: &mut Checker<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) {
    let (records, rules) = (checker.estate.records(zone), &checker.options.rules);
    scope.pair(zone, records.found(), rules, |pairing| {
        let Pairing {
            key, claims, live, ..
        } = &pairing;
        let owners_disagree = conflict::check(checker, zone, scope, &pairing);
        if !owners_disagree
            && claims
                .windows(2)
                .any(|pair| pair[0].owner.state != pair[1].owner.state)
        {
            checker.evaluation.shared.push(Arc::new(SharedRecord {
                zone: zone.clone(),
                key: (*key).clone(),
                owners: claims.iter().map(|claim| claim.owner.into()).collect(),
            }));
        }
        if matches!(records, Reading::Unreadable(())) {
            return;
        }
        for (index, claim) in claims.iter().enumerate() {
            let key = pairing.key_of_claim(index);
            match live {
                None => missing(checker, zone, key, claim, matches!(records, Reading::Gone)),
                // If the owners disagree, there is no single expected value to compare with.
                Some(_) if owners_disagree => {}
                Some(live) => changed(checker, zone, key, claim, live),
            }
        }
    });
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
    live: &RecordSet,
) {
    if std::ptr::eq(claim.value, &live.data) || (key, claim.value) == (&live.key, &live.data) {
        return;
    }
    let mut draft = draft(checker, Kind::Changed, zone, key, claim);
    if key.set_identifier != live.key.set_identifier {
        // An unread state may declare the record with the other id.
        draft.needs.insert(Need::AllStates);
    }
    let [expected, actual] = Fields::of_records(
        zone.provider(),
        [(key, claim.value), (&live.key, &live.data)],
    );
    let differences = checker.differences(claim.owner, &draft.subject, &expected, &actual);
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
