//! The equivalence rules for Azure.

use serde_json::{Map, Value};

use crate::rule::{Context, Phase, Role, Rule, Term};

pub const ALL: &[Rule] = &[
    Rule {
        id: "resource-id",
        role: Role::Listed,
        phase: Phase::Values,
        forgives: "The id of an Azure resource in any ASCII case.",
        reports: "The same name in another resource group or subscription.",
        why: "Azure ignores case in ids, and its APIs change it.",
        rewrite: resource_id,
    },
    Rule {
        id: "tag-key-case",
        role: Role::Silent,
        phase: Phase::Values,
        forgives: "The key of an Azure tag in any case, and a record's tag whose key has a space.",
        reports: "Case in a tag's value.",
        why: "Azure ignores case in keys, and drops such a tag from a record.",
        rewrite: tag_key_case,
    },
    Rule {
        id: "traffic-manager-ttl",
        role: Role::Silent,
        phase: Phase::Values,
        forgives: "Any TTL of an Azure alias to a Traffic Manager profile.",
        reports: "The TTL of any other alias.",
        why: "The profile sets the TTL.",
        rewrite: traffic_manager_ttl,
    },
];

fn resource_id(term: &mut Term, context: &Context<'_>) {
    match term {
        Term::Link(id) => id.make_ascii_lowercase(),
        Term::Text(group) if context.field == "resource_group_name" => group.make_ascii_lowercase(),
        _ => {}
    }
}

fn tag_key_case(term: &mut Term, context: &Context<'_>) {
    let Term::Tags(tags) = term else { return };
    tags.retain(|key, _| context.record_type.is_empty() || !key.contains(' '));
    *tags = std::mem::take(tags)
        .into_iter()
        .map(|(key, value)| (key.to_lowercase(), value))
        .collect();
    if tags.is_empty() {
        *term = Term::Unset;
    }
}

fn traffic_manager_ttl(term: &mut Term, context: &Context<'_>) {
    let aliases_a_profile = |side: &Map<String, Value>| {
        let target = side.get("target_resource_id").and_then(Value::as_str);
        target.is_some_and(|id| id.to_ascii_lowercase().contains("/trafficmanagerprofiles/"))
    };
    // Deleting the profile leaves an empty set, with the profile's TTL.
    let is_emptied = || {
        ["record", "records", "target_resource_id"]
            .iter()
            .all(|name| !context.actual.contains_key(*name))
    };
    if context.field == "ttl"
        && aliases_a_profile(context.expected)
        && (aliases_a_profile(context.actual) || is_emptied())
    {
        *term = Term::Unset;
    }
}
