//! One record, which has one value, and how it is compared.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::dialect::AttributeText;
use crate::rule::{Context, Term};
use crate::{Escapes, RecordData, RecordDetails, RecordKey};

/// The TTL that stands for "automatic", and what resolvers are then given.
const AUTOMATIC_TTL: i64 = 1;
const AUTOMATIC_TTL_SECONDS: i64 = 300;

/// A record as the API or a state has it. The fields have the names of both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub content: String,
    /// The parts of a value that has several, such as that of an SRV record.
    pub data: Map<String, Value>,
    pub priority: i64,
    pub ttl: i64,
    pub proxied: bool,
    pub private_routing: bool,
    pub settings: RecordSettings,
    pub comment: String,
    pub tags: Vec<String>,
    pub owned_by_service: bool,
    /// `None` for a live record.
    pub shape: Option<StateShape>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordSettings {
    pub flatten_cname: bool,
    pub ipv4_only: bool,
    pub ipv6_only: bool,
}

/// Which attributes a state has. That depends on the provider's version, and on whether it was imported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StateShape {
    pub value: ValueAttribute,
    /// The other attributes that it lacks, which are not compared.
    pub lacks: Vec<String>,
}

/// The attribute that holds a record's value. If two states differ in that, the later variant is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueAttribute {
    Data,
    Value,
    Content,
    Absent,
}

impl Record {
    pub fn of(data: &RecordData) -> Option<&Self> {
        match data.details.as_deref()? {
            RecordDetails::Cloudflare(record) => Some(record),
            _ => None,
        }
    }

    /// With the TTL and the value that resolvers are given.
    pub fn into_data(mut self, record_type: &str) -> RecordData {
        self.data
            .retain(|name, member| !member.is_null() && !repeats_name(record_type, name));
        RecordData {
            ttl: Some(if self.ttl == AUTOMATIC_TTL {
                AUTOMATIC_TTL_SECONDS
            } else {
                self.ttl
            }),
            values: self
                .zone_file_value(record_type)
                .into_iter()
                .map(Into::into)
                .collect(),
            details: Some(Box::new(RecordDetails::Cloudflare(self))),
            ..RecordData::default()
        }
    }

    /// The attributes that writing this record sets, by their names in the API.
    pub fn written_attributes(
        &self,
        key: &RecordKey,
        replaced: Option<&Self>,
    ) -> Map<String, Value> {
        let mut attributes = self.attributes(key, replaced);
        if let Some(content) = attributes.remove("value") {
            attributes.insert("content".into(), content);
        }
        attributes
    }

    /// A plan has no `content` for a record that is given by its `data`.
    fn zone_file_value(&self, record_type: &str) -> Option<String> {
        let member = |name: &str| match self.data.get(name) {
            Some(Value::String(text)) => text.clone(),
            Some(number) => number.to_string(),
            None if name == "value" => String::new(),
            None => "0".into(),
        };
        let members =
            |names: &[&str]| Vec::from_iter(names.iter().map(|name| member(name))).join(" ");
        Some(match record_type {
            _ if self.data.is_empty() && self.content.is_empty() => return None,
            "CAA" if !self.data.is_empty() => format!(
                "{} {}",
                members(&["flags", "tag"]),
                Escapes::Decimal.quote(&member("value"))
            ),
            "SRV" if !self.data.is_empty() => members(&["priority", "weight", "port", "target"]),
            "MX" if !self.data.is_empty() => members(&["priority", "target"]),
            "DS" if !self.data.is_empty() => {
                members(&["key_tag", "algorithm", "digest_type", "digest"])
            }
            "MX" | "SRV" | "URI" => format!("{} {}", self.priority, self.content),
            "TXT" | "SPF" if !self.content.starts_with('"') => {
                Escapes::Decimal.quote(&self.content)
            }
            _ => self.content.clone(),
        })
    }

    fn attributes(&self, key: &RecordKey, other: Option<&Self>) -> Map<String, Value> {
        let sides = || [Some(self), other].into_iter().flatten();
        let shapes = || sides().filter_map(|side| side.shape.as_ref());
        let live_value = if self.data.is_empty() {
            ValueAttribute::Content
        } else {
            ValueAttribute::Data
        };
        let value = shapes()
            .map(|shape| shape.value)
            .max()
            .unwrap_or(live_value);
        let has_content = sides().all(|side| side.shape.is_none() || !side.content.is_empty());

        let mut attributes = vec![
            ("ttl", json!(self.ttl)),
            ("proxied", json!(self.proxied)),
            ("private_routing", json!(self.private_routing)),
            ("settings", json!(self.settings)),
            ("comment", json!(self.comment)),
            ("tags", json!(self.tags)),
        ];
        match value {
            ValueAttribute::Data => attributes.push(("data", self.data_beside(key, other))),
            ValueAttribute::Value if has_content => attributes.push(("value", json!(self.content))),
            ValueAttribute::Content if has_content => {
                attributes.push(("content", json!(self.content)));
            }
            _ => {}
        }
        // A URI record's priority is not part of its `data`, but a state that has `data` may not record it.
        let shows_priority =
            value != ValueAttribute::Data || key.is("URI") && shapes().next().is_none();
        if (key.is("MX") || key.is("URI")) && shows_priority {
            attributes.push(("priority", json!(self.priority)));
        }
        if self.settings == RecordSettings::default() && other.is_none() {
            attributes.retain(|(name, _)| *name != "settings");
        }
        attributes.retain(|(name, _)| {
            !shapes().any(|shape| shape.lacks.iter().any(|lacking| lacking == name))
        });
        attributes
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }

    /// Beside a live record, the members are those that the API returns. A state has none that is 0 or empty.
    fn data_beside(&self, key: &RecordKey, other: Option<&Self>) -> Value {
        let own = self.members(key);
        let live = other
            .filter(|other| other.shape.is_none() && self.shape.is_some())
            .map(|live| live.members(key));
        let Some(live) = live.filter(|members| !members.is_empty()) else {
            return own.into();
        };
        let member = |(name, live): (String, Value)| {
            let unset = if live.is_number() {
                json!(0)
            } else {
                json!("")
            };
            let value = own.get(&name).cloned().unwrap_or(unset);
            (name, value)
        };
        live.into_iter().map(member).collect()
    }

    /// An MX record may be written with `data`, and be listed without.
    fn members(&self, key: &RecordKey) -> Map<String, Value> {
        if key.is("MX") && self.data.is_empty() {
            return Map::from_iter([
                ("priority".into(), json!(self.priority)),
                ("target".into(), json!(self.content)),
            ]);
        }
        self.data.clone()
    }
}

/// Whether a member of `data` is text even if it looks like a number.
pub fn is_text_member(name: &str) -> bool {
    matches!(
        name,
        "certificate"
            | "content"
            | "digest"
            | "fingerprint"
            | "public_key"
            | "regex"
            | "replacement"
            | "service"
            | "tag"
            | "target"
            | "value"
    )
}

/// Whether a member of `data` only repeats a part of the record's name.
pub(super) fn repeats_name(record_type: &str, member: &str) -> bool {
    record_type == "SRV" && matches!(member, "name" | "proto" | "service")
}

pub(super) fn attributes(
    key: &RecordKey,
    data: &RecordData,
    other: Option<&RecordData>,
) -> Map<String, Value> {
    match Record::of(data) {
        Some(record) => record.attributes(key, other.and_then(Record::of)),
        None => Map::from_iter([
            ("ttl".into(), json!(data.ttl)),
            ("content".into(), json!(data.values.first())),
        ]),
    }
}

pub(super) fn read_text(
    attribute: &str,
    text: &str,
    context: &Context<'_>,
) -> Option<AttributeText> {
    use AttributeText::RecordData;
    let term = |term| Some(AttributeText::Term(term));
    match (context.field, attribute, context.record_type) {
        // The priority is an attribute of its own.
        ("content" | "value", _, "MX" | "SRV") => Some(RecordData(format!("0 {text}"))),
        // Without quotes, the whole text is one string.
        ("content" | "value", _, "TXT" | "SPF") if !text.starts_with('"') => {
            Some(RecordData(Escapes::Decimal.encode(text.as_bytes(), b" \"")))
        }
        ("content" | "value", ..) => Some(RecordData(text.to_owned())),
        ("data", "value", "HTTPS" | "SVCB") => Some(RecordData(format!("1 . {text}"))),
        ("data", "target", "HTTPS" | "MX" | "SRV" | "SVCB") => term(Term::Host(text.to_owned())),
        ("data", "digest" | "fingerprint", _) | ("data", "certificate", "SMIMEA" | "TLSA") => {
            term(Term::Hex(text.replace(' ', "")))
        }
        ("data", "tag", _) => term(Term::Text(text.to_ascii_lowercase())),
        ("data", ..) if !is_text_member(attribute) => {
            term(Term::Text(text.parse::<f64>().ok()?.to_string()))
        }
        _ => None,
    }
}
