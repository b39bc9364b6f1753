//! What the history of records needs from the rules.

use std::collections::BTreeMap;

use serde_json::Value;
use zonedrift_model::history::RecordVersion;
use zonedrift_model::{Provider, RecordKey, RecordSet, digest};

use crate::compare::{Fields, canonical};
use crate::redact::REDACTED;
use crate::rules::RuleSet;

/// A digest that is equal for two spellings of the same values.
pub fn fingerprint(provider: Provider, set: &RecordSet) -> String {
    let terms = canonical(
        &Fields::of_record(provider, &set.key, &set.data),
        &RuleSet::default(),
    );
    digest(&[format!("{terms:?}").as_bytes()])
}

/// The Terraform attributes of a version of a record set.
pub fn fields(
    provider: Provider,
    key: &RecordKey,
    version: &RecordVersion,
) -> BTreeMap<String, Value> {
    let mut fields = Fields::of_record(provider, key, &version.data);
    if version.concealed {
        fields.set(provider.dialect().records.values_field, &REDACTED);
    }
    fields.into_values().into_iter().collect()
}
