//! A resource as its top-level Terraform attributes, in their original spelling.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value};
use zonedrift_model::settings::Settings;
use zonedrift_model::{Escapes, FieldDiff, Provider, RecordData, RecordKey, Severity, Tags};

use super::term::Context;
use crate::rules::unset::is_unset;

pub struct Fields<'a> {
    values: Map<String, Value>,
    record_type: &'a str,
    escapes: Escapes,
}

impl<'a> Fields<'a> {
    pub fn of_record(provider: Provider, key: &'a RecordKey, data: &RecordData) -> Self {
        let mut fields = Self::new(provider, key.record_type.as_str());
        fields.set(values_field(provider), &data.values);
        fields.set("ttl", &data.ttl);
        fields.set("alias", &data.alias);
        fields.set("health_check_id", &data.health_check_id);
        fields.set_members(&data.routing);
        fields
    }

    pub fn of_object(provider: Provider, settings: &Settings, tags: Option<&Tags>) -> Self {
        let mut fields = Self::new(provider, "");
        match settings {
            Settings::Route53Zone(settings) => fields.set_members(settings),
            Settings::HealthCheck(settings) => fields.set_members(settings),
            Settings::AcmCertificate(settings) => fields.set_members(settings),
            Settings::CloudDnsZone(settings) => fields.set_members(settings),
            Settings::GoogleCertificate(settings) => fields.set_members(settings),
            Settings::DnsAuthorization(settings) => fields.set_members(settings),
        }
        fields.set("tags", &tags);
        fields
    }

    pub fn new(provider: Provider, record_type: &'a str) -> Self {
        Self {
            values: Map::new(),
            record_type,
            escapes: provider.escapes(),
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

    fn set_members(&mut self, block: &impl Serialize) {
        if let Ok(Value::Object(members)) = serde_json::to_value(block) {
            self.values
                .extend(members.into_iter().filter(|(_, value)| !is_unset(value)));
        }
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

    /// The fields that are not spelled alike, in order.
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
        let text = |field| self.get(field).as_str().unwrap_or_default();
        Context {
            field,
            record_type: self.record_type,
            escapes: self.escapes,
            primary_name: text("domain_name"),
            check_type: text("type"),
        }
    }

    /// Every field as expected, with nothing on the actual side.
    pub fn all_missing(self) -> Vec<FieldDiff> {
        let diff = |(field, expected)| FieldDiff {
            field,
            expected,
            actual: Value::Null,
        };
        self.values.into_iter().map(diff).collect()
    }

    /// Every field as actual, with nothing on the expected side.
    pub fn all_unexpected(self) -> Vec<FieldDiff> {
        let diff = |(field, actual)| FieldDiff {
            field,
            expected: Value::Null,
            actual,
        };
        self.values.into_iter().map(diff).collect()
    }
}

pub fn values_field(provider: Provider) -> &'static str {
    match provider {
        Provider::Aws => "records",
        Provider::Google => "rrdatas",
    }
}

/// A change is as bad as its worst field.
pub fn severity_of(differences: &[FieldDiff]) -> Severity {
    let of_field = |diff: &FieldDiff| match diff.field.as_str() {
        "tags" | "labels" | "comment" | "description" => Severity::Info,
        "ttl" | "options" | "cloud_logging_config" | "certificate_body" => Severity::Warning,
        _ => Severity::Critical,
    };
    differences
        .iter()
        .map(of_field)
        .max()
        .unwrap_or(Severity::Info)
}
