//! Generates resource blocks for records that are not in Terraform yet.

use serde_json::{Value, json};
use zonedrift_model::{Finding, RecordKey, ValidationRecord, ZoneId, digest, hcl_string};

use super::arguments;
use crate::hcl;

const VALIDATION_TTL: u32 = 300;

pub struct NewResource {
    pub address: String,
    pub hcl: String,
}

/// The live record of an `unmanaged` finding, with the `import` block that adopts it.
pub fn imported(finding: &Finding) -> Option<NewResource> {
    let (zone, key) = finding.record()?;
    let id = hcl_string(&zone.record_import_id(&key));
    let NewResource { address, hcl } =
        record_resource(zone, &key, arguments::actual_arguments(finding));
    let import = hcl::block("import", &format!("to = {address}\nid = {id}\n"));
    Some(NewResource {
        address,
        hcl: format!("{import}\n{hcl}"),
    })
}

pub fn validation_record(record: &ValidationRecord) -> NewResource {
    let mut arguments = vec![("ttl", VALIDATION_TTL.into()), target(record)];
    // The record may already exist with a wrong value.
    let overwrite_flag = record.provider.dialect().records.overwrite_flag;
    arguments.extend(overwrite_flag.map(|flag| (flag, true.into())));
    record_resource(
        &record.zone,
        &RecordKey::new(record.name.clone(), "CNAME", None),
        arguments,
    )
}

pub fn validation_value(record: &ValidationRecord) -> String {
    let (argument, value) = target(record);
    hcl::edit([(argument, &value)])
}

fn target(record: &ValidationRecord) -> (&'static str, Value) {
    let argument = record.provider.dialect().records.values_field;
    (argument, json!([format!("{}.", record.target)]))
}

fn record_resource(zone: &ZoneId, key: &RecordKey, values: Vec<(&str, Value)>) -> NewResource {
    let location = zone.record_arguments(&key.name).into_iter();
    let mut arguments = Vec::from_iter(location.map(|(name, text)| (name, Value::from(text))));
    arguments.push(("type", key.record_type.as_str().into()));
    arguments.extend(
        key.set_identifier
            .as_deref()
            .map(|set| ("set_identifier", set.into())),
    );
    arguments.extend(values);
    let body = hcl::body(&Vec::from_iter(
        arguments.iter().map(|(name, value)| (*name, value)),
    ));
    let resource_type = zone.provider().dialect().records.resource_type;
    let label = label(zone, key);
    NewResource {
        address: format!("{resource_type}.{label}"),
        hcl: hcl::block(&format!("resource \"{resource_type}\" \"{label}\""), &body),
    }
}

/// The resource's name. The digest distinguishes zones with the same name, and records that differ
/// only in characters that a resource name cannot contain.
fn label(zone: &ZoneId, key: &RecordKey) -> String {
    let name = key.name.as_str();
    let record_type = key.record_type.as_str();
    let set = key.set_identifier.as_deref().unwrap_or_default();
    let words = format!("{} {record_type} {set}", name.replace('*', "wildcard"));
    let words = words
        .split(|each: char| !each.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let label = Vec::from_iter(words).join("_").to_ascii_lowercase();
    let digest = digest(&[&zone.to_string(), name, record_type, set].map(str::as_bytes));
    let starts_with_letter = label.starts_with(|first: char| first.is_ascii_alphabetic());
    let start = if starts_with_letter { "" } else { "_" };
    format!("{start}{label}_{}", &digest[..4])
}
