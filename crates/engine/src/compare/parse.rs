//! Parses an attribute's value into a [`Term`]. The attribute's name determines how strings are
//! interpreted.

use serde_json::Value;
use zonedrift_model::dialect::AttributeText;
use zonedrift_model::rule::{Context, Term};

use crate::record_data;
use crate::rules::unset::is_unset;

pub fn parse(attribute: &str, value: &Value, context: &Context<'_>) -> Term {
    match value {
        Value::Object(tags) if attribute == context.provider.dialect().attributes.tags.field => {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            Term::Tags(
                tags.iter()
                    .map(|(key, value)| (key.clone(), text(value)))
                    .collect(),
            )
        }
        _ if is_unset(value) => Term::Unset,
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, value)| !is_unset(value));
            Term::Block(
                set.map(|(name, value)| (name.clone(), parse(name, value, context)))
                    .collect(),
            )
        }
        Value::Array(items) => Term::List(
            items
                .iter()
                .map(|item| parse(attribute, item, context))
                .collect(),
        ),
        Value::String(text) => string(attribute, text, context),
        Value::Number(value) => number(value.as_f64().unwrap_or_default()),
        Value::Bool(_) | Value::Null => Term::Text(value.to_string()),
    }
}

fn number(value: f64) -> Term {
    // Adding zero turns -0 into 0.
    Term::Text((value + 0.0).to_string())
}

fn string(attribute: &str, text: &str, context: &Context<'_>) -> Term {
    let dialect = context.provider.dialect();
    let attributes = &dialect.attributes;
    if let Some(special) = (attributes.read_text)(attribute, text, context) {
        match special {
            AttributeText::RecordData(value) => {
                record_data::parse(context.record_type, &value, dialect.escapes)
            }
            AttributeText::Term(term) => term,
        }
    } else if attribute == dialect.records.values_field {
        record_data::parse(context.record_type, text, dialect.escapes)
    } else if attributes.hosts.contains(&attribute) {
        Term::Host(text.to_owned())
    } else if attributes.addresses.contains(&attribute) {
        Term::Address(text.to_owned())
    } else if attributes.links.contains(&attribute) {
        Term::Link(text.to_owned())
    } else if attributes.decimals.contains(&attribute)
        && let Ok(value) = text.parse()
    {
        number(value)
    } else {
        Term::Text(text.to_owned())
    }
}
