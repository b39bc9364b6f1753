//! The ignore rules of zonedrift's own config.

use serde_json::{Value, json};
use zonedrift_engine::ignore::IgnoreRule;
use zonedrift_model::{FieldPath, IgnoredBy};

use crate::support::*;

const ALIAS: &str = "critical changed cdn.example.com A: alias";
const WWW: &str = "critical changed www.example.com A: records, ttl";
const STRAY: &str = "warning unmanaged stray.example.com A";
const TAGS: &str = "info changed example.com: tags";

fn rule(keys: Value, fields: &[&str]) -> IgnoreRule {
    let fields = fields.iter().map(|field| FieldPath::parse(field)).collect();
    IgnoreRule {
        matcher: matcher(keys),
        fields,
        reason: "a migration".into(),
        expires: None,
    }
}

fn scan(rules: &[IgnoreRule]) -> Outcome {
    let (zone, www) = (aws_zone(), aws_zone().host("www.example.com"));
    World::of(&[
        &zone,
        &www,
        &zone.alias("cdn.example.com", "A", "a.example.net", "Z9"),
    ])
    .create(&zone.with("tags", json!({"app.example/team": "web"})))
    .create(&www.with("ttl", 1).with("records", ["192.0.2.66"]))
    .create(&zone.alias("cdn.example.com", "A", "b.example.net", "Z9"))
    .create(&zone.host("stray.example.com"))
    .configure(|options| options.ignore = rules.to_vec().into())
    .scan()
}

#[test]
fn a_rule_without_fields_takes_whole_findings_which_are_still_listed() {
    let outcome = scan(&[rule(json!({"name": ["www.*", "stray.*"]}), &[])]);
    assert_eq!(outcome.lines(), [ALIAS, TAGS]);
    assert_eq!(outcome.ignored(), [WWW, STRAY]);
    for ignored in &outcome.0.ignored {
        assert_eq!(
            (ignored.ignored_by, &*ignored.reason),
            (IgnoredBy::Config, "a migration")
        );
    }
}

#[test]
fn a_rule_with_fields_takes_only_those_of_changed_findings() {
    let outcome = scan(&[rule(json!({}), &["records"])]);
    assert_eq!(
        outcome.lines(),
        [ALIAS, STRAY, "warning changed www.example.com A: ttl", TAGS]
    );
}

#[test]
fn a_field_can_be_spelt_in_several_ways() {
    for (field, hidden) in [
        ("alias", ALIAS),
        ("alias.name", ALIAS),
        ("alias[0].name", ALIAS),
        ("tags.app.example/team", TAGS),
        (r#"tags["app.example/team"]"#, TAGS),
        ("tags.app.*", TAGS),
    ] {
        let outcome = scan(&[rule(json!({}), &[field])]);
        assert_eq!(outcome.ignored(), [hidden], "{field}");
        assert_eq!(outcome.lines().len(), 3, "{field}");
    }
    assert_eq!(
        scan(&[rule(json!({}), &["alias.zone_id", "tags.app", "tt"])]).ignored(),
        NOTHING
    );
}

#[test]
fn several_rules_add_up_and_the_finding_is_counted_once() {
    let outcome = scan(&[rule(json!({}), &["records"]), rule(json!({}), &["ttl"])]);
    assert_eq!(outcome.lines(), [ALIAS, STRAY, TAGS]);
    assert_eq!(outcome.ignored(), [WWW]);
}

#[test]
fn a_rule_ends_at_its_expiry() {
    let left = |days| {
        scan(&[IgnoreRule {
            expires: in_days(days),
            ..rule(json!({}), &[])
        }])
        .lines()
        .len()
    };
    assert_eq!([left(1), left(0), left(-1)], [0, 4, 4]);
}
