//! A value parsed far enough that each rule can see the pieces that are its business.

use std::collections::BTreeMap;

use serde_json::Value;
use zonedrift_model::Escapes;

use super::rdata;
use crate::rules::unset::is_unset;

/// Where a term stands.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The top-level attribute.
    pub field: &'a str,
    /// Empty outside a record set.
    pub record_type: &'a str,
    pub escapes: Escapes,
    /// A certificate's `domain_name`, on the same side.
    pub primary_name: &'a str,
    /// A health check's `type`, on the same side.
    pub check_type: &'a str,
}

/// Leaves keep their spelling until a rule rewrites it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Unset,
    /// Compared exactly.
    Text(String),
    Host(String),
    Address(String),
    Hex(String),
    Link(String),
    /// One string of a TXT, CAA or NAPTR value, without its quotes.
    String {
        quoted: bool,
        text: String,
    },
    /// The strings of one TXT value.
    Chunks(Vec<Term>),
    /// The parameters of an HTTPS or SVCB value.
    Parameters(Vec<String>),
    /// Record data as it is sent in a DNS answer.
    Wire(Vec<u8>),
    /// The fields of one value, whose order is their meaning.
    Fields(Vec<Term>),
    List(Vec<Term>),
    Tags(BTreeMap<String, String>),
    Block(BTreeMap<String, Term>),
}

impl Term {
    /// What a value means follows from the name of the attribute that holds it.
    pub fn parse(attribute: &str, value: &Value, context: &Context<'_>) -> Self {
        match value {
            Value::Object(tags) if matches!(attribute, "tags" | "labels") => {
                let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
                Self::Tags(
                    tags.iter()
                        .map(|(key, value)| (key.clone(), text(value)))
                        .collect(),
                )
            }
            _ if is_unset(value) => Self::Unset,
            Value::Object(members) => {
                let set = members.iter().filter(|(_, value)| !is_unset(value));
                Self::Block(
                    set.map(|(name, value)| (name.clone(), Self::parse(name, value, context)))
                        .collect(),
                )
            }
            Value::Array(items) => Self::List(
                items
                    .iter()
                    .map(|item| Self::parse(attribute, item, context))
                    .collect(),
            ),
            Value::String(text) => Self::leaf(attribute, text, context),
            Value::Number(number) => Self::number(number.as_f64().unwrap_or_default()),
            Value::Bool(_) | Value::Null => Self::Text(value.to_string()),
        }
    }

    fn number(value: f64) -> Self {
        // Adding zero turns -0 into 0.
        Self::Text((value + 0.0).to_string())
    }

    fn leaf(attribute: &str, text: &str, context: &Context<'_>) -> Self {
        match attribute {
            "records" | "rrdatas" => rdata::parse(context.record_type, text, context.escapes),
            "name"
            | "fqdn"
            | "dns_name"
            | "domain"
            | "domains"
            | "domain_name"
            | "name_servers"
            | "subject_alternative_names"
            | "validation_record_fqdns" => Self::Host(text.to_owned()),
            "ip_address" | "ipv4_address" | "ipv6_address" | "external_endpoints" => {
                Self::Address(text.to_owned())
            }
            "network_url" | "networks" | "gke_clusters" | "health_check" => {
                Self::Link(text.to_owned())
            }
            "latitude" | "longitude" => text
                .parse()
                .map_or_else(|_| Self::Text(text.to_owned()), Self::number),
            _ => Self::Text(text.to_owned()),
        }
    }

    /// Calls `visitor` on every node, children first.
    pub fn visit(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        match self {
            Self::Chunks(terms) | Self::Fields(terms) | Self::List(terms) => {
                terms.iter_mut().for_each(|term| term.visit(visitor));
            }
            Self::Block(members) => members.values_mut().for_each(|term| term.visit(visitor)),
            _ => {}
        }
        visitor(self);
    }

    /// The member to show in place of two whole blocks that differ in nothing else.
    pub fn only_differing_member(&self, other: &Self) -> Option<&str> {
        let (Self::Block(ours), Self::Block(theirs)) = (self, other) else {
            return None;
        };
        let mut differing = ours
            .iter()
            .filter(|(name, term)| theirs.get(*name) != Some(term));
        match (differing.next(), differing.next()) {
            (Some((name, _)), None) => Some(name),
            _ => None,
        }
    }
}
