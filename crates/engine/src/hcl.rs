//! Attributes written as HCL, laid out as `terraform fmt` would.

use serde_json::Value;
use zonedrift_model::{Provider, hcl_string};

use crate::conceal::CONCEALED;
use crate::rules::unset::is_unset;

/// A list that would make its line longer than this gets a line for each item.
const WIDEST_LIST: usize = 72;
/// No cloud allows a longer key, and formatting panics on a huge width.
const WIDEST_NAME: usize = 256;

/// What to change in a block so that it says this.
pub fn edit<'a>(attributes: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let (mut set, mut notes) = (Vec::new(), String::new());
    let empty = Value::from("");
    for (name, value) in attributes {
        match name {
            _ if value == CONCEALED => {
                notes += &format!("# {name} is sensitive: copy it from the cloud\n");
            }
            _ if !is_hollow(value) => set.push((name, value)),
            // Left out, they would take a default that is not empty.
            "comment" | "description" => set.push((name, &empty)),
            _ => notes += &format!("# remove {name}\n"),
        }
    }
    notes + &body(&set)
}

/// `heading` is such as `resource "TYPE" "NAME"`.
pub fn block(heading: &str, body: &str) -> String {
    format!("{heading} {{\n{}}}\n", indented(body))
}

/// Arguments first, then blocks.
pub fn body(members: &[(&str, &Value)]) -> String {
    let (blocks, arguments): (Vec<(&str, &Value)>, Vec<_>) = members
        .iter()
        .copied()
        .partition(|(name, value)| is_block(name, value));
    let arguments = arguments
        .iter()
        .map(|(name, value)| ((*name).to_owned(), expression(value)));
    let mut parts = vec![aligned(&Vec::from_iter(arguments))];
    for (name, value) in blocks {
        let each = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        parts.extend(
            each.iter()
                .map(|one| block(name, &body(&members_to_write(one)))),
        );
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn is_block(name: &str, value: &Value) -> bool {
    let is_map = Provider::dialects().any(|dialect| dialect.attributes.tags.field == name);
    !is_map && (value.is_object() || value[0].is_object())
}

/// An argument that is merely false can conflict with another, so only required ones are written.
fn members_to_write(block: &Value) -> Vec<(&str, &Value)> {
    let is_required = |name| {
        Provider::dialects().any(|dialect| dialect.attributes.required_flags.contains(&name))
    };
    let members = block
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value));
    members
        .filter(|(name, value)| !is_hollow(value) || is_required(name) && value.is_boolean())
        .collect()
}

fn is_hollow(value: &Value) -> bool {
    is_unset(value)
        || value
            .as_object()
            .is_some_and(|members| members.values().all(is_hollow))
}

/// The signs line up within each run of values that take one line.
fn aligned(pairs: &[(String, String)]) -> String {
    let is_short = |(_, value): &(String, String)| !value.contains('\n');
    let runs = pairs.chunk_by(|a, b| is_short(a) && is_short(b));
    let lines = runs.flat_map(|run| {
        let width = run
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDEST_NAME);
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
                line if items.len() < 2 || line.len() <= WIDEST_LIST => format!("[{line}]"),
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
