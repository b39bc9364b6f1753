//! A resource as its top-level Terraform attributes, in their original spelling.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value};
use zonedrift_model::rule::Context;
use zonedrift_model::{FieldDiff, Provider, RecordData, RecordKey, Settings, Severity, Tags};

use crate::rules::unset::is_unset;

/// The attributes of one side of a comparison. Unset attributes are left out.
pub struct Fields<'a> {
    values: Map<String, Value>,
    record_type: &'a str,
    pub(super) provider: Provider,
}

impl<'a> Fields<'a> {
    /// A record set as the attributes of its resource.
    pub fn of_record(provider: Provider, key: &'a RecordKey, data: &RecordData) -> Self {
        Self::beside(provider, key, data, None)
    }

    /// Two versions of a record, with the attributes that both have. Only a record with an id can change its key.
    pub fn of_records(provider: Provider, [a, b]: [(&'a RecordKey, &RecordData); 2]) -> [Self; 2] {
        [(a, b), (b, a)].map(|((key, data), (other_key, other))| {
            let mut fields = Self::beside(provider, key, data, Some(other));
            if key != other_key {
                fields.set("name", &key.name);
                fields.set("type", &key.record_type);
                fields.set("id", &key.set_identifier);
            }
            fields
        })
    }

    fn beside(
        provider: Provider,
        key: &'a RecordKey,
        data: &RecordData,
        other: Option<&RecordData>,
    ) -> Self {
        let Some(attributes) = provider.dialect().records.attributes else {
            return Self::of_record_set(provider, key, data);
        };
        let mut fields = Self::new(provider, key.record_type.as_str());
        fields.set_all(attributes(key, data, other));
        fields
    }

    /// A record set in the one shape that all providers share.
    pub fn of_record_set(provider: Provider, key: &'a RecordKey, data: &RecordData) -> Self {
        let mut fields = Self::new(provider, key.record_type.as_str());
        fields.set(provider.dialect().records.values_field, &data.values);
        fields.set("ttl", &data.ttl);
        fields.set("alias", &data.alias);
        fields.set("health_check_id", &data.health_check_id);
        if let Ok(Value::Object(policy)) = serde_json::to_value(&data.routing) {
            fields.set_all(policy);
        }
        if data.details.is_some() {
            fields.set("proxied", &data.is_proxied());
            fields.set("target_resource_id", &data.target_resource());
        }
        fields
    }

    pub fn of_object(provider: Provider, settings: &Settings, tags: Option<&Tags>) -> Self {
        let mut fields = Self::new(provider, "");
        fields.set_all(settings.attributes());
        if let Some(tags) = tags {
            fields.set(provider.dialect().attributes.tags.field, tags);
        }
        fields
    }

    pub fn new(provider: Provider, record_type: &'a str) -> Self {
        Self {
            values: Map::new(),
            record_type,
            provider,
        }
    }

    pub fn set(&mut self, field: &str, value: &impl Serialize) {
        // Model types hold only strings, numbers and maps with string keys, so this cannot fail.
        match serde_json::to_value(value).unwrap_or_default() {
            value if is_unset(&value) => self.remove(field),
            value => {
                self.values.insert(field.to_owned(), value);
            }
        }
    }

    fn set_all(&mut self, attributes: Map<String, Value>) {
        self.values
            .extend(attributes.into_iter().filter(|(_, value)| !is_unset(value)));
    }

    pub fn remove(&mut self, field: &str) {
        self.values.remove(field);
    }

    pub fn get(&self, field: &str) -> &Value {
        self.values.get(field).unwrap_or(&Value::Null)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The names of the fields whose raw values differ, sorted.
    pub fn differing(&'a self, other: &'a Fields<'_>) -> impl Iterator<Item = &'a str> {
        let names = BTreeSet::from_iter(self.names().chain(other.names()));
        names
            .into_iter()
            .filter(|name| self.get(name) != other.get(name))
    }

    pub fn into_values(self) -> Map<String, Value> {
        self.values
    }

    pub fn context(&'a self, field: &'a str) -> Context<'a> {
        Context {
            provider: self.provider,
            field,
            record_type: self.record_type,
            attributes: &self.values,
            expected: &self.values,
            actual: &self.values,
        }
    }

    /// A diff for each field, as if the resource were missing from the cloud.
    pub fn all_missing(self) -> Vec<FieldDiff> {
        let diff = |(field, expected)| FieldDiff {
            field,
            expected,
            actual: Value::Null,
        };
        self.values.into_iter().map(diff).collect()
    }

    /// A diff for each field, as if the resource were missing from the state.
    pub fn all_unexpected(self) -> Vec<FieldDiff> {
        let diff = |(field, actual)| FieldDiff {
            field,
            expected: Value::Null,
            actual,
        };
        self.values.into_iter().map(diff).collect()
    }
}

/// The highest severity among the changed fields.
pub fn severity_of(provider: Provider, differences: &[FieldDiff]) -> Severity {
    let attributes = &provider.dialect().attributes;
    let of_field = |diff: &FieldDiff| match diff.field.as_str() {
        field if attributes.info_fields.contains(&field) => Severity::Info,
        field if attributes.warning_fields.contains(&field) => Severity::Warning,
        _ => Severity::Critical,
    };
    differences
        .iter()
        .map(of_field)
        .max()
        .unwrap_or(Severity::Info)
}
