//! Versions 1 to 3, and their flat attributes.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::{Map, Value, json};
use zonedrift_model::{Declared, DeclaredObject};

use crate::support::*;

#[test]
fn addresses_are_spelled_as_after_an_upgrade() {
    let it = primary(flat_record());
    let modules = json!([
        { "path": ["root"], "resources": {
            "aws_route53_record.www": it, "data.aws_route53_zone.main": primary(json!({})),
        }},
        { "path": ["root", "a", "b"], "resources": {
            "aws_route53_record.www.0": it, "aws_route53_record.www.10": it,
        }},
    ]);
    for version in 1..=3 {
        assert_eq!(
            addresses(&read(json!({ "version": version, "modules": modules }))),
            [
                "aws_route53_record.www",
                "module.a.module.b.aws_route53_record.www[0]",
                "module.a.module.b.aws_route53_record.www[10]",
            ]
        );
    }
}

#[test]
fn a_module_may_be_named_after_its_resources() {
    let state = |attributes| {
        let resources = json!({ "aws_route53_record.www": primary(attributes) });
        format!(
            r#"{{"modules": [{{"resources": {resources}, "path": ["root", "a"]}}], "version": 3}}"#
        )
    };
    assert_eq!(
        addresses(&read(state(flat_record()))),
        ["module.a.aws_route53_record.www"]
    );
    let message = error(state(json!({}))).to_string();
    assert!(
        message.starts_with("module.a.aws_route53_record.www: attribute"),
        "{message}"
    );
}

#[test]
fn only_the_current_object_counts() {
    let current = json!({ "id": "ID1", "attributes": flat_record() });
    let old = json!({ "id": "ID0", "attributes": merged(flat_record(), json!({ "ttl": "1" })) });
    for (resource, counts) in [
        (json!({ "primary": current, "deposed": [old] }), true),
        (json!({ "primary": current, "tainted": [old] }), true),
        (
            json!({ "primary": merged(current.clone(), json!({ "tainted": true })) }),
            true,
        ),
        (json!({ "primary": null, "tainted": [current] }), true),
        (json!({ "primary": null, "deposed": [old] }), false),
        (json!({ "primary": { "id": "", "attributes": {} } }), false),
    ] {
        let state = read(v3(json!({ "aws_route53_record.www": resource })));
        let found: Vec<_> = state
            .resources
            .into_iter()
            .map(|found| found.declared)
            .collect();
        let expected = Vec::from_iter(counts.then(|| declared("aws_route53_record", record())));
        assert_eq!(found, expected, "{resource}");
    }
}

#[test]
fn an_account_comes_from_the_same_provider_configuration() {
    let made_by =
        |provider, attributes| merged(primary(attributes), json!({ "provider": provider }));
    let state = read(v3(json!({
        "aws_iam_role.a": made_by("provider.aws", json!({ "arn": "arn:aws:iam::111111111111:role/a" })),
        "aws_iam_role.b": made_by("provider.aws.dns", json!({ "arn": "arn:aws:iam::222222222222:role/b" })),
        "aws_route53_record.www": made_by("provider.aws.dns", flat_record()),
    })));
    assert_eq!(*state.resources[0].metadata.accounts, ["222222222222"]);
    assert!(!state.resources[0].metadata.accounts_guessed);
}

#[test]
fn version_4_may_still_hold_flat_attributes() {
    let state = read(v4(
        "aws_route53_record",
        json!({ "attributes_flat": flat_record() }),
    ));
    assert_eq!(
        state.resources[0].declared,
        declared("aws_route53_record", record())
    );
}

/// The object without its list of unrecorded attributes, which only a flatmap has.
fn values(declared: Declared) -> DeclaredObject {
    let Declared::Object(object) = declared else {
        panic!("not an object")
    };
    let tags = Some(object.tags.clone().unwrap_or_default());
    DeclaredObject {
        tags,
        unrecorded: Vec::new(),
        ..*object
    }
}

#[test]
fn collections_are_told_apart_without_a_schema() {
    for (why, flat, nested) in [
        (
            "a map counted with #, whose key looks like a hash",
            json!({ "tags.#": "1", "tags.2024": "x" }),
            json!({ "tags": { "2024": "x" } }),
        ),
        (
            "a map with no count",
            json!({ "tags.a.b": "x" }),
            json!({ "tags": { "a.b": "x" } }),
        ),
        (
            "an emptied set",
            json!({ "vpc.#": "0", "vpc.7.vpc_id": "stale" }),
            json!({}),
        ),
        (
            "a hash taken too early",
            json!({ "vpc.#": "1", "vpc.~7.vpc_id": "vpc-1" }),
            json!({ "vpc": [{ "vpc_id": "vpc-1" }] }),
        ),
        (
            "endless steps",
            json!({ format!("x{}", ".0.x".repeat(50_000)): "" }),
            json!({}),
        ),
    ] {
        let zone = |more| merged(json!({ "zone_id": "Z1", "name": "example.com" }), more);
        let expected = declared("aws_route53_zone", zone(nested));
        let found = declared_flat("aws_route53_zone", zone(flat));
        assert_eq!(values(found), values(expected), "{why}");
    }
}

/// As Terraform 0.11 did, with `stride` standing in for a set's hashes.
fn flatten(block: &Value, prefix: &str, stride: usize, flat: &mut Map<String, Value>) {
    for (name, value) in block.as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        match value {
            Value::Array(items) => {
                flat.insert(format!("{path}.#"), items.len().to_string().into());
                for (index, item) in items.iter().enumerate() {
                    let path = format!("{path}.{}", index * stride);
                    match item {
                        Value::Object(_) => flatten(item, &format!("{path}."), stride, flat),
                        _ => {
                            flat.insert(path, item.clone());
                        }
                    }
                }
            }
            Value::Object(map) => {
                flat.insert(format!("{path}.%"), map.len().to_string().into());
                flat.extend(
                    map.iter()
                        .map(|(key, text)| (format!("{path}.{key}"), text.clone())),
                );
            }
            _ => {
                flat.insert(path, value.clone());
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn flat_attributes_read_as_the_nested_ones_do(
        labels in btree_map("[a-b0-1./]{1,6}", ".{0,4}", 0..5),
        networks in vec("[a-z.]{0,5}", 0..13),
        stride in prop_oneof![Just(1_usize), 2..300_000_000_usize],
    ) {
        let networks: Vec<_> = networks.iter().map(|url| json!({ "network_url": url })).collect();
        let zone = json!({
            "project": "p", "name": "main", "dns_name": "example.com.", "effective_labels": labels,
            "name_servers": ["a.example.net.", "b.example.net."],
            "private_visibility_config": [{ "networks": networks }],
        });
        let mut flat = Map::new();
        flatten(&zone, "", stride, &mut flat);
        let expected = declared("google_dns_managed_zone", zone);
        let found = declared_flat("google_dns_managed_zone", flat.into());
        prop_assert_eq!(values(found), values(expected));
    }
}
