//! `changed` and `missing`, for record sets.

use zonedrift_model::{Kind, Part, Reading, RecordData, RecordKey, Severity, ZoneId};

use super::changed::attributed;
use super::conflict;
use super::draft::{Draft, Problem};
use super::pass::Pass;
use crate::compare::Fields;
use crate::estate::{Owned, ZoneScope};

pub fn check(pass: &mut Pass<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) {
    let records = pass.estate.records(zone);
    for (key, claims, live) in scope.claims.beside(records.found()) {
        let owners_disagree = conflict::check(pass, zone, scope, key, &claims);
        if matches!(records, Reading::Unreadable(())) {
            continue;
        }
        for claim in &claims {
            match live {
                None => missing(pass, zone, key, claim, matches!(records, Reading::Gone)),
                // With two expectations there is no saying which the cloud should match.
                Some(_) if owners_disagree => {}
                Some(live) => changed(pass, zone, key, claim, &live.data),
            }
        }
    }
}

fn missing(
    pass: &mut Pass<'_>,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Owned<'_, RecordData>,
    zone_gone: bool,
) {
    let message = if zone_gone {
        "The record is in the state, but its zone no longer exists."
    } else {
        "The record is in the state, but not in its zone."
    };
    let fields = Fields::of_record(zone.provider(), key, claim.value).all_missing();
    let problem =
        Problem::new(Severity::Critical, message).showing(attributed(claim.owner, fields));
    pass.raise(draft(pass, Kind::Missing, zone, key, claim), problem);
}

fn changed(
    pass: &mut Pass<'_>,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Owned<'_, RecordData>,
    live: &RecordData,
) {
    if std::ptr::eq(claim.value, live) || claim.value == live {
        return;
    }
    let fields = |data| Fields::of_record(zone.provider(), key, data);
    let draft = draft(pass, Kind::Changed, zone, key, claim);
    let differences = pass.differences(
        claim.owner,
        &draft.subject,
        &fields(claim.value),
        &fields(live),
    );
    pass.raise_changed(draft, claim.owner, differences);
}

fn draft<'a>(
    pass: &Pass<'_>,
    kind: Kind,
    zone: &ZoneId,
    key: &RecordKey,
    claim: &Owned<'a, RecordData>,
) -> Draft<'a> {
    let mut draft = Draft::for_record(kind, zone, key);
    draft.needs.extend(pass.estate.needs_to_identify(zone));
    draft
        .owned_by(claim.owner)
        .needing(Part::Records(zone.clone()))
}
