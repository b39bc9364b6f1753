//! `conflict`: several resources declare one record set and disagree. This only needs the states.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zonedrift_model::{Claim, Kind, Need, Part, Severity, ZoneId, listed};

use super::checker::Checker;
use super::draft::{Draft, Problem};
use crate::compare::{Fields, compare};
use crate::estate::{Owner, Pairing, ZoneScope};
use crate::redact::redact;

/// Returns whether they disagree.
pub fn check(
    checker: &mut Checker<'_>,
    zone: &ZoneId,
    scope: &ZoneScope<'_>,
    pairing: &Pairing<'_>,
) -> bool {
    let (key, claims) = (pairing.key, &pairing.claims[..]);
    let version = |index: usize| (pairing.key_of_claim(index), claims[index].value);
    let pair = |a, b| Fields::of_records(zone.provider(), [version(a), version(b)]);
    let differences = |other| {
        let [first, other] = pair(0, other);
        compare(&first, &other, &checker.options.rules).differences
    };
    let disagreeing =
        Vec::from_iter((1..claims.len()).filter(|other| version(*other) != version(0)));
    let mut conflicting: BTreeSet<String> = disagreeing
        .iter()
        .copied()
        .flat_map(differences)
        .map(|diff| diff.field)
        .collect();
    // Each claim is shown as it was compared.
    let fields = |index: usize| {
        let [own, _] = pair(
            index,
            disagreeing
                .first()
                .copied()
                .filter(|_| version(index) == version(0))
                .unwrap_or(0),
        );
        own
    };
    let lists = scope.lists_omitting(key, claims);
    if conflicting.is_empty() && lists.is_empty() {
        return false;
    }
    let message = match lists.first() {
        Some(list) => {
            conflicting.extend((0..claims.len()).flat_map(|index| {
                fields(index)
                    .into_values()
                    .into_iter()
                    .map(|(name, _)| name)
            }));
            format!(
                "A resource declares this record, but the exclusive list {} omits it, so each apply undoes the other. Add the record to the list.",
                list.resource.address
            )
        }
        None => format!(
            "{} resources declare this record and disagree on {}, so each apply undoes another. Keep one of them.",
            claims.len(),
            listed(&conflicting),
        ),
    };

    let mut draft = Draft::for_record(Kind::Conflict, zone, key);
    draft.needs.extend(checker.estate.needs_to_identify(zone));
    for (index, claim) in claims.iter().enumerate() {
        let declared = fields(index);
        let shown = conflicting.iter().map(|field| {
            let mut value = declared.get(field).clone();
            if checker.estate.must_redact(key, claims, field) {
                redact(&mut value);
            }
            (field.clone(), value)
        });
        add_claim(checker, &mut draft, claim.owner, shown.collect());
    }
    let list_field = zone.provider().dialect().exclusive_list_field();
    for &list in &lists {
        let omitted = list_field.map(|field| (field.to_owned(), Value::Null));
        add_claim(checker, &mut draft, list, omitted.into_iter().collect());
    }
    let list = lists
        .first()
        .map(|&list| checker.estate.resource_owner(list));
    checker.report(
        draft,
        Problem::new(Severity::Warning, message).fixed_by(list),
    );
    true
}

fn add_claim(
    checker: &Checker<'_>,
    draft: &mut Draft<'_>,
    owner: Owner<'_>,
    fields: BTreeMap<String, Value>,
) {
    draft
        .needs
        .insert(Need::Part(Part::State(owner.state.to_owned())));
    draft.claims.push(Claim {
        state: owner.state.to_owned(),
        address: owner.resource.address.to_string(),
        fields,
        working_directory: checker.estate.working_directory(owner.state),
        labels: checker.estate.inventory.labels(owner.state),
    });
}
