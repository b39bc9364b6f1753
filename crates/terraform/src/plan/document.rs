//! What `terraform show -json` prints for a plan.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use zonedrift_model::Address;
use zonedrift_model::plan::{Plan, PlannedResource, ResourceKind};

use super::values::{self, Change};
use super::{PlanError, blocks};
use crate::json::{self, BufferedValue, Json, JsonError};

/// An entry of `resource_changes`, of `resource_drift` or of the prior state.
#[derive(Default)]
struct Entry {
    address: String,
    mode: String,
    resource_type: String,
    index: Value,
    deposed: Option<String>,
    reason: Option<String>,
    change: Change,
}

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
    plan.resources = changes
        .into_iter()
        .chain(others)
        .map(|each| each.read(&plan))
        .collect();
    drift.retain(|entry| entry.mode != "data" && entry.deposed.is_none());
    plan.drift = drift.into_iter().map(|each| each.read(&plan)).collect();
    // `resource_drift` also lists resources that have only moved.
    plan.drift.retain(|resource| !resource.actions.is_empty());
    Ok(plan)
}

impl Entry {
    fn read(self, plan: &Plan) -> PlannedResource {
        let Self {
            address,
            resource_type,
            index,
            reason,
            change,
            ..
        } = self;
        let block = plan.blocks.get(&Address::parse(&address).block());
        let mut actions = change.actions.clone();
        actions.retain(|action| action != "no-op");
        PlannedResource {
            key: index.as_str().map(str::to_owned),
            actions,
            forced: reason.is_some_and(|reason| {
                reason.starts_with("replace_by_") || reason == "replace_because_tainted"
            }),
            supported: values::supported(&resource_type),
            foreign_validation: values::foreign_validation(&resource_type, &change),
            values: values::read(&resource_type, change, block),
            address,
            resource_type,
        }
    }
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

fn read_entries(json: &mut Json<'_>, entries: &mut Vec<Entry>) -> json::Result<()> {
    json.list(|json| read_entry(json).map(|entry| entries.push(entry)))
}

fn read_entry(json: &mut Json<'_>) -> json::Result<Entry> {
    let start = json.position();
    let mut entry = Entry::default();
    // Buffer the values, since the type that decides whether they are needed may come later.
    let mut buffered: HashMap<String, BufferedValue> = HashMap::new();
    json.object(|json, key| {
        match key {
            "address" => entry.address = json.parse()?,
            "mode" => entry.mode = json.parse()?,
            "type" => entry.resource_type = json.parse()?,
            "index" => entry.index = json.parse()?,
            "deposed" | "deposed_key" => entry.deposed = json.parse()?,
            "action_reason" => entry.reason = json.parse()?,
            "values" => {
                buffered.insert("before".into(), json.buffer_value()?);
            }
            "sensitive_values" => {
                buffered.insert("before_sensitive".into(), json.buffer_value()?);
            }
            "change" => json.object(|json, key| match key {
                "actions" => json.parse().map(|actions| entry.change.actions = actions),
                _ => {
                    buffered.insert(key.to_owned(), json.buffer_value()?);
                    Ok(())
                }
            })?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    let Change {
        actions,
        before,
        after,
        after_unknown,
        sensitive,
    } = &mut entry.change;
    if entry.address.is_empty() || (actions.is_empty() && buffered.contains_key("after")) {
        return Err(JsonError::Unexpected(start));
    }
    let [before_sensitive, after_sensitive] = sensitive;
    let is_needed = values::supported(&entry.resource_type).is_some()
        || values::is_foreign_record(&entry.resource_type);
    for (key, place) in [
        ("before", &mut *before),
        ("after", &mut *after),
        ("after_unknown", after_unknown),
        ("before_sensitive", before_sensitive),
        ("after_sensitive", after_sensitive),
    ] {
        if let Some(value) = buffered.remove(key).filter(|_| is_needed) {
            value.replay(|json| json.parse().map(|value| *place = value))?;
        }
    }
    if actions.is_empty() {
        after.clone_from(before);
    }
    Ok(entry)
}
