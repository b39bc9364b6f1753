//! Which instances count, and the address of each.

use serde_json::{Value, json};

use crate::support::*;

fn addresses_of(resources: &[Value]) -> Vec<String> {
    addresses(&read(state_of(resources)))
        .into_iter()
        .map(String::from)
        .collect()
}

#[test]
fn count_and_for_each_keys_are_spelled_as_in_hcl() {
    for (key, suffix) in [
        (json!(null), ""),
        (json!(0), "[0]"),
        (json!(12), "[12]"),
        (json!("0"), r#"["0"]"#),
        (json!(""), r#"[""]"#),
        (json!("*.é.example.com"), r#"["*.é.example.com"]"#),
        (json!(r#"a"b\c"#), r#"["a\"b\\c"]"#),
        (json!("a\nb\u{1b}"), r#"["a\nb\u001b"]"#),
        (json!("${a}%{b}"), r#"["$${a}%%{b}"]"#),
    ] {
        let resource = records(&[with(record(), "index_key", key)]);
        assert_eq!(
            addresses_of(&[resource]),
            [format!("aws_route53_record.www{suffix}")]
        );
    }
}

#[test]
fn a_module_path_stands_in_front_with_its_own_keys() {
    for module in [
        "module.dns",
        "module.dns[0]",
        r#"module.env["a.b"].module.dns"#,
    ] {
        let resource = with(records(&[with(record(), "index_key", 1)]), "module", module);
        assert_eq!(
            addresses_of(&[resource]),
            [format!("{module}.aws_route53_record.www[1]")]
        );
    }
}

#[test]
fn a_deposed_object_is_skipped_in_favour_of_its_replacement() {
    let mut old = with(record(), "deposed", "00000001");
    old["attributes"]["ttl"] = json!("not even valid");
    let state = read(state_of(&[records(&[old, record()])]));
    assert_eq!(addresses(&state), ["aws_route53_record.www"]);
    assert_eq!(set(&state, "aws_route53_record.www").data.ttl, Some(300));
}

#[test]
fn a_tainted_instance_counts() {
    let tainted = with(record(), "status", "tainted");
    assert_eq!(
        addresses_of(&[records(&[tainted])]),
        ["aws_route53_record.www"]
    );
}

#[test]
fn data_sources_other_types_and_resources_without_instances_are_skipped() {
    let resources = [
        with(records(&[record()]), "mode", "data"),
        managed("aws_acm_certificate_validation", "site", &[record()]),
        managed(
            "random_pet",
            "odd",
            &[json!({ "attributes": [1, { "ttl": {} }] })],
        ),
        records(&[]),
        with(records(&[]), "instances", Value::Null),
        managed("aws_route53_record", "kept", &[record()]),
    ];
    assert_eq!(addresses_of(&resources), ["aws_route53_record.kept"]);
}

#[test]
fn a_state_without_resources_is_readable_and_keeps_its_lineage() {
    let state = read(state_of(&[]));
    assert_eq!((state.lineage.as_str(), state.resources.len()), ("test", 0));
}

#[test]
fn a_sensitive_path_marks_its_top_level_attribute() {
    let path = json!([
        { "type": "get_attr", "value": "records" },
        { "type": "index", "value": { "value": 0, "type": "number" } },
    ]);
    let state = read(state_of(&[records(&[with(
        record(),
        "sensitive_attributes",
        [path],
    )])]));
    assert_eq!(*state.resources[0].metadata.sensitive, ["records"]);
}
