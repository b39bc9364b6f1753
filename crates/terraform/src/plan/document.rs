//! What `terraform show -json` prints for a plan.

use std::collections::HashSet;

use zonedrift_model::plan::{Plan, ResourceKind};

use super::entry::{Entry, read_entries};
use super::{PlanError, blocks, effects, values};
use crate::json::{self, Json};

pub fn read(content: &[u8]) -> Result<Plan, PlanError> {
    let mut json = Json::new(content);
    let mut plan = Plan::default();
    let mut changes = Vec::new();
    let mut drift = Vec::new();
    let mut prior = Vec::new();
    let mut format = None::<String>;
    let mut is_plan = false;
    let mut is_state = false;
    let parsed = json.object(|json, key| {
        is_plan |= matches!(key, "planned_values" | "resource_changes" | "errored");
        is_state |= matches!(key, "values" | "lineage");
        match key {
            "format_version" => json.parse().map(|value| format = value),
            "errored" => json
                .parse()
                .map(|value: Option<bool>| plan.errored = value == Some(true)),
            "resource_changes" => read_entries(json, &mut changes),
            "resource_drift" => read_entries(json, &mut drift),
            "prior_state" => read_module(json, &mut prior),
            "configuration" => blocks::read(json, "", &mut plan.blocks),
            "deferred_changes" => json.list(|json| json.skip().map(|()| plan.unfinished = true)),
            _ => json.skip(),
        }
    });
    if format.is_some_and(|format| !format.starts_with("0.") && !format.starts_with("1.")) {
        return Err(PlanError::NewerFormat);
    }
    parsed.and_then(|()| json.end())?;
    if !is_plan {
        return Err(if is_state {
            PlanError::State
        } else {
            PlanError::NotPlan
        });
    }

    changes.retain(|entry| entry.mode != "data");
    // A plan made with -target lists only its targets, but its changes can break other resources.
    let listed: HashSet<String> = changes.iter().map(|entry| entry.address.clone()).collect();
    let is_needed = |entry: &Entry| match entry.mode.as_str() {
        "data" => values::supported(&entry.resource_type)
            .is_some_and(|each| each.kind == ResourceKind::Zone),
        _ => values::supported(&entry.resource_type).is_some() && entry.deposed.is_none(),
    };
    let others = prior
        .into_iter()
        .filter(|entry| is_needed(entry) && !listed.contains(&entry.address));
    changes.extend(others);
    drift.retain(|entry| entry.mode != "data" && entry.deposed.is_none());
    plan.resources = changes
        .iter()
        .map(|each| each.clone().read(&plan))
        .collect();
    plan.effects = effects::read(&plan, &changes, &drift);
    plan.drift = drift.into_iter().map(|each| each.read(&plan)).collect();
    // `resource_drift` also lists resources that have only moved.
    plan.drift.retain(|resource| !resource.actions.is_empty());
    Ok(plan)
}

/// Reads a module, and also accepts the `values` and `root_module` wrappers around the root.
fn read_module(json: &mut Json<'_>, entries: &mut Vec<Entry>) -> json::Result<()> {
    json.object(|json, key| match key {
        "values" | "root_module" => read_module(json, entries),
        "child_modules" => json.list(|json| read_module(json, entries)),
        "resources" => read_entries(json, entries),
        _ => json.skip(),
    })
}
