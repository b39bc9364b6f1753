//! The document itself. `interop/test_openapi.py` holds the answers to it.

use std::collections::BTreeSet;
use std::fs;

use reqwest::Method;
use serde_json::Value;

use crate::support::{MAIN, World, repository, text};

pub fn operations(document: &Value) -> Vec<(Method, &str, &Value)> {
    let members = |object| Value::as_object(object).expect("an object");
    let operations = members(&document["paths"]).iter().flat_map(|(path, item)| {
        members(item).iter().map(|(method, operation)| {
            (
                method.to_uppercase().parse().expect("a method"),
                path.as_str(),
                operation,
            )
        })
    });
    operations.collect()
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(members) => members
            .values()
            .flat_map(references)
            .chain(value["$ref"].as_str())
            .collect(),
        _ => Vec::new(),
    }
}

/// From rows that start like this: ``| `GET /healthz` |``.
fn routes_in_the_manual() -> BTreeSet<String> {
    let manual = fs::read_to_string(repository("docs/api.md")).expect("the manual");
    let route = |line: &str| {
        let (method, path) = line
            .strip_prefix("| `")?
            .split('`')
            .next()?
            .split_once(' ')?;
        let base = if path.starts_with('/') {
            ""
        } else {
            "/api/v1/"
        };
        Some(format!("{method} {base}{path}"))
    };
    manual.lines().filter_map(route).collect()
}

#[test]
fn the_document_is_whole_and_lists_the_routes_of_the_manual() {
    let world = World::example();
    let document = world.serve(&[MAIN]).start().api("openapi.json");

    let mut dangling = references(&document);
    assert!(dangling.contains(&"#/components/schemas/Problem"));
    dangling.retain(|reference| document.pointer(&reference[1..]).is_none());
    assert_eq!(dangling, [""; 0]);

    let operations = operations(&document);
    let routes = operations
        .iter()
        .map(|(method, path, _)| format!("{method} {path}"));
    assert_eq!(BTreeSet::from_iter(routes), routes_in_the_manual());

    let mut ids = BTreeSet::new();
    for (method, path, operation) in operations {
        assert!(
            ids.insert(text(&operation["operationId"])),
            "{method} {path} shares its id"
        );
        assert!(
            operation["summary"].is_string(),
            "{method} {path} has no summary"
        );
    }
}
