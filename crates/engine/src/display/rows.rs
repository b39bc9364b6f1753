//! Field values as lines for people, with expected lined up against actual.

use std::collections::BTreeSet;

use serde_json::Value;
use zonedrift_model::{FieldDiff, Provider, printable};

/// One line of each side; `None` where a side has nothing.
pub struct Row {
    pub expected: Option<String>,
    pub actual: Option<String>,
}

impl Row {
    pub fn is_same(&self) -> bool {
        self.expected == self.actual
    }
}

pub fn rows(diff: &FieldDiff) -> Vec<Row> {
    if let (Value::Object(ours), Value::Object(theirs)) = (&diff.expected, &diff.actual) {
        let names: BTreeSet<&String> = ours.keys().chain(theirs.keys()).collect();
        let line = |side: &Value, name: &str| member(name, side.get(name)?, is_map(&diff.field));
        let rows = names.iter().map(|name| Row {
            expected: line(&diff.expected, name),
            actual: line(&diff.actual, name),
        });
        return rows
            .filter(|row| row.expected.is_some() || row.actual.is_some())
            .collect();
    }
    let (expected, actual) = (
        lines(&diff.field, &diff.expected),
        lines(&diff.field, &diff.actual),
    );
    let (expected, actual): (BTreeSet<_>, BTreeSet<_>) =
        (expected.into_iter().collect(), actual.into_iter().collect());
    let (mut removed, mut added) = (expected.difference(&actual), actual.difference(&expected));
    let changed = std::iter::from_fn(|| {
        Some(Row {
            expected: removed.next().cloned(),
            actual: added.next().cloned(),
        })
        .filter(|row| !row.is_same())
    });
    let kept = expected.intersection(&actual).map(|line| Row {
        expected: Some(line.clone()),
        actual: Some(line.clone()),
    });
    changed.chain(kept).collect()
}

pub fn lines(field: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(members) => members
            .iter()
            .filter_map(|(name, value)| member(name, value, is_map(field)))
            .collect(),
        scalar => vec![inline(scalar)],
    }
}

/// One side of each field that has it, a field to a line.
pub fn side(fields: &[FieldDiff], pick: fn(&FieldDiff) -> &Value) -> String {
    let set = fields.iter().filter(|diff| !pick(diff).is_null());
    let line = |diff: &FieldDiff| {
        format!(
            "{}: {}",
            diff.field,
            lines(&diff.field, pick(diff)).join(", ")
        )
    };
    Vec::from_iter(set.map(line)).join("\n")
}

/// In a map of the user's own, an empty value is a value.
fn is_map(field: &str) -> bool {
    Provider::dialects().any(|dialect| dialect.attributes.tags.field == field)
}

fn member(name: &str, value: &Value, even_if_empty: bool) -> Option<String> {
    let shown = inline(value);
    (even_if_empty || !shown.is_empty()).then(|| format!("{} = {shown}", printable(name)))
}

/// Empty for a value with nothing set in it.
fn inline(value: &Value) -> String {
    let enclosed = |open, parts: Vec<String>, close| {
        if parts.is_empty() {
            String::new()
        } else {
            format!("{open}{}{close}", parts.join(", "))
        }
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text),
        Value::Array(items) => enclosed('[', items.iter().map(inline).collect(), ']'),
        Value::Object(members) => enclosed(
            '{',
            members
                .iter()
                .filter_map(|(name, value)| member(name, value, false))
                .collect(),
            '}',
        ),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
