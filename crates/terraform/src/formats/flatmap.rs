//! Attributes as Terraform stored them until 0.11: one map from paths to text.
//!
//! `alias.#` is the length of a list or set, whose elements follow under an index or a hash, as in
//! `alias.2717.name`. `tags.%` is the size of a map, whose keys may themselves contain dots.

use std::collections::BTreeMap;

use serde_json::Value;

/// Known maps. Before version 3 a map also used `#`, so `tags.2024` would look like a set element.
const MAPS: [&str; 2] = ["tags", "labels"];
/// Deeper than any supported resource.
const MAX_DEPTH: usize = 16;

/// The remaining part of each path, with its value.
type Entries<'a> = Vec<(&'a str, &'a Value)>;

/// Converts flat attributes to the nested form of version 4. The result is always an object.
pub fn expand(flat: &Value) -> Value {
    let entries = flat.as_object().into_iter().flatten();
    block(
        entries
            .map(|(path, value)| (path.as_str(), value))
            .collect(),
        0,
    )
}

fn block(entries: Entries<'_>, depth: usize) -> Value {
    let attributes = by_first_step(entries).into_iter();
    attributes
        .map(|(name, entries)| (name, attribute(name, entries, depth)))
        .collect()
}

fn attribute(name: &str, mut entries: Entries<'_>, depth: usize) -> Value {
    if let [("", value)] = entries[..] {
        return value.clone();
    }
    let is_count = |path: &str| path == "#" || path == "%";
    // Old elements could be left behind when a collection was emptied.
    let is_emptied = entries
        .iter()
        .any(|&(path, count)| is_count(path) && count == "0");
    let is_map = MAPS.contains(&name) || entries.iter().any(|&(path, _)| path == "%");
    entries.retain(|&(path, _)| !is_count(path) && !path.is_empty());
    if is_emptied || entries.is_empty() || depth == MAX_DEPTH {
        Value::Null
    } else if is_map || !entries.iter().all(|(path, _)| index(path).is_some()) {
        entries
            .into_iter()
            .map(|(key, value)| (key, value.clone()))
            .collect()
    } else {
        list(entries, depth)
    }
}

fn list(entries: Entries<'_>, depth: usize) -> Value {
    let mut elements: Vec<_> = by_first_step(entries).into_iter().collect();
    elements.sort_by_key(|(step, _)| index(step));
    let element = |entries: Entries<'_>| match entries[..] {
        [("", value)] => value.clone(),
        _ => block(entries, depth + 1),
    };
    elements
        .into_iter()
        .map(|(_, entries)| element(entries))
        .collect()
}

/// A `~` marks a hash that was computed before all of the element's values were known.
fn index(path: &str) -> Option<i64> {
    path.split('.').next()?.trim_start_matches('~').parse().ok()
}

fn by_first_step(entries: Entries<'_>) -> BTreeMap<&str, Entries<'_>> {
    let mut groups: BTreeMap<_, Entries<'_>> = BTreeMap::new();
    for (path, value) in entries {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        groups.entry(first).or_default().push((rest, value));
    }
    groups
}
