//! Switching a rule off.

use serde_json::json;
use zonedrift_engine::rules::{self, Role, RuleError, RuleSet};
use zonedrift_model::Provider;

use crate::support::*;

/// Two spellings that only this rule reconciles, and the field that they are in.
fn example(rule: &str) -> (Resource, Resource, &'static str) {
    let zone = aws_zone();
    let values = |record_type, a: &[&str], b: &[&str]| {
        let record = |values| zone.record("x.example.com", record_type, values);
        (record(a), record(b), "records")
    };
    let alias = |prefix: &str, id| {
        let target = format!("{prefix}web-1.us-east-1.elb.amazonaws.com");
        zone.alias("x.example.com", "A", &target, id)
    };
    let attribute =
        |object: Resource, field, a, b| (object.with(field, a), object.with(field, b), field);
    let certificate = acm_certificate(&["example.org"]);
    let peer = |url| json!([{ "target_network": [{ "network_url": url }] }]);
    match rule {
        "trailing-dot" => values("CNAME", &["a.example.net"], &["a.example.net."]),
        "name-case" => values("CNAME", &["a.example.net"], &["A.example.net"]),
        "name-escape" => values("CNAME", &["*.example.net"], &[r"\052.example.net"]),
        "ip-spelling" => values("AAAA", &["::1"], &["0::1"]),
        "txt-chunks" => values("TXT", &["ab"], &[r#"a""b"#]),
        "txt-quoting" => values("TXT", &["a;"], &[r"a\;"]),
        "hex-case" => values("SSHFP", &["4 2 AB"], &["4 2 ab"]),
        "svc-params" => values("HTTPS", &["1 . alpn=h2 port=1"], &["1 . port=1 alpn=h2"]),
        "value-order" => values("AAAA", &["::1", "::2"], &["::2", "::1"]),
        "alias-dualstack" => (alias("", "Z9"), alias("dualstack.", "Z9"), "alias"),
        "alias-zone-id" => (
            alias("", "Z3DZXE0Q79N41H"),
            alias("", "Z35SXDOTRQ7X7K"),
            "alias",
        ),
        "self-link" => attribute(
            google_zone(),
            "peering_config",
            peer("projects/p/n"),
            peer("v1/projects/p/n"),
        ),
        "service-default" => {
            let check = json!({ "id": "h1", "type": "HTTPS" });
            let check = Resource::new("aws_route53_health_check", "www", check);
            attribute(check, "port", json!(null), json!(443))
        }
        "primary-name" => attribute(
            certificate,
            "subject_alternative_names",
            json!([]),
            json!(["example.org"]),
        ),
        "key-algorithm" => attribute(
            certificate,
            "key_algorithm",
            json!("RSA_2048"),
            json!("RSA-2048"),
        ),
        "reserved-tags" => attribute(certificate, "tags", json!({}), json!({ "aws:a": "b" })),
        _ => panic!("the rule {rule} needs an example"),
    }
}

fn switchable() -> impl Iterator<Item = &'static rules::Rule> {
    // The end-to-end tests of these providers switch their rules off.
    let others = [Provider::Cloudflare, Provider::Azure]
        .into_iter()
        .flat_map(|provider| provider.dialect().rules);
    let others = Vec::from_iter(others.map(|rule| rule.id));
    rules::all().filter(move |rule| rule.role != Role::Fixed && !others.contains(&rule.id))
}

#[test]
fn switching_a_rule_off_reports_what_it_forgave_and_nothing_else() {
    for rule in switchable() {
        let (expected, actual, field) = example(rule.id);
        let listed = if rule.role == Role::Listed {
            vec![rule.id]
        } else {
            vec![]
        };
        for off in switchable() {
            let compared = World::of(&[&aws_zone()])
                .without_rule(off.id)
                .compare(&expected, &actual);
            let wanted = if off.id == rule.id {
                differs(&[field])
            } else {
                equal(&listed)
            };
            assert_eq!(compared, wanted, "{} without {}", rule.id, off.id);
        }
    }
}

#[test]
fn owner_names_match_whichever_rules_are_off() {
    let zone = aws_zone();
    for rule in ["trailing-dot", "name-case", "name-escape"] {
        let world = World::of(&[&zone]).without_rule(rule);
        let compared = world.compare(
            &zone.host("*.Example.com"),
            &zone.host(r"\052.example.com."),
        );
        assert_eq!(compared, equal(&[]), "{rule}");
    }
}

#[test]
fn owners_conflict_over_a_spelling_once_its_rule_is_off() {
    let (one, two, _) = example("name-case");
    let world = World::of(&[&aws_zone(), &one]).declare_in("two", &two);
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(
        world.without_rule("name-case").findings(),
        ["warning conflict x.example.com CNAME"]
    );
}

#[test]
fn an_unknown_or_fixed_rule_cannot_be_switched_off() {
    let without = |id: &str| RuleSet::try_from(vec![id.to_owned()]);
    assert!(matches!(without("trailing_dot"), Err(RuleError::Unknown(id)) if id == "trailing_dot"));
    assert!(matches!(without("unset"), Err(RuleError::Fixed(id)) if id == "unset"));
}
