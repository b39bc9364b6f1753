//! One resource instance in a plan's JSON.

use std::collections::HashMap;

use serde_json::Value;
use zonedrift_model::Address;
use zonedrift_model::plan::{Plan, PlannedResource};

use super::values::{self, Change};
use crate::json::{self, BufferedValue, Json, JsonError};
use crate::resources;

/// An entry of `resource_changes`, of `resource_drift` or of the prior state.
#[derive(Clone, Default)]
pub struct Entry {
    pub address: String,
    pub previous_address: Option<String>,
    pub is_imported: bool,
    pub mode: String,
    pub resource_type: String,
    pub index: Value,
    pub deposed: Option<String>,
    pub reason: Option<String>,
    pub change: Change,
}

impl Entry {
    pub fn read(self, plan: &Plan) -> PlannedResource {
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

pub fn read_entries(json: &mut Json<'_>, entries: &mut Vec<Entry>) -> json::Result<()> {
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
            "previous_address" => entry.previous_address = json.parse()?,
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
                "importing" => json
                    .parse()
                    .map(|import: Value| entry.is_imported = !import.is_null()),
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
        || values::is_foreign_record(&entry.resource_type)
        || actions
            .iter()
            .any(|action| action == "create" || action == "delete")
            && resources::endpoints_decoder(&entry.resource_type).is_some();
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
