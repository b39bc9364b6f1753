//! Writes attributes as HCL, formatted as `terraform fmt` would.

pub mod resources;

use serde_json::Value;
use zonedrift_model::{Provider, hcl_string, printable};

use crate::redact::REDACTED;
use crate::rules::unset::is_unset;

/// A list that is wider than this is written with one item per line.
const MAX_LIST_WIDTH: usize = 72;
/// Caps the alignment, since `format!` panics on a huge width. No cloud allows a longer key.
const MAX_NAME_WIDTH: usize = 256;

/// The lines to put in a block so that it has these attributes, with comments for those to remove.
pub fn edit<'a>(attributes: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let mut set = Vec::new();
    let mut notes = String::new();
    let empty = Value::from("");
    for (name, value) in attributes {
        match name {
            _ if value == REDACTED => {
                notes += &format!("# {name} is sensitive: copy it from the cloud\n");
            }
            _ if !is_deeply_unset(value) => set.push((name, value)),
            // If these were omitted, the provider would use a non-empty default.
            "comment" | "description" => set.push((name, &empty)),
            _ => notes += &format!("# remove {name}\n"),
        }
    }
    notes + &body(&set)
}

/// Wraps `body` in a block. `heading` is, for example, `resource "TYPE" "NAME"`.
pub fn block(heading: &str, body: &str) -> String {
    format!("{heading} {{\n{}}}\n", indented(body))
}

pub fn import_block(address: &str, id: &str) -> String {
    block(
        "import",
        &format!("to = {}\nid = {}\n", printable(address), hcl_string(id)),
    )
}

/// The body of a block: arguments first, then nested blocks.
pub fn body(fields: &[(&str, &Value)]) -> String {
    body_with(fields, None)
}

/// An expression to write wherever an argument has a certain value.
pub struct Reference {
    pub argument: &'static str,
    pub value: String,
    pub expression: String,
}

fn body_with(fields: &[(&str, &Value)], reference: Option<&Reference>) -> String {
    let (blocks, arguments): (Vec<(&str, &Value)>, Vec<_>) = fields
        .iter()
        .copied()
        .partition(|(name, value)| is_block(name, value));
    let arguments = arguments.iter().map(|(name, value)| {
        let reference = reference.filter(|each| each.argument == *name && **value == each.value);
        (
            (*name).to_owned(),
            reference.map_or_else(|| expression(value), |each| each.expression.clone()),
        )
    });
    let mut parts = vec![aligned(&Vec::from_iter(arguments))];
    for (name, value) in blocks {
        let each = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        parts.extend(
            each.iter()
                .map(|one| block(name, &body_with(&fields_to_write(one), reference))),
        );
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn is_block(name: &str, value: &Value) -> bool {
    let is_map = Provider::dialects().any(|dialect| {
        dialect.attributes.tags.field == name || dialect.attributes.objects.contains(&name)
    });
    value.is_object() && !is_map || value[0].is_object()
}

/// Omits empty arguments. `false` is only written where required, since it can conflict with
/// another argument.
fn fields_to_write(block: &Value) -> Vec<(&str, &Value)> {
    let is_required = |name| {
        Provider::dialects().any(|dialect| dialect.attributes.required_flags.contains(&name))
    };
    let fields = block
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value));
    fields
        .filter(|(name, value)| !is_deeply_unset(value) || is_required(name) && value.is_boolean())
        .collect()
}

fn is_deeply_unset(value: &Value) -> bool {
    is_unset(value)
        || value
            .as_object()
            .is_some_and(|fields| fields.values().all(is_deeply_unset))
}

/// Aligns the `=` signs within each run of single-line values.
fn aligned(pairs: &[(String, String)]) -> String {
    let is_short = |(_, value): &(String, String)| !value.contains('\n');
    let runs = pairs.chunk_by(|a, b| is_short(a) && is_short(b));
    let lines = runs.flat_map(|run| {
        let width = run
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0)
            .min(MAX_NAME_WIDTH);
        run.iter()
            .map(move |(name, value)| format!("{name:width$} = {value}\n"))
    });
    lines.collect()
}

fn expression(value: &Value) -> String {
    match value {
        Value::String(text) => hcl_string(text),
        Value::Array(items) => {
            let items = Vec::from_iter(items.iter().map(expression));
            match items.join(", ") {
                line if items.len() < 2 || line.len() <= MAX_LIST_WIDTH => format!("[{line}]"),
                _ => format!("[\n{}]", indented(&(items.join(",\n") + ",\n"))),
            }
        }
        Value::Object(map) => {
            let pairs = map
                .iter()
                .map(|(key, value)| (hcl_string(key), expression(value)));
            format!("{{\n{}}}", indented(&aligned(&Vec::from_iter(pairs))))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

fn indented(text: &str) -> String {
    text.lines()
        .flat_map(|line| [if line.is_empty() { "" } else { "  " }, line, "\n"])
        .collect()
}
