//! Generates resource blocks for records that are not in Terraform yet.

use serde_json::{Value, json};
use zonedrift_model::{Finding, RecordKey, ValidationRecord};

use super::arguments;
use crate::hcl;
use crate::hcl::resources::NewResource;

const VALIDATION_TTL: u32 = 300;

/// The address and the blocks that adopt the live record of an `unmanaged` finding.
pub fn imported(finding: &Finding) -> Option<(String, String)> {
    let (zone, key) = finding.record()?;
    let new = NewResource::record(zone, &key, arguments::actual_arguments(finding), None);
    let hcl = new.imported(&zone.record_import_id(&key));
    Some((new.address, hcl))
}

pub fn validation_record(record: &ValidationRecord) -> NewResource {
    let mut arguments = vec![("ttl", VALIDATION_TTL.into()), target(record)];
    // The record may already exist with a wrong value.
    let overwrite_flag = record.provider.dialect().records.overwrite_flag;
    arguments.extend(overwrite_flag.map(|flag| (flag, true.into())));
    NewResource::record(
        &record.zone,
        &RecordKey::new(record.name.clone(), "CNAME", None),
        arguments,
        None,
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
