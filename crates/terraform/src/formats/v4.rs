//! State version 4, which Terraform has written since 0.12.

use serde_json::Value;

use super::{flatmap, resource};
use crate::collect::{Collector, Instances};
use crate::instance::{Instance, ReadScope};
use crate::json::{Json, JsonKind, Result, Tree};

pub fn read_resources(json: &mut Json<'_>) -> Result<Collector> {
    let mut collector = Collector::default();
    json.list(|json| {
        let mut instances = Instances::default();
        let header = resource::read(json, &["instances"], |json, _, scope| {
            json.list(|json| read_instance(json, scope).map(|one| instances.add(one, scope)))
        })?;
        collector.add(&header, instances);
        Ok(())
    })?;
    Ok(collector)
}

fn read_instance(json: &mut Json<'_>, scope: ReadScope) -> Result<Instance> {
    let mut instance = Instance::default();
    let mut flat = Value::Null;
    json.object(|json, key| {
        match (key, scope) {
            ("deposed", _) => instance.deposed = is_deposed(&json.parse()?),
            ("provider", _) => instance.provider = json.parse()?,
            ("identity", _) => instance.read_identity(json)?,
            ("attributes", _) => instance.attributes = scope.read_attributes(json)?,
            // Left by an upgrade from version 3, until the provider next reads the resource.
            ("attributes_flat", _) => flat = scope.read_flatmap(json)?,
            ("index_key", ReadScope::Attributes(_)) => instance.index_key = json.parse()?,
            ("sensitive_attributes", ReadScope::Attributes(_)) => {
                instance.sensitive = sensitive(&json.parse()?);
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    if instance.attributes.root().kind() == JsonKind::Null {
        instance.attributes = Tree::from(&flatmap::expand(&flat));
        instance.flat = true;
    }
    Ok(instance)
}

pub fn is_deposed(key: &Value) -> bool {
    !key.is_null() && key != ""
}

/// Each sensitive path is a list of steps, of which the first names the attribute.
fn sensitive(paths: &Value) -> Vec<String> {
    let paths = paths.as_array().into_iter().flatten();
    paths
        .filter_map(|path| Some(path[0]["value"].as_str()?.to_owned()))
        .collect()
}
