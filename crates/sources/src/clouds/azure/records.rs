//! Reads a zone's record sets, and converts them to and from the API's JSON.

use std::convert::Infallible;

use serde_json::{Value, json};
use zonedrift_model::providers::azure::{AzureZoneId, Member, RecordFormat, SetDetails};
use zonedrift_model::{RecordData, RecordKey, RecordSet, Records};

use super::Azure;
use super::api::{member, tags};
use crate::api_client::{items, text, texts};
use crate::failure::Failure;

/// How the `creator` of a record starts that a private endpoint's zone group has made.
const PRIVATE_ENDPOINT: &str = "created by private endpoint";
const LONGEST_STRING: usize = 255;

impl Azure {
    pub(super) async fn records(&self, zone: &AzureZoneId) -> Result<Records, Failure> {
        let listed = self
            .children(zone, if zone.private { "ALL" } else { "recordsets" })
            .await?;
        if listed.is_empty() {
            return Err(Failure::malformed("it lists no records at all"));
        }
        Ok(Records::new(
            listed
                .iter()
                .map(|set| record_set(zone, set))
                .collect::<Result<Vec<_>, _>>()?,
        ))
    }
}

fn record_set(zone: &AzureZoneId, listed: &Value) -> Result<RecordSet, Failure> {
    let name = listed["name"]
        .as_str()
        .and_then(|name| zone.full_name(name));
    let record_type = listed["type"]
        .as_str()
        .and_then(|full| full.rsplit('/').next());
    let (Some(name), Some(record_type), true) =
        (name, record_type, listed["properties"].is_object())
    else {
        return Err(Failure::malformed(
            "a record set lacks its name, its type or its properties",
        ));
    };
    let key = RecordKey::new(name, record_type, None);
    let data = record_data(zone, &key, &listed["properties"]);
    Ok(RecordSet::new(key, data))
}

pub(super) fn record_data(zone: &AzureZoneId, key: &RecordKey, properties: &Value) -> RecordData {
    let metadata = member(properties, "metadata");
    let is_of_endpoint = member(metadata, "creator")
        .as_str()
        .is_some_and(|creator| creator.starts_with(PRIVATE_ENDPOINT));
    let details = SetDetails {
        tags: tags(metadata),
        target_resource_id: text(&member(properties, "targetResource")["id"]),
        owned_by_service: zone.private
            && (properties["isAutoRegistered"] == true || is_of_endpoint),
    };
    let values = RecordFormat::of(key).map(|format| {
        let listed = member(properties, &values_member(zone, key));
        let listed = if listed.is_object() {
            std::slice::from_ref(listed)
        } else {
            items(listed)
        };
        let values = listed
            .iter()
            .flat_map(|value| format.join(|part| Ok::<_, Infallible>(member_text(value, part))));
        values.filter(|value| !value.is_empty()).collect()
    });
    details.into_data(
        member(properties, "ttl").as_i64().unwrap_or(0),
        values.unwrap_or_default(),
    )
}

/// A TXT value comes cut into strings, and a state has it whole.
fn member_text(value: &Value, part: &Member) -> String {
    match member(value, part.api_name) {
        strings @ Value::Array(_) => texts(strings).concat(),
        Value::Number(number) => number.to_string(),
        other => text(other),
    }
}

/// The `properties` that write this set. `None` for a type whose values are not read.
pub(super) fn properties(zone: &AzureZoneId, key: &RecordKey, data: &RecordData) -> Option<Value> {
    let format = RecordFormat::of(key)?;
    let value = |value: &str| {
        let parts = format.split(value).map(|(part, value)| {
            match value.as_str().filter(|_| key.is("TXT")) {
                Some(whole) => (part.api_name, json!(strings(whole))),
                None => (part.api_name, value),
            }
        });
        Value::from_iter(parts)
    };
    let mut properties = json!({"metadata": SetDetails::of(data)?.tags});
    properties[if zone.private { "ttl" } else { "TTL" }] = json!(data.ttl);
    let mut values = data.values.iter().map(|each| value(each));
    match data.target_resource() {
        Some(id) => properties["targetResource"] = json!({"id": id}),
        None if key.is("CNAME") => properties[values_member(zone, key)] = json!(values.next()),
        None => properties[values_member(zone, key)] = values.collect(),
    }
    Some(properties)
}

/// Such as `ARecords`, `cnameRecord` or `caaRecords`.
fn values_member(zone: &AzureZoneId, key: &RecordKey) -> String {
    let record_type = key.record_type.as_str();
    let start = if zone.private || key.is("CAA") {
        record_type.to_ascii_lowercase()
    } else {
        record_type.to_owned()
    };
    start
        + if key.is("CNAME") || key.is("SOA") {
            "Record"
        } else {
            "Records"
        }
}

fn strings(mut text: &str) -> Vec<&str> {
    let mut strings = Vec::new();
    while text.len() > LONGEST_STRING {
        let (first, rest) = text.split_at(text.floor_char_boundary(LONGEST_STRING));
        strings.push(first);
        text = rest;
    }
    strings.push(text);
    strings
}
