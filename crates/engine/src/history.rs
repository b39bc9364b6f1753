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
    // A state's version decides which attribute holds the value of a record with an id.
    let fields = if provider.has_record_ids() {
        Fields::of_record_set
    } else {
        Fields::of_record
    };
    let terms = canonical(&fields(provider, &set.key, &set.data), &RuleSet::default());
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
    let mut fields = BTreeMap::from_iter(fields.into_values());
    // Otherwise turning the proxy off would show no new value.
    if provider.dialect().zones.proxy.is_some()
        && !version.concealed
        && ["A", "AAAA", "CNAME"].iter().any(|each| key.is(each))
    {
        fields.insert("proxied".into(), version.data.is_proxied().into());
    }
    fields
}
