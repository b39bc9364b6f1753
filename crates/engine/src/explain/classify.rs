//! Whether one planned change is cosmetic or real, and what to do about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonedrift_model::plan::{PlannedResource, ResourceKind};
use zonedrift_model::{Address, listed};

use super::differences::{Difference, differences};
use super::plan_index::{PlanIndex, name_in};
use super::{Classification, ClassifiedChange, Remedy, Subject, code, exclusive, respelling};
use crate::rules::RuleSet;

/// The maximum number of addresses to list in one sentence.
const MAX_LISTED_ADDRESSES: usize = 3;

pub type Classified<'a> = (&'a PlannedResource, ClassifiedChange);

/// Classifies every change. A resource that only waits for validation inherits the classification
/// of what it waits for.
pub fn classify_all<'a>(plan_index: &PlanIndex<'a>, rules: &RuleSet) -> Vec<Classified<'a>> {
    let changing = plan_index
        .plan
        .resources
        .iter()
        .filter(|resource| !resource.actions.is_empty());
    let mut classified =
        Vec::from_iter(changing.map(|resource| (resource, classify(plan_index, resource, rules))));
    let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, (resource, _)) in classified.iter().enumerate() {
        lookup_keys(plan_index, resource)
            .for_each(|key| by_key.entry(key).or_default().push(index));
    }
    for index in 0..classified.len() {
        let validation = classified[index].0;
        let Some(fields @ [certificate_field, _]) = validation
            .record_validation()
            .map(|each| each.waiter_fields)
        else {
            continue;
        };
        // If the id becomes unknown but its certificate is not replaced, it refers to another
        // certificate.
        let certificates = validation
            .before(certificate_field)
            .as_str()
            .and_then(|id| by_key.get(id));
        let is_certificate_replaced = certificates
            .into_iter()
            .flatten()
            .any(|each| classified[*each].0.does("create"));
        if !only_waits(&classified[index])
            || validation.is_unknown(certificate_field) && !is_certificate_replaced
        {
            continue;
        }
        let find_by_keys = |lookup_keys: Vec<String>| -> BTreeSet<usize> {
            lookup_keys
                .iter()
                .filter_map(|key| by_key.get(key))
                .flatten()
                .copied()
                .collect()
        };
        let mut candidates = awaited(plan_index, validation, fields)
            .into_iter()
            .map(find_by_keys);
        let awaited = candidates
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        if let Some(inherited) = inherit(awaited.into_iter().map(|each| &classified[each].1)) {
            let change = &mut classified[index].1;
            (change.verdict, change.rules, change.remedy) = inherited;
        }
    }
    classified
}

fn classify(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
    rules: &RuleSet,
) -> ClassifiedChange {
    let found = differences(plan_index, resource, rules);
    let is_replaced = resource.does("create") && resource.actions.len() > 1;
    let (classification, remedy) = if resource.values.is_none() {
        (
            Classification::Unjudged,
            "zonedrift has no values to compare for it.".into(),
        )
    } else if resource.forced {
        (
            Classification::Real,
            "It is replaced by request, by a trigger or because it is tainted.".into(),
        )
    } else if !is_replaced && !resource.does("update") {
        (
            Classification::Real,
            describe_create_or_delete(plan_index, resource).into(),
        )
    } else if found.iter().any(|each| !each.change.cosmetic) {
        let drifted = plan_index
            .drift_of(resource)
            .map(|drift| differences(plan_index, drift, rules));
        (
            Classification::Real,
            real_change_remedy(&found, &drifted.unwrap_or_default()),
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
    ClassifiedChange {
        subject: plan_index.subject(resource),
        actions: resource.actions.clone(),
        verdict: classification,
        disruptive: is_replaced || resource.does("delete"),
        rules: rules.into_iter().collect(),
        fields: found.into_iter().map(|each| each.change).collect(),
        remedy,
    }
}

fn describe_create_or_delete(plan_index: &PlanIndex<'_>, resource: &PlannedResource) -> String {
    let mut it = described(&plan_index.subject(resource));
    if resource.is(ResourceKind::Record)
        && resource
            .supported
            .is_some_and(|each| each.provider.has_record_ids())
    {
        it.insert_str(0, "one value of ");
    }
    let was_deleted = plan_index
        .drift_of(resource)
        .is_some_and(|drift| drift.does("delete"));
    match resource.actions.first().map(String::as_str) {
        Some("create") if resource.is(ResourceKind::ExclusiveList) => {
            describe_new_list(plan_index, resource)
        }
        Some("create") if was_deleted => format!(
            "It was deleted outside Terraform, and applying creates {it} again. If it is not \
             needed, remove it from the configuration."
        ),
        Some("create") => format!("Applying creates {it}."),
        Some("delete") if resource.is(ResourceKind::ExclusiveList) => {
            "Applying removes the list, and leaves its records live.".into()
        }
        Some("delete") => format!("Applying deletes {it}."),
        Some("forget") => "It leaves the state and stays live, with nothing to manage it.".into(),
        _ => "zonedrift does not know this action.".into(),
    }
}

/// Describes the resource, for use as the object of a sentence.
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

fn describe_new_list(plan_index: &PlanIndex<'_>, list: &PlannedResource) -> String {
    let text = "Applying deletes every record of the zone that this list leaves out, though the \
                plan shows no deletion.";
    let omitted = exclusive::omitted(plan_index, list);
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
    let named = addresses
        .iter()
        .take(MAX_LISTED_ADDRESSES)
        .map(|address| code(address));
    let more = (addresses.len() > MAX_LISTED_ADDRESSES)
        .then(|| format!("{} more", addresses.len() - MAX_LISTED_ADDRESSES));
    listed(named.chain(more))
}

fn real_change_remedy(planned: &[Difference], drifted: &[Difference]) -> Remedy {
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
        edit: respelling::edit_to_live_values(undone.into_iter()),
    }
}

/// The keys by which a validation resource could refer to this one: its block, id or name.
fn lookup_keys(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
) -> impl Iterator<Item = String> {
    let id = resource
        .record_validation()
        .and_then(|each| resource.before(each.id_field).as_str());
    let id = id.map(str::to_owned);
    let names = [plan_index.before(resource), plan_index.after(resource)]
        .into_iter()
        .flatten();
    let names = names.filter_map(|place| Some(place.name?.to_string()));
    let block = Address::parse(&resource.address).block();
    let new_instance = resource
        .values
        .as_ref()
        .is_none_or(|values| values.before.is_null())
        .then(|| format!("new in {block}"));
    id.into_iter()
        .chain(names)
        .chain(new_instance)
        .chain([block])
}

/// Two sets of lookup keys for what a validation resource waits for. The first has its current
/// certificate and records, and new instances of the blocks that it refers to. The second, a
/// fallback, has every instance of those blocks.
fn awaited(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
    [certificate_field, records_field]: [&str; 2],
) -> [Vec<String>; 2] {
    let blocks = Vec::from_iter(
        plan_index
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
fn only_waits((resource, own): &Classified<'_>) -> bool {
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
    awaited: impl Iterator<Item = &'a ClassifiedChange>,
) -> Option<(Classification, Vec<&'static str>, Remedy)> {
    let mut by_classification: BTreeMap<Classification, Vec<&ClassifiedChange>> = BTreeMap::new();
    awaited.for_each(|change| {
        by_classification
            .entry(change.verdict)
            .or_default()
            .push(change);
    });
    let (classification, causes) = by_classification.pop_last()?;
    let rules = BTreeSet::from_iter(causes.iter().flat_map(|cause| cause.rules.clone()));
    let addresses = Vec::from_iter(causes.iter().map(|cause| cause.subject.address.as_str()));
    let text = format!(
        "It only waits for the certificate and its records, so it follows the change to {}.",
        first_few(&addresses)
    );
    let rules = rules
        .into_iter()
        .filter(|_| classification == Classification::Cosmetic)
        .collect();
    Some((classification, rules, text.into()))
}
