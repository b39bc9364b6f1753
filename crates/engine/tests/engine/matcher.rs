//! The matcher that ignore rules, silences and routes share, against real findings.

use serde_json::{Value, json};
use zonedrift_model::{Finding, Matcher};

use crate::support::*;

fn missing_record() -> Finding {
    let record = aws_zone()
        .host("www.example.com")
        .named("www")
        .marked("index_key", "eu");
    let world =
        World::of(&[&aws_zone()]).declare_in("prod/web", &record.in_module("module.dns[0]"));
    let labels = [("team".into(), "web".into())].into();
    world
        .configure_state("prod/web", |state| state.labels = labels)
        .scan()
        .only()
        .clone()
}

#[track_caller]
fn assert_matches(finding: &Finding, key: &str, hits: &[&str], misses: &[&str]) {
    for value in hits.iter().chain(misses) {
        let is_hit = hits.contains(value);
        assert_eq!(
            matcher(json!({key: value})).matches(finding),
            is_hit,
            "{key} = {value}"
        );
    }
}

#[test]
fn each_key_has_its_hits_and_near_misses() {
    let finding = &missing_record();
    let whole = r#"module.dns[0].aws_route53_record.www["eu"]"#;
    let hits = [
        whole,
        "module.dns[0].aws_route53_record.www",
        "module.dns",
        "*.www",
    ];
    let misses = [
        "module.dn",
        "module.dns[1]",
        "aws_route53_record.www",
        "*.ww",
    ];
    assert_matches(finding, "address", &hits, &misses);
    let hits = ["WWW.example.com.", "*.example.com", "ww?.*"];
    assert_matches(finding, "name", &hits, &["example.com", "www", "w?.*"]);
    assert_matches(
        finding,
        "type",
        &["a", "aws_route53_record", "aws_*"],
        &["AAAA", "module"],
    );
    assert_matches(
        finding,
        "zone",
        &["Z1", "Example.com."],
        &["z1", "www.example.com"],
    );
    assert_matches(finding, "state", &["prod/web", "prod/*"], &["prod", "main"]);
    assert_matches(finding, "kind", &["missing"], &["changed"]);
    assert_matches(finding, "severity", &["critical"], &["warning"]);
    assert_matches(finding, "id", &[finding.id.as_str()], &["*"]);
}

#[test]
fn every_key_must_match_and_any_value_of_a_list() {
    let finding = missing_record();
    for (keys, is_hit) in [
        (json!({}), true),
        (
            json!({"kind": ["changed", "missing"], "labels": {"team": ["db", "w*"]}}),
            true,
        ),
        (json!({"kind": "missing", "zone": "Z2"}), false),
        (json!({"labels": {"team": "web", "tier": "*"}}), false),
    ] {
        assert_eq!(matcher(keys.clone()).matches(&finding), is_hit, "{keys}");
    }
}

#[test]
fn a_finding_without_an_owner_has_no_address_or_state_but_its_zones_labels() {
    let world = World::of(&[&aws_zone()]).create(&aws_zone().host("stray.example.com"));
    let labels = [("team".into(), "web".into())].into();
    let outcome = world
        .configure_state("main", |state| state.labels = labels)
        .scan();
    assert_matches(outcome.only(), "address", &[], &["*"]);
    assert_matches(outcome.only(), "state", &[], &["*"]);
    assert!(matcher(json!({"labels": {"team": "web"}})).matches(outcome.only()));
}

#[test]
fn a_certificate_is_found_by_the_domain_at_fault() {
    let outcome = World::of(&[
        &aws_zone(),
        &acm_certificate(&["example.org", "a.example.com"]),
    ])
    .scan();
    assert_matches(
        outcome.only(),
        "name",
        &["a.example.com"],
        &["b.example.com"],
    );
}

#[test]
fn what_would_match_more_than_was_meant_is_refused() {
    let error = |keys: Value| {
        serde_json::from_value::<Matcher>(keys)
            .expect_err("invalid")
            .to_string()
    };
    assert!(error(json!({"name": []})).contains("the list is empty"));
    assert!(error(json!({"nmae": "a"})).contains("unknown field `nmae`"));
    assert!(error(json!({"kind": "gone"})).contains("`gone`"));
}

#[test]
fn a_matcher_survives_being_stored() {
    let stored = matcher(json!({"type": "A", "labels": {"team": ["a", "b"]}}));
    assert_eq!(matcher(json!(stored)), stored);
}
