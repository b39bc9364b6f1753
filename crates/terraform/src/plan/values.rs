//! Which attributes of a planned change are the user's doing, and which are the provider's.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zonedrift_model::plan::{ForeignValidation, ResourceBlock, UNKNOWN, Values};
use zonedrift_model::settings::MERGED_MAPS;
use zonedrift_model::{Declared, Records, digest};

use crate::attributes::Attributes;
use crate::formats::shown::marked;
use crate::json::Tree;
use crate::resources;

#[derive(Default)]
pub struct Change {
    pub actions: Vec<String>,
    pub before: Value,
    pub after: Value,
    pub after_unknown: Value,
    /// The masks of both sides.
    pub sensitive: [Value; 2],
}

/// Whichever supported type has one of these, no configuration can set it.
const COMPUTED: &[&str] = &[
    "arn",
    "certificate_id",
    "create_time",
    "creation_time",
    "creation_timestamp",
    "dns_resource_record",
    "domain_validation_options",
    "effective_labels",
    "expire_time",
    "id",
    "managed_zone_id",
    "name_servers",
    "not_after",
    "not_before",
    "owning_account",
    "primary_name_server",
    "renewal_eligibility",
    "renewal_summary",
    "san_dnsnames",
    "self_link",
    "status",
    "tags_all",
    "terraform_labels",
    "update_time",
    "validation_emails",
];

/// Computed in this type, and an argument in another.
const COMPUTED_IN: &[(&str, &str)] = &[
    ("aws_acm_certificate", "type"),
    ("aws_route53_record", "fqdn"),
    ("aws_route53_zone", "zone_id"),
    (
        "google_compute_managed_ssl_certificate",
        "subject_alternative_names",
    ),
];

/// Blocks and their computed members.
const COMPUTED_WITHIN: &[(&str, &[&str])] = &[
    (
        "managed",
        &["authorization_attempt_info", "provisioning_issue", "state"],
    ),
    ("vpc", &["vpc_region"]),
];

/// Only whether they change is kept.
const SECRET: [&str; 3] = ["private_key", "private_key_wo", "self_managed"];

pub fn is_read(resource_type: &str) -> bool {
    resources::decoder(resource_type).is_some() || resource_type == "aws_acm_certificate_validation"
}

/// A record at a DNS host that is not supported. Only [`foreign_validation`] looks at its values.
pub fn is_foreign_record(resource_type: &str) -> bool {
    resource_type.contains("record") && resources::unwatched::is_unwatched(resource_type)
}

/// For a foreign record that could be the CNAME with a leading underscore that ACM asks for.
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
    (name.starts_with('_') && change.after.to_string().contains("acm-validations."))
        .then(|| ForeignValidation::Domain(domain.to_ascii_lowercase()))
}

pub fn read(resource_type: &str, change: Change, block: Option<&ResourceBlock>) -> Option<Values> {
    let Change {
        mut before,
        mut after,
        mut after_unknown,
        sensitive,
        actions,
    } = change;
    let is_side = |side: &Value| side.is_object() || side.is_null();
    if !is_read(resource_type)
        || !is_side(&before)
        || !is_side(&after)
        || before.is_null() && after.is_null()
    {
        return None;
    }
    [&mut before, &mut after, &mut after_unknown]
        .into_iter()
        .for_each(drop_computed_members);
    let names = |side: &Value| {
        Vec::from_iter(
            side.as_object()
                .into_iter()
                .flat_map(|side| side.keys().cloned()),
        )
    };
    let mut unknown = BTreeSet::from_iter(marked(&after_unknown));
    let all: BTreeSet<String> = names(&before)
        .into_iter()
        .chain(names(&after))
        .chain(unknown.clone())
        .collect();
    let mut sensitive = if sensitive.contains(&Value::Bool(true)) {
        all.clone()
    } else {
        sensitive.iter().flat_map(marked).collect()
    };
    for name in SECRET {
        for value in [&mut before, &mut after]
            .into_iter()
            .filter_map(|side| side.get_mut(name))
        {
            if !value.is_null() && *value != json!([]) && value != "" {
                *value = digest(&[value.to_string().as_bytes()]).into();
            }
        }
        sensitive.insert(name.to_owned());
    }
    // As in a scan, the map that has the provider's defaults merged in is the one that counts.
    for (own, merged) in MERGED_MAPS {
        if before[merged].is_object() && after[merged].is_object() && !unknown.contains(merged) {
            (before[own], after[own]) = (before[merged].clone(), after[merged].clone());
            sensitive.extend(sensitive.contains(merged).then(|| own.to_owned()));
        }
    }
    // The provider puts the first name among the alternative ones, and drops its mark.
    if sensitive.contains("domain_name") {
        sensitive.insert("subject_alternative_names".into());
    }
    let is_nameless = unknown.contains("domain_name");
    unknown.retain(|name| {
        if is_nameless && name == "subject_alternative_names" {
            return true;
        }
        let chosen = left_to_provider(name, block, &before[name]).filter(|_| after.is_object());
        chosen.map(|value| after[name] = value).is_none()
    });

    // A replacement leaves the merged map unknown as a matter of course. An update does so only
    // when the provider's default tags or labels change.
    let is_retagged = |name: &String| {
        actions == ["update"]
            && MERGED_MAPS.iter().any(|(_, merged)| merged == name)
            && after_unknown[name] == true
    };
    let is_argument = |name: &String| {
        let is_computed =
            COMPUTED.contains(&name.as_str()) || COMPUTED_IN.contains(&(resource_type, name));
        !is_computed || is_retagged(name)
    };
    unknown.retain(is_argument);
    let differs = |name: &String| unknown.contains(name) || before[name] != after[name];
    let changing = all
        .into_iter()
        .filter(is_argument)
        .filter(differs)
        .collect();
    let partly_known = unknown
        .iter()
        .map(|name| {
            (
                name.clone(),
                with_placeholders(&after[name], &after_unknown[name]),
            )
        })
        .collect();
    let record_sets = record_sets(resource_type, [&before, &after]).filter(|_| unknown.is_empty());
    Some(Values {
        before,
        after,
        changing,
        unknown,
        partly_known,
        sensitive,
        record_sets,
    })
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

fn drop_computed_members(attributes: &mut Value) {
    for (name, members) in COMPUTED_WITHIN {
        let blocks = attributes
            .get_mut(name)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for block in blocks.filter_map(Value::as_object_mut) {
            block.retain(|member, _| !members.contains(&member.as_str()));
        }
    }
}

/// What an unknown argument will come to, if it is unknown only because the user has left it out.
fn left_to_provider(name: &str, block: Option<&ResourceBlock>, before: &Value) -> Option<Value> {
    if block.is_some_and(|block| block.arguments.contains(name)) {
        return None;
    }
    match name {
        "key_algorithm" if !before.is_null() => Some("RSA_2048".into()),
        "options" if before[0].is_object() => Some(default_options(before)),
        // When it was true, the apply renews the certificate.
        "pending_renewal" => Some(false.into()),
        // Most certificates set it, so it takes the block to show that this one does not.
        "subject_alternative_names" => block.map(|_| Value::Null),
        "allow_overwrite"
        | "cloud_logging_config"
        | "enable_accelerated_recovery"
        | "key_algorithm"
        | "options"
        | "project"
        | "validation_method"
        | "vpc_region" => Some(before.clone()),
        _ => None,
    }
}

/// Each version of the provider has its own set of them.
fn default_options(options: &Value) -> Value {
    let mut options = options.clone();
    for (name, default) in [
        ("certificate_transparency_logging_preference", "ENABLED"),
        ("export", "DISABLED"),
    ] {
        if let Some(value) = options[0]
            .get_mut(name)
            .filter(|value| value.as_str().is_some_and(|text| !text.is_empty()))
        {
            *value = default.into();
        }
    }
    options
}

/// `None` unless the records say all that the lists do.
fn record_sets(resource_type: &str, sides: [&Value; 2]) -> Option<[Records; 2]> {
    let decode =
        resources::decoder(resource_type).filter(|_| resource_type.ends_with("_exclusive"))?;
    let sets = |side: &Value| {
        let Ok(Declared::ExclusiveRecords { sets, .. }) =
            decode(Attributes::new(Tree::from(side).root()))
        else {
            return None;
        };
        let mut blocks = side["resource_record_set"].as_array().into_iter().flatten();
        let has_policy = blocks.any(|block| {
            block["traffic_policy_instance_id"]
                .as_str()
                .is_some_and(|id| !id.is_empty())
        });
        let (listed, records) = (sets.len(), Records::new(sets.into_vec()));
        let has_twins = records.iter().len() < listed;
        (!has_policy && !has_twins).then_some(records)
    };
    let before = if sides[0].is_null() {
        Records::default()
    } else {
        sets(sides[0])?
    };
    Some([before, sets(sides[1])?])
}
