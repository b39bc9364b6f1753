//! Builds plans in the shape that `terraform show -json` prints.

use serde_json::{Value, json};

use crate::support::{Program, World, ZONE, items, text};

/// A plan that starts out changing nothing.
pub struct Plan {
    changes: Vec<Value>,
    pub document: Value,
}

pub fn record(name: &str, record_type: &str, value: &str) -> Value {
    json!({"zone_id": ZONE, "name": name, "type": record_type, "ttl": 300, "records": [value]})
}

pub fn overwriting(mut record: Value) -> Value {
    record["allow_overwrite"] = true.into();
    record
}

impl Plan {
    pub fn empty() -> Self {
        Self {
            changes: Vec::new(),
            document: json!({"format_version": "1.2"}),
        }
    }

    pub fn of(world: &World, state: &str) -> Self {
        let state: Value = serde_json::from_str(&world.read(state)).expect("a state");
        let mut plan = Self::empty();
        for resource in items(&state["resources"]) {
            let address = format!("{}.{}", text(&resource["type"]), text(&resource["name"]));
            plan = plan.add(
                &address,
                &["no-op"],
                &resource["instances"][0]["attributes"],
            );
        }
        plan
    }

    /// Adds a resource that has `attributes` on each side where it exists.
    pub fn add(mut self, address: &str, actions: &[&str], attributes: &Value) -> Self {
        let (resource_type, name) = address.split_once('.').expect("TYPE.NAME");
        let side = |absent: &[&str]| {
            if absent.iter().any(|each| actions == [*each]) {
                &Value::Null
            } else {
                attributes
            }
        };
        let change = json!({"actions": actions, "before": side(&["create"]), "after": side(&["delete", "forget"])});
        self.changes.push(json!({"address": address, "mode": "managed", "type": resource_type, "name": name, "change": change}));
        self
    }

    pub fn create(self, name: &str, record: &Value) -> Self {
        self.add(&format!("aws_route53_record.{name}"), &["create"], record)
    }

    /// Sets the actions of the resource whose address ends with `name`.
    pub fn does(self, name: &str, actions: &[&str]) -> Self {
        self.edit(name, |entry| {
            entry["change"]["actions"] = json!(actions);
            if actions == ["delete"] || actions == ["forget"] {
                entry["change"]["after"] = Value::Null;
            }
        })
    }

    pub fn delete(self, name: &str) -> Self {
        self.does(name, &["delete"])
    }

    pub fn set(self, name: &str, argument: &str, value: Value) -> Self {
        self.edit(name, |entry| entry["change"]["after"][argument] = value)
    }

    pub fn unknown(self, name: &str, arguments: &[&str]) -> Self {
        self.edit(name, |entry| {
            for argument in arguments {
                entry["change"]["after"]
                    .as_object_mut()
                    .expect("a planned value")
                    .remove(*argument);
                entry["change"]["after_unknown"][argument] = true.into();
            }
        })
    }

    pub fn edit(mut self, name: &str, edit: impl FnOnce(&mut Value)) -> Self {
        let mut entries = self.changes.iter_mut().rev();
        edit(
            entries
                .find(|each| text(&each["address"]).ends_with(name))
                .expect("a resource in the plan"),
        );
        self
    }

    pub fn save(&self, world: &World, file: &str) {
        let mut document = self.document.clone();
        document["resource_changes"] = json!(self.changes);
        world.write(file, &document.to_string());
    }

    /// The gate, with every state in the folder as the estate.
    pub fn explain<'w>(&self, world: &'w World) -> Program<'w> {
        self.save(world, "plan.json");
        world
            .zonedrift("explain")
            .args(["plan.json", "--fail-on=warning", "--from=*.tfstate"])
    }
}
