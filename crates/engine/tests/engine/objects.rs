//! `changed` and `missing` for zones, health checks, certificates and authorizations.

use serde_json::{Value, json};
use zonedrift_model::Severity::{self, Critical, Info, Warning};

use crate::support::*;

const NETWORK: &str = "projects/prod/global/networks/main";

fn compare(expected: &Resource, actual: &Resource) -> Compared {
    World::default().compare(expected, actual)
}

/// Each row sets one attribute of the live object, which must give one change in that field.
#[track_caller]
fn each_is_a_change(declared: &Resource, rows: &[(&str, Value, Severity)]) {
    assert_eq!(compare(declared, declared), equal(&[]));
    for (field, value, severity) in rows {
        let outcome = World::of(&[declared])
            .create(&declared.with(field, value.clone()))
            .scan();
        assert_eq!(outcome.compared(), differs(&[field]), "{value}");
        assert_eq!(outcome.only().severity, *severity, "{field}");
    }
}

fn logging(preference: &str) -> Value {
    json!([{ "certificate_transparency_logging_preference": preference }])
}

fn visible_to(networks: &[&str]) -> Value {
    let networks: Value = networks
        .iter()
        .map(|url| json!({ "network_url": url }))
        .collect();
    json!([{ "networks": networks }])
}

fn health_check() -> Resource {
    let attributes = json!({
        "id": "h-1", "type": "HTTPS", "fqdn": "example.com", "port": 443, "failure_threshold": 3,
        "regions": ["us-east-1", "eu-west-1"],
    });
    Resource::new("aws_route53_health_check", "web", attributes)
}

#[test]
fn a_route_53_zone_is_compared_in_its_comment_and_tags() {
    let rows = [
        ("comment", json!("edited"), Info),
        ("tags", json!({ "team": "web" }), Info),
    ];
    each_is_a_change(&aws_zone(), &rows);
}

#[test]
fn a_cloud_dns_zone_is_compared_in_each_of_its_settings() {
    let forwarding = json!([{ "target_name_servers": [{ "ipv4_address": "10.0.0.2" }] }]);
    let rows = [
        ("description", json!("edited"), Info),
        ("labels", json!({ "team": "web" }), Info),
        (
            "cloud_logging_config",
            json!([{ "enable_logging": true }]),
            Warning,
        ),
        ("dnssec_config", json!([{ "state": "on" }]), Critical),
        ("visibility", json!("private"), Critical),
        (
            "private_visibility_config",
            visible_to(&[NETWORK]),
            Critical,
        ),
        (
            "private_visibility_config",
            json!([{ "gke_clusters": [{ "gke_cluster_name": "a" }] }]),
            Critical,
        ),
        ("forwarding_config", forwarding, Critical),
        (
            "peering_config",
            json!([{ "target_network": [{ "network_url": NETWORK }] }]),
            Critical,
        ),
    ];
    each_is_a_change(&google_zone(), &rows);
    assert_eq!(
        compare(&google_zone(), &cloud_dns_zone("main", "example.org")),
        differs(&["dns_name"])
    );
}

#[test]
fn an_acm_certificate_is_compared_in_its_names_key_options_and_tags() {
    let certificate = acm_certificate(&["example.com", "www.example.com"])
        .with("key_algorithm", "RSA_2048")
        .with("options", logging("ENABLED"));
    let rows = [
        ("domain_name", json!("www.example.com"), Critical),
        (
            "subject_alternative_names",
            json!(["example.com"]),
            Critical,
        ),
        (
            "subject_alternative_names",
            json!(["example.com", "*.example.com"]),
            Critical,
        ),
        ("key_algorithm", json!("RSA-4096"), Critical),
        ("key_algorithm", json!("EC_prime256v1"), Critical),
        ("options", logging("DISABLED"), Warning),
        ("tags", json!({ "team": "web" }), Info),
    ];
    each_is_a_change(&certificate, &rows);
}

#[test]
fn google_certificates_and_authorizations_are_compared_in_their_settings() {
    let described = ("description", json!("edited"), Info);
    let labelled = ("labels", json!({ "team": "web" }), Info);
    let domains = (
        "managed",
        json!([{ "domains": ["example.com", "example.org"] }]),
        Critical,
    );
    each_is_a_change(
        &compute_certificate(&["example.com"]),
        &[described.clone(), domains.clone()],
    );

    let scope = ("scope", json!("EDGE_CACHE"), Critical);
    let rows = [described.clone(), labelled.clone(), domains, scope];
    each_is_a_change(&manager_certificate(&["example.com"], &[]), &rows);

    let domain = ("domain", json!("example.org"), Critical);
    each_is_a_change(
        &dns_authorization("example.com"),
        &[described, labelled, domain],
    );
}

#[test]
fn a_health_check_is_compared_in_its_settings() {
    let rows = [
        ("fqdn", json!("example.org"), Critical),
        ("port", json!(8443), Critical),
        ("disabled", json!(true), Critical),
        ("invert_healthcheck", json!(true), Critical),
        ("regions", json!(["us-east-1"]), Critical),
        ("tags", json!({ "team": "web" }), Info),
    ];
    each_is_a_change(&health_check(), &rows);
    let reordered = health_check().with("regions", ["eu-west-1", "us-east-1"]);
    assert_eq!(compare(&health_check(), &reordered), equal(&[]));
}

#[test]
fn an_object_that_its_service_does_not_find_is_missing() {
    for (object, title) in [
        (health_check(), "aws_route53_health_check.web"),
        (acm_certificate(&["example.com"]), "example.com"),
        (compute_certificate(&["example.com"]), "example.com"),
        (manager_certificate(&["example.com"], &[]), "example.com"),
        (dns_authorization("example.com"), "example.com"),
    ] {
        let findings = World::default().declare(&object).findings();
        assert_eq!(
            findings,
            [format!("critical missing {title}")],
            "{object:?}"
        );
    }
}

#[test]
fn certificate_domains_are_a_set_of_host_names() {
    for certificate in [acm_certificate, compute_certificate] {
        let declared = certificate(&["example.com", "a.example.com", "b.example.com"]);
        for (domains, rules) in [
            (["example.com", "b.example.com", "a.example.com"], &[][..]),
            (
                ["example.com.", "a.example.com.", "b.example.com"],
                &["trailing-dot"],
            ),
            (
                ["Example.com", "B.example.com", "a.example.com"],
                &["name-case"],
            ),
        ] {
            assert_eq!(
                compare(&certificate(&domains), &declared),
                equal(rules),
                "{domains:?}"
            );
        }
    }
    let wildcard = |domain| acm_certificate(&["example.com", domain]);
    let compared = compare(&wildcard(r"\052.example.com"), &wildcard("*.example.com"));
    assert_eq!(compared, equal(&["name-escape"]));
}

#[test]
fn acm_adds_the_primary_name_to_the_alternative_ones() {
    for (live, declared) in [
        (&["example.com"][..], &[][..]),
        (&["example.com", "www.example.com"], &["www.example.com"]),
    ] {
        let live = acm_certificate(live);
        assert_eq!(
            compare(&live.with("subject_alternative_names", declared), &live),
            equal(&[])
        );
    }
}

#[test]
fn a_key_algorithm_may_have_a_hyphen_or_an_underscore() {
    let with_key = |key| acm_certificate(&["example.com"]).with("key_algorithm", key);
    assert_eq!(
        compare(&with_key("RSA_2048"), &with_key("RSA-2048")),
        equal(&[])
    );
}

#[test]
fn a_key_algorithm_and_options_that_the_state_lacks_are_skipped() {
    let declared = acm_certificate(&["example.com"]);
    let live = declared
        .with("key_algorithm", "RSA-2048")
        .with("options", logging("DISABLED"));
    assert_eq!(compare(&declared, &live), equal(&[]));
}

#[test]
fn the_merged_tags_and_labels_are_the_ones_declared() {
    let (own, merged) = (
        json!({ "team": "web" }),
        json!({ "team": "web", "env": "prod" }),
    );
    for (object, field, merged_field) in [
        (aws_zone(), "tags", "tags_all"),
        (acm_certificate(&["example.com"]), "tags", "tags_all"),
        (google_zone(), "labels", "effective_labels"),
    ] {
        let with_own = object.with(field, own.clone());
        let with_both = with_own.with(merged_field, merged.clone());
        assert_eq!(
            compare(&with_both, &object.with(field, merged.clone())),
            equal(&[])
        );
        assert_eq!(compare(&with_both, &with_own), differs(&[field]));
        assert_eq!(
            compare(&with_own.with(merged_field, Value::Null), &with_own),
            equal(&[])
        );
    }
}

#[test]
fn only_a_clouds_own_reserved_tags_are_dropped() {
    for (zone, field, reserved, others) in [
        (
            aws_zone(),
            "tags",
            "aws:cloudformation:stack",
            ["AWS:stack", "aws-stack", "goog-a"],
        ),
        (
            google_zone(),
            "labels",
            "goog-terraform-provisioned",
            ["Goog-a", "google", "aws:a"],
        ),
    ] {
        let tagged = |key: &str| zone.with(field, json!({ key: "true" }));
        assert_eq!(compare(&zone, &tagged(reserved)), equal(&[]));
        assert_eq!(compare(&tagged(reserved), &zone), equal(&[]));
        for key in others {
            assert_eq!(compare(&zone, &tagged(key)), differs(&[field]), "{key}");
        }
    }
}

#[test]
fn case_counts_in_tags_even_under_keys_that_look_like_host_fields() {
    let tagged = |key: &str, value: &str| aws_zone().with("tags", json!({ key: value }));
    assert_eq!(
        compare(&tagged("name", "web"), &tagged("Name", "web")),
        differs(&["tags"])
    );
    assert_eq!(
        compare(&tagged("name", "web"), &tagged("name", "Web")),
        differs(&["tags"])
    );
}

#[test]
fn google_links_are_compared_from_projects_onward() {
    let other = "projects/prod/global/networks/other";
    let zone =
        |networks: &[&str]| google_zone().with("private_visibility_config", visible_to(networks));
    for (link, wanted) in [
        (NETWORK.to_owned(), equal(&[])),
        (
            format!("https://www.googleapis.com/compute/v1/{NETWORK}"),
            equal(&["self-link"]),
        ),
        (
            format!("https://compute.googleapis.com/compute/beta/{NETWORK}"),
            equal(&["self-link"]),
        ),
        (
            NETWORK.replace("prod", "staging"),
            differs(&["private_visibility_config"]),
        ),
    ] {
        assert_eq!(
            compare(&zone(&[NETWORK, other]), &zone(&[other, &link])),
            wanted,
            "{link}"
        );
    }
}

#[test]
fn unset_and_uncompared_attributes_of_an_object_are_never_a_change() {
    let (acm, compute) = (
        acm_certificate(&["example.com"]),
        compute_certificate(&["example.com"]),
    );
    for (object, attribute, value) in [
        (aws_zone(), "comment", json!("")),
        (aws_zone(), "tags", json!({})),
        (aws_zone(), "force_destroy", json!(true)),
        (aws_zone(), "name_servers", json!(["old.example.net"])),
        (
            google_zone(),
            "dnssec_config",
            json!([{ "state": "off", "non_existence": "nsec3" }]),
        ),
        (
            google_zone(),
            "cloud_logging_config",
            json!([{ "enable_logging": false }]),
        ),
        (
            google_zone(),
            "private_visibility_config",
            json!([{ "networks": [] }]),
        ),
        (google_zone(), "visibility", json!("public")),
        (acm.clone(), "status", json!("EXPIRED")),
        (acm.clone(), "not_after", json!("2001-01-01T00:00:00Z")),
        (acm, "domain_validation_options", json!([])),
        (
            compute,
            "certificate_id",
            json!(7_305_918_264_017_352_811_u64),
        ),
    ] {
        assert_eq!(
            compare(&object.with(attribute, value), &object),
            equal(&[]),
            "{attribute}"
        );
    }
}

#[test]
fn a_switch_that_is_off_is_shown_as_false() {
    let (off, on) = (health_check(), health_check().with("disabled", true));
    for (declared, live, shown) in [(&off, &on, [false, true]), (&on, &off, [true, false])] {
        let outcome = World::of(&[declared]).create(live).scan();
        let diff = &outcome.only().fields[0];
        assert_eq!(
            [diff.expected.clone(), diff.actual.clone()],
            shown.map(Value::from)
        );
    }
}
