//! A state as `terraform show -json` prints it, which has no lineage.

use serde_json::Value;

use super::resource;
use super::v4::is_deposed;
use crate::collect::{Collector, Instances};
use crate::instance::{Instance, ReadScope};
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
    let mut own = Collector::default();
    let mut children = Collector::default();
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

/// Ignores `address`, since Terraform 0.12 left the module and the index out of it.
fn read_resource(json: &mut Json<'_>, collector: &mut Collector) -> Result<()> {
    let wanted = [
        "index",
        "deposed_key",
        "identity",
        "values",
        "sensitive_values",
    ];
    let mut instance = Instance::default();
    let header = resource::read(json, &wanted, |json, key, scope| {
        match (key, scope) {
            ("deposed_key", _) => instance.deposed = is_deposed(&json.parse()?),
            ("identity", _) => instance.read_identity(json)?,
            ("values", _) => instance.attributes = scope.read_attributes(json)?,
            ("index", ReadScope::Attributes(_)) => instance.index_key = json.parse()?,
            ("sensitive_values", ReadScope::Attributes(_)) => {
                instance.sensitive = marked(&json.parse()?);
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    // This format omits provider aliases, so treat each account as a separate provider
    // configuration.
    instance.provider = instance.account();
    let mut instances = Instances::default();
    instances.add(instance, header.scope());
    collector.add(&header, instances);
    Ok(())
}

/// The attributes that are marked anywhere inside. A mask mirrors the attributes, with `true` as
/// the mark.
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
        Value::Object(fields) => fields.values().any(marks_any),
        other => other == true,
    }
}
