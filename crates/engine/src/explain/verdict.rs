//! Whether one planned change is cosmetic or real, and what to do about it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonedrift_model::plan::PlannedResource;
use zonedrift_model::{Address, Escapes, listed};

use super::differences::{Difference, differences};
use super::layout::{Layout, name_in};
use super::{JudgedChange, Remedy, Verdict, code, respelling};
use crate::rules::RuleSet;

const VALIDATION: &str = "aws_acm_certificate_validation";
/// How many of the changes that a validation waits for its advice names.
const NAMED: usize = 3;

pub type Judged<'a> = (&'a PlannedResource, JudgedChange);

pub fn judge_all<'a>(layout: &Layout<'a>, rules: &RuleSet) -> Vec<Judged<'a>> {
    let changing = layout.plan.resources.iter().filter(|resource| !resource.actions.is_empty());
    let mut judged =
        Vec::from_iter(changing.map(|resource| (resource, judge(layout, resource, rules))));
    let mut by_mark: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, (resource, _)) in judged.iter().enumerate() {
        marks(layout, resource).for_each(|mark| by_mark.entry(mark).or_default().push(index));
    }
    for index in 0..judged.len() {
        let validation = judged[index].0;
        // An ARN that is unknown although its certificate stays is that of another certificate.
        let certificates =
            validation.before("certificate_arn").as_str().and_then(|arn| by_mark.get(arn));
        let is_renewed =
            certificates.into_iter().flatten().any(|each| judged[*each].0.does("create"));
        if !only_waits(&judged[index]) || validation.is_unknown("certificate_arn") && !is_renewed {
            continue;
        }
        let marked = |marks: Vec<String>| -> BTreeSet<usize> {
            marks.iter().filter_map(|mark| by_mark.get(mark)).flatten().copied().collect()
        };
        let mut candidates = awaited(layout, validation).into_iter().map(marked);
        let awaited = candidates.find(|found| !found.is_empty()).unwrap_or_default();
        if let Some(inherited) = inherit(awaited.into_iter().map(|each| &judged[each].1)) {
            let change = &mut judged[index].1;
            (change.verdict, change.rules, change.remedy) = inherited;
        }
    }
    judged
}

fn judge(layout: &Layout<'_>, resource: &PlannedResource, rules: &RuleSet) -> JudgedChange {
    let of = |values: &Option<_>| {
        values
            .iter()
            .flat_map(|values| differences(layout, resource, values, rules))
            .collect::<Vec<_>>()
    };
    let found = of(&resource.values);
    let is_replaced = resource.does("create") && resource.actions.len() > 1;
    let (verdict, remedy) = if resource.values.is_none() {
        (Verdict::Unjudged, "zonedrift has no values to judge it by.".into())
    } else if resource.forced {
        (Verdict::Real, "It is replaced by request, by a trigger or because it is tainted.".into())
    } else if !is_replaced && !resource.does("update") {
        (Verdict::Real, coming_or_going(resource).into())
    } else if found.iter().any(|each| !each.change.cosmetic) {
        (Verdict::Real, real(&found, &of(&resource.drift)))
    } else if is_replaced && found.is_empty() {
        (Verdict::Real, "It is replaced, although none of its arguments changes.".into())
    } else {
        let mut remedy = respelling::remedy(&found);
        if resource.does("delete") {
            remedy.text.insert_str(0, "Do not apply this: it replaces the resource for nothing. ");
        }
        (Verdict::Cosmetic, remedy)
    };
    let rules = BTreeSet::from_iter(found.iter().flat_map(|each| &each.rules).copied());
    JudgedChange {
        address: resource.address.clone(),
        actions: resource.actions.clone(),
        verdict,
        disruptive: is_replaced || resource.does("delete"),
        rules: rules.into_iter().collect(),
        fields: found.into_iter().map(|each| each.change).collect(),
        remedy,
    }
}

fn coming_or_going(resource: &PlannedResource) -> &'static str {
    let was_deleted = resource.drift.as_ref().is_some_and(|drift| drift.after.is_null());
    match resource.actions.first().map(String::as_str) {
        Some("create") if was_deleted => {
            "It was deleted outside Terraform, and applying creates it again. If it is not needed, remove it from the configuration."
        }
        Some("create") => "It is new.",
        Some("delete") => "Applying deletes it.",
        Some("forget") => "It leaves the state and stays live, with nothing to manage it.",
        _ => "zonedrift does not know this action.",
    }
}

fn real(planned: &[Difference], drifted: &[Difference]) -> Remedy {
    let is_real = |each: &&Difference| !each.change.cosmetic;
    let drifted =
        BTreeSet::from_iter(drifted.iter().filter(is_real).map(|each| &each.change.field));
    let undone = Vec::from_iter(
        planned.iter().filter(is_real).filter(|each| drifted.contains(&each.change.field)),
    );
    let names = |differences: &[&Difference]| {
        listed(differences.iter().map(|each| code(&each.change.field)))
    };
    let changed = names(&Vec::from_iter(planned.iter().filter(is_real)));
    if undone.is_empty() {
        return format!("Applying changes {changed}.").into();
    }
    Remedy {
        text: format!(
            "Applying changes {changed}, and so undoes a change to {} made outside Terraform. To keep that change, write it into the configuration.",
            names(&undone)
        ),
        edit: respelling::keeping(undone.into_iter()),
    }
}

/// What a validation could know this resource by: its block, its ARN or its name.
fn marks(layout: &Layout<'_>, resource: &PlannedResource) -> impl Iterator<Item = String> {
    let arn = resource.before("arn").as_str().map(str::to_owned);
    let names = [layout.before(resource), layout.after(resource)].into_iter().flatten();
    let names = names.filter_map(|place| Some(place.name?.to_string()));
    let block = Address::parse(&resource.address).block();
    let stranger = resource
        .values
        .as_ref()
        .is_none_or(|values| values.before.is_null())
        .then(|| format!("new in {block}"));
    arn.into_iter().chain(names).chain(stranger).chain([block])
}

/// The marks of what a validation waited for and of what may join that; then, more loosely, those
/// of every instance of the blocks that it refers to.
fn awaited(layout: &Layout<'_>, resource: &PlannedResource) -> [Vec<String>; 2] {
    let blocks = Vec::from_iter(
        layout.plan.block_of(resource).into_iter().flat_map(|block| block.references.clone()),
    );
    let names = resource.before("validation_record_fqdns").as_array().into_iter().flatten();
    let names = names.filter_map(|name| Some(name_in(name, Escapes::Octal)?.to_string()));
    let arn = resource.before("certificate_arn").as_str().map(str::to_owned);
    [names.chain(arn).chain(blocks.iter().map(|block| format!("new in {block}"))).collect(), blocks]
}

/// Whether it is a validation that changes only because something that it waits for does.
fn only_waits((resource, own): &Judged<'_>) -> bool {
    let has_own_cause =
        own.fields.iter().any(|each| !each.cosmetic && !resource.is_unknown(&each.field));
    resource.resource_type == VALIDATION
        && !own.fields.is_empty()
        && !has_own_cause
        && !resource.forced
}

fn inherit<'a>(
    awaited: impl Iterator<Item = &'a JudgedChange>,
) -> Option<(Verdict, Vec<&'static str>, Remedy)> {
    let mut by_verdict: BTreeMap<Verdict, Vec<&JudgedChange>> = BTreeMap::new();
    awaited.for_each(|change| by_verdict.entry(change.verdict).or_default().push(change));
    let (verdict, causes) = by_verdict.pop_last()?;
    let rules = BTreeSet::from_iter(causes.iter().flat_map(|cause| cause.rules.clone()));
    let named = causes.iter().take(NAMED).map(|cause| code(&cause.address));
    let more = (causes.len() > NAMED).then(|| format!("{} more", causes.len() - NAMED));
    let text = format!(
        "It only waits for the certificate and its records, so it follows the change to {}.",
        listed(named.chain(more))
    );
    let rules = rules.into_iter().filter(|_| verdict == Verdict::Cosmetic).collect();
    Some((verdict, rules, text.into()))
}
