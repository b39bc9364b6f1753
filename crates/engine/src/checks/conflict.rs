//! `conflict`: the owners of one record set disagree. It needs no cloud.

use std::collections::BTreeSet;

use zonedrift_model::{Claim, Kind, Need, Part, RecordData, RecordKey, Severity, Subject, ZoneId};

use super::{Pass, listed};
use crate::compare::{Fields, compare};
use crate::draft::{Draft, Problem};
use crate::estate::Owned;
use crate::secrecy::conceal;

/// Returns whether they disagree.
pub fn check(
    pass: &mut Pass<'_>,
    zone: &ZoneId,
    key: &RecordKey,
    claims: &[Owned<'_, RecordData>],
) -> bool {
    let [first, others @ ..] = claims else { return false };
    let fields =
        |claim: &Owned<'_, RecordData>| Fields::of_record(zone.provider(), key, claim.value);
    let disputed: BTreeSet<String> = (others.iter().filter(|other| other.value != first.value))
        .flat_map(|other| compare(&fields(first), &fields(other), &pass.options.rules).differences)
        .map(|diff| diff.field)
        .collect();
    if disputed.is_empty() {
        return false;
    }

    let sensitive: BTreeSet<&String> = disputed
        .iter()
        .filter(|field| claims.iter().any(|claim| claim.owner.is_sensitive(field)))
        .collect();
    let mut draft = Draft::new(Kind::Conflict, Subject::Record(zone.clone(), key.clone()));
    for claim in claims {
        let (state, declared) = (claim.owner.state.to_owned(), fields(claim));
        let shown = disputed.iter().map(|field| {
            let mut value = declared.get(field).clone();
            if sensitive.contains(field) {
                conceal(&mut value);
            }
            (field.clone(), value)
        });
        draft.needs.insert(Need::Part(Part::State(state.clone())));
        draft.claims.push(Claim {
            state,
            address: claim.owner.resource.address.to_string(),
            fields: shown.collect(),
        });
    }
    let message = format!(
        "{} resources declare this record and disagree on {}, so each apply undoes another. Keep one of them.",
        claims.len(),
        listed(&disputed),
    );
    pass.raise(draft, Problem::new(Severity::Warning, message));
    true
}
