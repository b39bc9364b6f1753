//! What a plan's refresh found changed outside Terraform.

use zonedrift_model::plan::{PlannedResource, Values};

use super::differences::differences;
use super::plan_index::PlanIndex;
use super::{Classification, Drift};
use crate::rules::RuleSet;
use crate::rules::unset::is_unset;

pub fn classify(plan_index: &PlanIndex<'_>, resource: &PlannedResource, rules: &RuleSet) -> Drift {
    let fields = differences(plan_index, resource, rules)
        .into_iter()
        .map(|each| each.change);
    let fields = Vec::from_iter(fields);
    let verdict = match &resource.values {
        _ if resource.does("delete") || fields.iter().any(|each| !each.cosmetic) => {
            Classification::Real
        }
        Some(values) if !changes_computed_attribute(values) => Classification::Cosmetic,
        _ => Classification::Unjudged,
    };
    Drift {
        subject: plan_index.subject(resource),
        actions: resource.actions.clone(),
        verdict,
        fields,
    }
}

/// Whether a computed attribute changed, such as a certificate's status. No rule applies to those.
fn changes_computed_attribute(
    Values {
        before,
        after,
        changing,
        ..
    }: &Values,
) -> bool {
    let names = [before, after]
        .into_iter()
        .filter_map(|side| side.as_object());
    names
        .flat_map(|side| side.keys())
        .filter(|name| !changing.contains(*name))
        .any(|name| {
            before[name] != after[name] && !(is_unset(&before[name]) && is_unset(&after[name]))
        })
}
