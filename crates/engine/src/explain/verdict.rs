//! Whether one planned change is cosmetic or real, and what to do about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonedrift_model::plan::{PlannedResource, ResourceKind};
use zonedrift_model::{Address, listed};

use super::differences::{Difference, differences};
use super::layout::{Layout, name_in};
use super::{Classification, JudgedChange, Remedy, Subject, code, exclusive, respelling};
use crate::rules::RuleSet;

/// How many addresses a sentence lists.
const NAMED: usize = 3;

pub type Judged<'a> = (&'a PlannedResource, JudgedChange);

pub fn judge_all<'a>(layout: &Layout<'a>, rules: &RuleSet) -> Vec<Judged<'a>> {
    let changing = layout
        .plan
        .resources
        .iter()
        .filter(|resource| !resource.actions.is_empty());
    let mut judged =
        Vec::from_iter(changing.map(|resource| (resource, judge(layout, resource, rules))));
    let mut by_mark: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, (resource, _)) in judged.iter().enumerate() {
        marks(layout, resource).for_each(|mark| by_mark.entry(mark).or_default().push(index));
    }
    for index in 0..judged.len() {
        let validation = judged[index].0;
        let Some(fields @ [certificate_field, _]) = validation
            .record_validation()
            .map(|each| each.waiter_fields)
        else {
            continue;
        };
        // An id that is unknown although its certificate stays is that of another certificate.
        let certificates = validation
            .before(certificate_field)
            .as_str()
            .and_then(|id| by_mark.get(id));
        let is_renewed = certificates
            .into_iter()
            .flatten()
            .any(|each| judged[*each].0.does("create"));
        if !only_waits(&judged[index]) || validation.is_unknown(certificate_field) && !is_renewed {
            continue;
        }
        let marked = |marks: Vec<String>| -> BTreeSet<usize> {
            marks
                .iter()
                .filter_map(|mark| by_mark.get(mark))
                .flatten()
                .copied()
                .collect()
        };
        let mut candidates = awaited(layout, validation, fields).into_iter().map(marked);
        let awaited = candidates
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        if let Some(inherited) = inherit(awaited.into_iter().map(|each| &judged[each].1)) {
            let change = &mut judged[index].1;
            (change.verdict, change.rules, change.remedy) = inherited;
        }
    }
    judged
}

fn judge(layout: &Layout<'_>, resource: &PlannedResource, rules: &RuleSet) -> JudgedChange {
    let found = differences(layout, resource, rules);
    let is_replaced = resource.does("create") && resource.actions.len() > 1;
    let (verdict, remedy) = if resource.values.is_none() {
        (
            Classification::Unjudged,
            "zonedrift has no values to judge it by.".into(),
        )
    } else if resource.forced {
        (
            Classification::Real,
            "It is replaced by request, by a trigger or because it is tainted.".into(),
        )
    } else if !is_replaced && !resource.does("update") {
        (
            Classification::Real,
            coming_or_going(layout, resource).into(),
        )
    } else if found.iter().any(|each| !each.change.cosmetic) {
        let drifted = layout
            .drift_of(resource)
            .map(|drift| differences(layout, drift, rules));
        (
            Classification::Real,
            real(&found, &drifted.unwrap_or_default()),
        )
    } else if is_replaced && found.is_empty() {
        (
            Classification::Real,
            "It is replaced, although none of its arguments changes.".into(),
        )
    } else {
        let mut remedy = respelling::remedy(&found);
        if resource.does("delete") {
            remedy.text.insert_str(
                0,
                "Do not apply this: it replaces the resource for nothing. ",
            );
        }
        (Classification::Cosmetic, remedy)
    };
    let rules = BTreeSet::from_iter(found.iter().flat_map(|each| &each.rules).copied());
    JudgedChange {
        subject: layout.subject(resource),
        actions: resource.actions.clone(),
        verdict,
        disruptive: is_replaced || resource.does("delete"),
        rules: rules.into_iter().collect(),
        fields: found.into_iter().map(|each| each.change).collect(),
        remedy,
    }
}

fn coming_or_going(layout: &Layout<'_>, resource: &PlannedResource) -> String {
    let it = described(&layout.subject(resource));
    let was_deleted = layout
        .drift_of(resource)
        .is_some_and(|drift| drift.does("delete"));
    match resource.actions.first().map(String::as_str) {
        Some("create") if resource.is(ResourceKind::ExclusiveList) => new_list(layout, resource),
        Some("create") if was_deleted => format!(
            "It was deleted outside Terraform, and applying creates {it} again. If it is not \
             needed, remove it from the configuration."
        ),
        Some("create") => format!("Applying creates {it}."),
        Some("delete") if resource.is(ResourceKind::ExclusiveList) => {
            "Applying ends the list, and leaves its records live.".into()
        }
        Some("delete") => format!("Applying deletes {it}."),
        Some("forget") => "It leaves the state and stays live, with nothing to manage it.".into(),
        _ => "zonedrift does not know this action.".into(),
    }
}

/// The object of a sentence about the resource.
fn described(subject: &Subject) -> String {
    match (&subject.name, &subject.record_type) {
        (Some(name), Some(record_type)) => {
            format!("the record {}", code(&format!("{name} {record_type}")))
        }
        (None, Some(record_type)) => {
            format!(
                "a record of type {} whose name is not known yet",
                code(record_type)
            )
        }
        (Some(name), None) => format!("it, for {}", code(name)),
        (None, None) => "it".into(),
    }
}

fn new_list(layout: &Layout<'_>, list: &PlannedResource) -> String {
    let text = "Applying deletes every record of the zone that this list leaves out, though the \
                plan shows no deletion.";
    let omitted = exclusive::omitted(layout, list);
    if omitted.is_empty() {
        return text.into();
    }
    let addresses = Vec::from_iter(omitted.iter().map(|record| record.address.as_str()));
    format!(
        "{text} Of this state's records, it leaves out {}.",
        first_few(&addresses)
    )
}

fn first_few(addresses: &[&str]) -> String {
    let named = addresses.iter().take(NAMED).map(|address| code(address));
    let more = (addresses.len() > NAMED).then(|| format!("{} more", addresses.len() - NAMED));
    listed(named.chain(more))
}

fn real(planned: &[Difference], drifted: &[Difference]) -> Remedy {
    let is_real = |each: &&Difference| !each.change.cosmetic;
    let (unknown, changed): (Vec<_>, Vec<_>) = planned
        .iter()
        .filter(is_real)
        .partition(|each| each.change.unknown);
    let drifted = BTreeSet::from_iter(
        drifted
            .iter()
            .filter(is_real)
            .map(|each| &each.change.field),
    );
    let was_drifted = |each: &&Difference| drifted.contains(&each.change.field);
    let undone = Vec::from_iter(changed.iter().copied().filter(was_drifted));
    let names = |differences: &[&Difference]| {
        listed(differences.iter().map(|each| code(&each.change.field)))
    };
    let mut sentences = Vec::new();
    if !undone.is_empty() {
        sentences.push(format!(
            "Applying changes {}, and so undoes a change to {} made outside Terraform. To keep \
             that change, write it into the configuration.",
            names(&changed),
            names(&undone)
        ));
    } else if !changed.is_empty() {
        sentences.push(format!("Applying changes {}.", names(&changed)));
    }
    if !unknown.is_empty() {
        let verb = if unknown.len() == 1 { "is" } else { "are" };
        sentences.push(format!(
            "{} {verb} not known until the apply, and may or may not change.",
            names(&unknown)
        ));
    }
    Remedy {
        text: sentences.join(" "),
        edit: respelling::keeping(undone.into_iter()),
    }
}

/// What a validation could know this resource by: its block, its id or its name.
fn marks(layout: &Layout<'_>, resource: &PlannedResource) -> impl Iterator<Item = String> {
    let id = resource
        .record_validation()
        .and_then(|each| resource.before(each.id_field).as_str());
    let id = id.map(str::to_owned);
    let names = [layout.before(resource), layout.after(resource)]
        .into_iter()
        .flatten();
    let names = names.filter_map(|place| Some(place.name?.to_string()));
    let block = Address::parse(&resource.address).block();
    let stranger = resource
        .values
        .as_ref()
        .is_none_or(|values| values.before.is_null())
        .then(|| format!("new in {block}"));
    id.into_iter().chain(names).chain(stranger).chain([block])
}

/// The marks of what a validation waited for and of what may join that; then, more loosely, those
/// of every instance of the blocks that it refers to.
fn awaited(
    layout: &Layout<'_>,
    resource: &PlannedResource,
    [certificate_field, records_field]: [&str; 2],
) -> [Vec<String>; 2] {
    let blocks = Vec::from_iter(
        layout
            .plan
            .block_of(resource)
            .into_iter()
            .flat_map(|block| block.references.clone()),
    );
    let names = resource
        .before(records_field)
        .as_array()
        .into_iter()
        .flatten();
    let names = names.filter_map(|name| Some(name_in(resource, name)?.to_string()));
    let id = resource
        .before(certificate_field)
        .as_str()
        .map(str::to_owned);
    [
        names
            .chain(id)
            .chain(blocks.iter().map(|block| format!("new in {block}")))
            .collect(),
        blocks,
    ]
}

/// Whether it is a validation that changes only because something that it waits for does.
fn only_waits((resource, own): &Judged<'_>) -> bool {
    let has_own_cause = own
        .fields
        .iter()
        .any(|each| !each.cosmetic && !resource.is_unknown(&each.field));
    resource.is(ResourceKind::ValidationWaiter)
        && !own.fields.is_empty()
        && !has_own_cause
        && !resource.forced
}

fn inherit<'a>(
    awaited: impl Iterator<Item = &'a JudgedChange>,
) -> Option<(Classification, Vec<&'static str>, Remedy)> {
    let mut by_verdict: BTreeMap<Classification, Vec<&JudgedChange>> = BTreeMap::new();
    awaited.for_each(|change| by_verdict.entry(change.verdict).or_default().push(change));
    let (verdict, causes) = by_verdict.pop_last()?;
    let rules = BTreeSet::from_iter(causes.iter().flat_map(|cause| cause.rules.clone()));
    let addresses = Vec::from_iter(causes.iter().map(|cause| cause.subject.address.as_str()));
    let text = format!(
        "It only waits for the certificate and its records, so it follows the change to {}.",
        first_few(&addresses)
    );
    let rules = rules
        .into_iter()
        .filter(|_| verdict == Classification::Cosmetic)
        .collect();
    Some((verdict, rules, text.into()))
}
