//! Separates the arguments that a planned change sets from the attributes that the provider
//! computes.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::{ForeignValidation, ResourceBlock, SupportedType, UNKNOWN, Values};
use zonedrift_model::{Declared, Records, digest};

use crate::attributes::Attributes;
use crate::formats::show_json::marked;
use crate::json::Tree;
use crate::resources::{self, DefaultValue, ProviderResources, ResourceType};

#[derive(Clone, Default)]
pub struct Change {
    pub actions: Vec<String>,
    pub before: Value,
    pub after: Value,
    pub after_unknown: Value,
    /// The `before_sensitive` and `after_sensitive` masks.
    pub sensitive: [Value; 2],
}

pub fn supported(resource_type: &str) -> Option<SupportedType> {
    resources::find(resource_type).map(|(provider, found)| found.summary(provider.provider))
}

/// Whether this is a record type of an unsupported DNS provider. Only [`foreign_validation`] reads
/// its values.
pub fn is_foreign_record(resource_type: &str) -> bool {
    resource_type.contains("record") && resources::is_unwatched(resource_type)
}

/// Detects a record at an unsupported DNS provider that could be a certificate's validation CNAME.
pub fn foreign_validation(resource_type: &str, change: &Change) -> Option<ForeignValidation> {
    let after = change
        .after
        .as_object()
        .filter(|_| is_foreign_record(resource_type))?;
    let text = |name| after.get(name).and_then(Value::as_str);
    if text("type").is_some_and(|record_type| !record_type.eq_ignore_ascii_case("CNAME")) {
        return None;
    }
    let Some(name) = text("name") else {
        return Some(ForeignValidation::AnyDomain);
    };
    let domain = name
        .split_once('.')
        .map_or("", |(_, rest)| rest.trim_end_matches('.'));
    // Each provider has its own attribute for the target.
    let attributes = change.after.to_string();
    let validates =
        RecordValidation::all().any(|(_, each)| attributes.contains(each.target_marker));
    (name.starts_with('_') && validates)
        .then(|| ForeignValidation::Domain(domain.to_ascii_lowercase()))
}

/// `None` for a type that is not supported, or a change that has no values.
pub fn read(
    resource_type: &str,
    mut change: Change,
    block: Option<&ResourceBlock>,
) -> Option<Values> {
    let (provider, resource_type) = resources::find(resource_type)?;
    let is_side = |side: &Value| side.is_object() || side.is_null();
    if !is_side(&change.before)
        || !is_side(&change.after)
        || change.before.is_null() && change.after.is_null()
    {
        return None;
    }
    for side in [
        &mut change.before,
        &mut change.after,
        &mut change.after_unknown,
    ] {
        drop_computed_fields(resource_type, side);
    }
    let mut unknown = BTreeSet::from_iter(marked(&change.after_unknown));
    let known = [&change.before, &change.after]
        .into_iter()
        .filter_map(Value::as_object);
    let all: BTreeSet<String> = known
        .flat_map(|side| side.keys())
        .chain(&unknown)
        .cloned()
        .collect();

    let mut sensitive = sensitive_attributes(resource_type, &change, &all);
    hash_secrets(resource_type, &mut change);
    // As in a scan, compare the tag map that includes the provider's default tags.
    let tags = &provider.provider.dialect().attributes.tags;
    let own = tags.field;
    let merged = tags.merged_field;
    if own != merged
        && change.before[merged].is_object()
        && change.after[merged].is_object()
        && !unknown.contains(merged)
    {
        for side in [&mut change.before, &mut change.after] {
            side[own] = side[merged].clone();
        }
        sensitive.extend(sensitive.contains(merged).then(|| own.to_owned()));
    }
    fill_in_defaults(resource_type, block, &mut change, &mut unknown);

    let Change {
        actions,
        before,
        after,
        after_unknown,
        ..
    } = change;
    // A replacement always leaves the merged map unknown. An update does so only when the
    // provider's default tags or labels change.
    let is_retagged =
        |name: &str| actions == ["update"] && name == merged && after_unknown[name] == true;
    let is_argument = |name: &String| {
        let name = name.as_str();
        let is_computed =
            provider.computed.contains(&name) || resource_type.computed.contains(&name);
        !is_computed || is_retagged(name)
    };
    unknown.retain(is_argument);
    let differs = |name: &String| unknown.contains(name) || before[name] != after[name];
    let partly_known = |name: &String| {
        (
            name.clone(),
            with_placeholders(&after[name], &after_unknown[name]),
        )
    };
    Some(Values {
        changing: all
            .into_iter()
            .filter(is_argument)
            .filter(differs)
            .collect(),
        partly_known: unknown.iter().map(partly_known).collect(),
        record_sets: record_sets(provider, resource_type, [&before, &after])
            .filter(|_| unknown.is_empty()),
        dns_before: (resource_type.dns_facts)(&before),
        dns_after: (resource_type.dns_facts)(&after),
        before,
        after,
        unknown,
        sensitive,
    })
}

fn sensitive_attributes(
    resource_type: &ResourceType,
    change: &Change,
    all: &BTreeSet<String>,
) -> BTreeSet<String> {
    let mut sensitive = if change.sensitive.contains(&Value::Bool(true)) {
        all.clone()
    } else {
        change.sensitive.iter().flat_map(marked).collect()
    };
    sensitive.extend(resource_type.secret.iter().map(|&name| name.to_owned()));
    // The provider drops the sensitive mark from a value that it copies.
    for &(argument, list) in resource_type.copied_into {
        if sensitive.contains(argument) {
            sensitive.insert(list.to_owned());
        }
    }
    sensitive
}

fn hash_secrets(resource_type: &ResourceType, change: &mut Change) {
    for side in [&mut change.before, &mut change.after] {
        for name in resource_type.secret {
            let is_set =
                |value: &&mut Value| !value.is_null() && **value != json!([]) && **value != "";
            if let Some(value) = side.get_mut(name).filter(is_set) {
                *value = digest(&[value.to_string().as_bytes()]).into();
            }
        }
    }
}

/// Fills in the default of each argument that is unknown only because the configuration omits it.
fn fill_in_defaults(
    resource_type: &ResourceType,
    block: Option<&ResourceBlock>,
    change: &mut Change,
    unknown: &mut BTreeSet<String>,
) {
    if !change.after.is_object() {
        return;
    }
    for (name, default) in resource_type.defaulted {
        let is_set = block.is_some_and(|block| block.arguments.contains(*name));
        let mut copies = resource_type.copied_into.iter();
        let holds_unknown =
            copies.any(|(argument, list)| list == name && unknown.contains(*argument));
        if !unknown.contains(*name) || is_set || holds_unknown {
            continue;
        }
        change.after[name] = match default {
            DefaultValue::Unchanged => change.before[name].clone(),
            DefaultValue::Derived if block.is_some() => change.before[name].clone(),
            DefaultValue::Reset(reset) => reset(&change.before[name]),
            DefaultValue::Unset if block.is_some() => Value::Null,
            DefaultValue::Derived | DefaultValue::Unset => continue,
        };
        unknown.remove(*name);
    }
}

/// `value` with a placeholder wherever `mask` says that it is not known.
fn with_placeholders(value: &Value, mask: &Value) -> Value {
    match (value, mask) {
        (_, Value::Bool(true)) => UNKNOWN.into(),
        (Value::Array(items), _) => {
            let items = items.iter().enumerate();
            items
                .map(|(index, item)| with_placeholders(item, &mask[index]))
                .collect()
        }
        (Value::Object(known), Value::Object(masks)) => {
            let names = known.keys().chain(masks.keys());
            names
                .map(|name| (name.clone(), with_placeholders(&value[name], &mask[name])))
                .collect()
        }
        _ => value.clone(),
    }
}

fn drop_computed_fields(resource_type: &ResourceType, attributes: &mut Value) {
    for (name, fields) in resource_type.computed_within {
        let blocks = attributes
            .get_mut(name)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for block in blocks.filter_map(Value::as_object_mut) {
            block.retain(|field, _| !fields.contains(&field.as_str()));
        }
    }
}

/// The record sets before and after. `None` if converting the lists to records would lose
/// information.
fn record_sets(
    provider: &ProviderResources,
    resource_type: &ResourceType,
    sides: [&Value; 2],
) -> Option<[Records; 2]> {
    let list = provider
        .provider
        .dialect()
        .records
        .exclusive_list
        .as_ref()?;
    let decode = resource_type
        .decode
        .filter(|_| resource_type.name == list.resource_type)?;
    let sets = |side: &Value| {
        let Ok(Declared::ExclusiveRecords { sets, .. }) =
            decode(Attributes::new(Tree::from(side).root()))
        else {
            return None;
        };
        let mut blocks = side[list.field].as_array().into_iter().flatten();
        let has_policy = blocks.any(|block| {
            block["traffic_policy_instance_id"]
                .as_str()
                .is_some_and(|id| !id.is_empty())
        });
        let listed = sets.len();
        let records = Records::new(sets.into_vec());
        let has_duplicates = records.iter().len() < listed;
        (!has_policy && !has_duplicates).then_some(records)
    };
    let before = if sides[0].is_null() {
        Records::default()
    } else {
        sets(sides[0])?
    };
    Some([before, sets(sides[1])?])
}
