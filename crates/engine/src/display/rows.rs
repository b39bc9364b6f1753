//! Formats field values as lines of text, with expected and actual side by side.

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

/// Lines up the two sides of a diff: by key for a block, and otherwise with the changed lines
/// first.
pub fn rows(diff: &FieldDiff) -> Vec<Row> {
    if let (Value::Object(ours), Value::Object(theirs)) = (&diff.expected, &diff.actual) {
        let names: BTreeSet<&String> = ours.keys().chain(theirs.keys()).collect();
        let line = |side: &Value, name: &str| entry_of(&diff.field, name, side.get(name)?);
        let rows = names.iter().map(|name| Row {
            expected: line(&diff.expected, name),
            actual: line(&diff.actual, name),
        });
        return rows
            .filter(|row| row.expected.is_some() || row.actual.is_some())
            .collect();
    }
    let expected = BTreeSet::from_iter(lines(&diff.field, &diff.expected));
    let actual = BTreeSet::from_iter(lines(&diff.field, &diff.actual));
    let mut removed = expected.difference(&actual);
    let mut added = actual.difference(&expected);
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

/// One line for each item or key of a value.
pub fn lines(field: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(entries) => entries
            .iter()
            .filter_map(|(name, value)| entry_of(field, name, value))
            .collect(),
        scalar => vec![inline(scalar)],
    }
}

/// Formats one side of the diffs, one field per line, skipping null values.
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

/// Whether the field holds tags or labels, where an empty value is significant.
fn is_map(field: &str) -> bool {
    Provider::dialects().any(|dialect| dialect.attributes.tags.field == field)
}

fn entry_of(field: &str, name: &str, value: &Value) -> Option<String> {
    if is_map(field) {
        Some(assignment(name, &inline(value)))
    } else {
        entry_if_set(name, value)
    }
}

fn entry_if_set(name: &str, value: &Value) -> Option<String> {
    let shown = inline(value);
    (!shown.is_empty()).then(|| assignment(name, &shown))
}

fn assignment(name: &str, shown: &str) -> String {
    format!("{} = {shown}", printable(name))
}

/// Formats a value on one line. Returns an empty string if nothing in it is set.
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
        Value::Object(entries) => enclosed(
            '{',
            entries
                .iter()
                .filter_map(|(name, value)| entry_if_set(name, value))
                .collect(),
            '}',
        ),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
