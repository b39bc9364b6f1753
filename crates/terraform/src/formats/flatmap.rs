//! Attributes as Terraform stored them until 0.11: one map from paths to text.
//!
//! `alias.#` is the length of a list or set, whose members follow under an index or a hash, as in
//! `alias.2717.name`. `tags.%` is the size of a map, whose keys may themselves hold dots.

use std::collections::BTreeMap;

use serde_json::Value;

/// Before version 3 a map was counted with `#` too, so `tags.2024` would pass for a set's member.
const MAPS: [&str; 2] = ["tags", "labels"];
/// Deeper than any supported resource.
const MAX_DEPTH: usize = 16;

/// What is left of each path, with its value.
type Entries<'a> = Vec<(&'a str, &'a Value)>;

/// The same attributes as version 4 nests them. Always an object.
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
    // Members could outlive their collection being emptied.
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
    let mut members: Vec<_> = by_first_step(entries).into_iter().collect();
    members.sort_by_key(|(step, _)| index(step));
    let member = |entries: Entries<'_>| match entries[..] {
        [("", value)] => value.clone(),
        _ => block(entries, depth + 1),
    };
    members
        .into_iter()
        .map(|(_, entries)| member(entries))
        .collect()
}

/// A `~` marks a hash that was taken before all of the member was known.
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
