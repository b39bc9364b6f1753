//! The hash that Terraform uses to detect that a `backend` block has changed since `terraform
//! init`. It covers only the block, not the values passed with `-backend-config`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use super::tree::{ExpressionKind, Node};

/// A CRC-32 of the backend's type and all of its settings, serialized as the cty library does for
/// hashing.
pub fn hash(kind: &str, settings: &Value) -> u64 {
    let mut text = format!("<{kind:?};");
    serialize(settings, &mut text);
    crc32fast::hash((text + ";>").as_bytes()).into()
}

fn serialize(value: &Value, text: &mut String) {
    let mut sequence = |items: &mut dyn Iterator<Item = &Value>, open, close| {
        text.push(open);
        for item in items {
            serialize(item, text);
            text.push(';');
        }
        text.push(close);
    };
    match value {
        Value::Object(entries) => {
            sequence(&mut BTreeMap::from_iter(entries).into_values(), '<', '>');
        }
        Value::Array(items) => sequence(&mut items.iter(), '[', ']'),
        Value::Null => text.push('~'),
        Value::Bool(flag) => text.push(if *flag { 'T' } else { 'F' }),
        Value::Number(number) => text.push_str(&number.to_string()),
        Value::String(string) => {
            let _ = write!(text, "{string:?}");
        }
    }
}

/// The block as `terraform init` would record it. `recorded` supplies the backend's list of
/// settings and their types.
pub fn shaped_like(recorded: &Value, block: Option<&Node>) -> Value {
    let Some(node) = block else {
        // A nested block that is left out is recorded as an empty list.
        return if recorded.as_array().is_some_and(Vec::is_empty) {
            recorded.clone()
        } else {
            Value::Null
        };
    };
    match (recorded, &node.kind) {
        (Value::Object(entries), _) => entries
            .iter()
            .map(|(name, value)| (name.clone(), shaped_like(value, node.get(name))))
            .collect(),
        (Value::Array(items), _) => {
            let first = items.first().unwrap_or(&Value::Null);
            node.items()
                .iter()
                .map(|item| shaped_like(first, Some(item)))
                .collect()
        }
        (Value::Bool(_) | Value::Number(_), ExpressionKind::Text(text)) => {
            text.parse().unwrap_or_default()
        }
        (_, ExpressionKind::Text(text)) => text.as_str().into(),
        _ => Value::Null,
    }
}
