//! Generates resource blocks for records that are not in Terraform yet.

use serde_json::{Map, Value};
use zonedrift_model::{Finding, ProviderVersion, RecordData, RecordKey, ValidationRecord};

use crate::compare::Fields;
use crate::hcl;
use crate::hcl::resources::NewResource;

const VALIDATION_TTL: i64 = 300;

/// The address and the blocks that adopt each live record of an `unmanaged` finding.
pub fn imported(finding: &Finding) -> Vec<(String, String)> {
    let Some((zone, _)) = finding.record() else {
        return Vec::new();
    };
    let import = |(key, fields): (RecordKey, Map<String, Value>)| {
        let new = NewResource::record(zone, &key, &fields, finding.provider_version, None)?;
        let hcl = new.imported(&zone.record_import_id(&key));
        Some((new.address, hcl))
    };
    finding
        .unmanaged_records()
        .into_iter()
        .filter_map(import)
        .collect()
}

/// The block that gives the resource of a `changed` finding the new id of its record.
pub fn import_of_new_id(finding: &Finding, new_id: &str) -> Option<String> {
    let (zone, key) = finding.record()?;
    let id = zone.record_import_id(&RecordKey {
        set_identifier: Some(new_id.into()),
        ..key
    });
    Some(hcl::import_block(finding.address.as_ref()?, &id))
}

pub fn validation_record(
    record: &ValidationRecord,
    version: ProviderVersion,
) -> Option<NewResource> {
    let (key, mut fields) = validation_fields(record, Some(VALIDATION_TTL));
    // The record may already exist with a wrong value.
    let overwrite_flag = record.provider.dialect().records.overwrite_flag;
    fields.extend(overwrite_flag.map(|flag| (flag.to_owned(), true.into())));
    NewResource::record(&record.zone, &key, &fields, version, None)
}

pub fn validation_value(record: &ValidationRecord) -> String {
    let (_, fields) = validation_fields(record, None);
    hcl::edit(fields.iter().map(|(name, value)| (name.as_str(), value)))
}

fn validation_fields(
    record: &ValidationRecord,
    ttl: Option<i64>,
) -> (RecordKey, Map<String, Value>) {
    let key = RecordKey::new(record.name.clone(), "CNAME", None);
    // A provider that has ids drops the final dot, and would then plan to add it again.
    let dot = if record.provider.has_record_ids() {
        ""
    } else {
        "."
    };
    let data = RecordData {
        ttl,
        values: [format!("{}{dot}", record.target).into()].into(),
        ..RecordData::default()
    };
    let fields = Fields::of_record(record.provider, &key, &data).into_values();
    (key, fields)
}
