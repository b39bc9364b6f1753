//! State versions 1 to 3, which Terraform wrote until 0.11. The fields read here are the same in
//! all three.

use serde_json::Value;

use super::flatmap;
use crate::collect::{Collector, Instances};
use crate::instance::{Header, Instance, ReadScope};
use crate::json::{Json, JsonError, Result, Tree};

pub fn read_modules(json: &mut Json<'_>) -> Result<Collector> {
    let mut collector = Collector::default();
    json.list(|json| {
        let mut path: Option<Vec<String>> = None;
        let mut contents = Collector::default();
        json.object(|json, key| match key {
            "path" => json.parse().map(|names| path = names),
            "resources" => json.object(|json, key| read_resource(json, key, &mut contents)),
            _ => json.skip(),
        })?;
        // Every path begins with `root`.
        let calls = path
            .iter()
            .flatten()
            .skip(1)
            .map(|name| format!("module.{name}"));
        collector.add_module(&calls.collect::<Vec<_>>().join("."), contents);
        Ok(())
    })?;
    Ok(collector)
}

fn read_resource(json: &mut Json<'_>, key: &str, collector: &mut Collector) -> Result<()> {
    let (mut header, index_key) = parse_key(key).ok_or(JsonError::Unexpected(json.position()))?;
    let scope = header.scope();
    let mut primary = None;
    let mut tainted = None;
    json.object(|json, key| match (key, scope) {
        (_, ReadScope::Nothing) => json.skip(),
        ("provider", _) => json.parse().map(|provider| header.provider = provider),
        ("primary", _) => read_object(json, scope).map(|object| primary = object),
        ("tainted", _) => json.list(|json| read_object(json, scope).map(|last| tainted = last)),
        _ => json.skip(),
    })?;

    // Version 1 moves a tainted object out of `primary`. Until it is replaced, it is the resource.
    let mut instances = Instances::default();
    if let Some(attributes) = primary.or(tainted).as_ref().map(Tree::from) {
        instances.add(
            Instance {
                index_key,
                attributes,
                flat: true,
                ..Instance::default()
            },
            scope,
        );
    }
    collector.add(&header, instances);
    Ok(())
}

/// Parses `[data.]TYPE.NAME[.INDEX]`. Terraform also uses this key rather than the `type` field.
fn parse_key(key: &str) -> Option<(Header, Value)> {
    let (mode, rest) = key
        .strip_prefix("data.")
        .map_or(("managed", key), |rest| ("data", rest));
    let (resource_type, rest) = rest.split_once('.')?;
    let (name, index_key) = match rest.split_once('.') {
        Some((name, index)) => (name, index.parse::<u64>().ok()?.into()),
        None => (rest, Value::Null),
    };
    let header = Header {
        mode: mode.to_owned(),
        resource_type: resource_type.to_owned(),
        name: name.to_owned(),
        ..Header::default()
    };
    Some((header, index_key))
}

/// An object's attributes, or `None` if it has no id, which means that it was never created.
fn read_object(json: &mut Json<'_>, scope: ReadScope) -> Result<Option<Value>> {
    let mut id = None::<String>;
    let mut flat = Value::Null;
    json.object(|json, key| match key {
        "id" => json.parse().map(|value| id = value),
        "attributes" => scope.read_flatmap(json).map(|attributes| flat = attributes),
        _ => json.skip(),
    })?;
    let mut attributes = flatmap::expand(&flat);
    if let (Some(id), Value::Object(fields)) = (id, &mut attributes) {
        fields.insert("id".to_owned(), id.into());
    }
    Ok(attributes["id"]
        .as_str()
        .is_some_and(|id| !id.is_empty())
        .then_some(attributes))
}
