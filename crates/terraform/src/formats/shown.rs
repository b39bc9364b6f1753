//! A state as `terraform show -json` prints it, which has no lineage.

use serde_json::Value;

use super::resource;
use super::v4::is_deposed;
use crate::collect::{Collector, Instances};
use crate::instance::{Instance, Interest};
use crate::json::{Json, Result};

pub fn read_values(json: &mut Json<'_>) -> Result<Collector> {
    let mut collector = Collector::default();
    json.object(|json, key| match key {
        "root_module" => read_module(json, &mut collector),
        _ => json.skip(),
    })?;
    Ok(collector)
}

fn read_module(json: &mut Json<'_>, collector: &mut Collector) -> Result<()> {
    let mut address: Option<String> = None;
    let (mut own, mut children) = (Collector::default(), Collector::default());
    json.object(|json, key| match key {
        "address" => json.parse().map(|value| address = value),
        "resources" => json.list(|json| read_resource(json, &mut own)),
        "child_modules" => json.list(|json| read_module(json, &mut children)),
        _ => json.skip(),
    })?;
    collector.add_module(&address.unwrap_or_default(), own);
    // A child's address is already absolute.
    collector.add_module("", children);
    Ok(())
}

/// Its `address` is passed over, since Terraform 0.12 left the module and the index out of it.
fn read_resource(json: &mut Json<'_>, collector: &mut Collector) -> Result<()> {
    let wanted = [
        "index",
        "deposed_key",
        "identity",
        "values",
        "sensitive_values",
    ];
    let mut instance = Instance::default();
    let header = resource::read(json, &wanted, |json, key, interest| {
        match (key, interest) {
            ("deposed_key", _) => instance.deposed = is_deposed(&json.parse()?),
            ("identity", _) => instance.read_identity(json)?,
            ("values", _) => instance.attributes = interest.read_attributes(json)?,
            ("index", Interest::Attributes(_)) => instance.index_key = json.parse()?,
            ("sensitive_values", Interest::Attributes(_)) => {
                instance.sensitive = marked(&json.parse()?);
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    // Provider aliases are not shown, so each account stands for a configuration of its own.
    instance.provider = instance.account();
    let mut instances = Instances::default();
    instances.add(instance, header.interest());
    collector.add(&header, instances);
    Ok(())
}

/// The attributes with a mark anywhere in them. A mask has their shape, with `true` for a mark.
pub fn marked(mask: &Value) -> Vec<String> {
    let attributes = mask.as_object().into_iter().flatten();
    attributes
        .filter(|(_, mask)| marks_any(mask))
        .map(|(name, _)| name.clone())
        .collect()
}

fn marks_any(mask: &Value) -> bool {
    match mask {
        Value::Array(items) => items.iter().any(marks_any),
        Value::Object(members) => members.values().any(marks_any),
        other => other == true,
    }
}
