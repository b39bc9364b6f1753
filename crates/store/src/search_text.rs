//! The text in which a search looks for a finding or an equivalence.

use serde_json::Value;
use zonedrift_model::{Equivalence, Finding, Kind, Search};

/// How much of the values is searched. That is enough for the longest DKIM key.
const VALUE_CHARACTERS: usize = 2000;

pub fn of_finding(finding: &Finding) -> String {
    let international = [&finding.name, &finding.domain]
        .into_iter()
        .flatten()
        .filter(|name| name.as_str().contains("xn--"));
    let mut words = vec![finding.title()];
    words.extend(international.map(Search::text_of));
    words.extend(finding.address.clone());
    // These kinds have their values in `fields`, and a message that is the same for all.
    if !matches!(
        finding.kind,
        Kind::Changed | Kind::Missing | Kind::Unmanaged
    ) {
        words.push(finding.message.clone());
    }
    let sides = finding
        .fields
        .iter()
        .flat_map(|diff| [&diff.actual, &diff.expected]);
    let claims = finding
        .claims
        .iter()
        .flat_map(|claim| claim.fields.values());
    words.push(of_values(sides.chain(claims)));
    searchable(&words)
}

pub fn of_equivalence(each: &Equivalence) -> String {
    let mut words = Vec::from_iter(each.name.as_ref().map(Search::text_of));
    words.extend([&each.address, &each.state, &each.field, &each.rule].map(String::clone));
    words.push(of_values([&each.actual, &each.expected].into_iter()));
    searchable(&words)
}

pub fn searchable(words: &[String]) -> String {
    crate::without_nul(&words.join(" ")).to_lowercase()
}

fn of_values<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    fn collect(value: &Value, found: &mut Vec<String>) {
        match value {
            Value::String(text) => found.push(text.clone()),
            Value::Number(number) => found.push(number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| collect(item, found)),
            Value::Object(fields) => fields.values().for_each(|field| collect(field, found)),
            Value::Null | Value::Bool(_) => {}
        }
    }
    let mut found = Vec::new();
    values.for_each(|value| collect(value, &mut found));
    found.join(" ").chars().take(VALUE_CHARACTERS).collect()
}
