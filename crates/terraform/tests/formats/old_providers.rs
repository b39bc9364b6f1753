//! Attributes as providers used to record them.

use serde_json::json;
use zonedrift_model::Declared;
use zonedrift_model::Settings;

use crate::support::*;

#[test]
fn an_old_record_means_the_same_as_its_modern_spelling() {
    for (old, modern) in [
        (
            json!({ "weight": "-1", "failover": "", "set_identifier": "" }),
            json!({}),
        ),
        (json!({ "weight": "0", "set_identifier": "" }), json!({})),
        (
            json!({ "weight": "0", "failover": "", "set_identifier": "a" }),
            json!({ "weighted_routing_policy": [{ "weight": 0 }], "set_identifier": "a" }),
        ),
        (
            json!({ "weight": "0", "failover": "PRIMARY", "set_identifier": "a" }),
            json!({ "failover_routing_policy": [{ "type": "PRIMARY" }], "set_identifier": "a" }),
        ),
        (
            json!({ "alias.#": "1", "alias.9.name": "lb", "alias.9.evaluate_target_health": "1" }),
            json!({ "alias": [{ "name": "lb", "evaluate_target_health": true }] }),
        ),
    ] {
        assert_eq!(
            declared_flat("aws_route53_record", merged(flat_record(), old.clone())),
            declared("aws_route53_record", merged(record(), modern)),
            "{old}"
        );
    }
}

#[test]
fn a_record_without_fqdn_may_be_relative_to_its_zone() {
    let old = json!({ "zone_id": "Z1", "name": "www", "type": "A" });
    let found = declared_flat("aws_route53_record", old);
    assert!(
        matches!(found, Declared::Record { relative: true, .. }),
        "{found:?}"
    );
}

#[test]
fn an_old_zone_has_its_id_and_its_one_vpc_elsewhere() {
    let Declared::Object(zone) = declared_flat(
        "aws_route53_zone",
        json!({ "name": "example.com", "vpc_id": "vpc-1" }),
    ) else {
        panic!("not an object");
    };
    assert_eq!(zone.id.to_string(), "ID1");
    assert!(matches!(zone.settings, Settings::Route53Zone(zone) if zone.vpc == ["vpc-1"]));
}

#[test]
fn an_old_certificate_claims_nothing_that_it_did_not_record() {
    let old = json!({
        "arn": "arn:aws:acm:eu-west-1:111111111111:certificate/1", "domain_name": "example.com",
        "domain_validation_options.#": "1",
        "domain_validation_options.0.resource_record_name": "_a.example.com.",
    });
    let Declared::Object(found) = declared_flat("aws_acm_certificate", old) else {
        panic!("not an object");
    };
    assert_eq!(found.validation_records.len(), 1);
    let Settings::AcmCertificate(settings) = found.settings else {
        panic!("not a certificate")
    };
    assert_eq!((settings.key_algorithm, settings.options), (None, None));
}

#[test]
fn a_google_project_is_found_in_a_link_but_never_guessed() {
    let link = "https://www.googleapis.com/compute/v1/projects/p/global/sslCertificates/web";
    let certificate = json!({ "name": "web", "self_link": link });
    let found = declared_flat("google_compute_managed_ssl_certificate", certificate);
    assert!(matches!(found, Declared::Object(it) if link.ends_with(&it.id.to_string())));

    let zone = primary(json!({ "name": "main", "dns_name": "example.com." }));
    let message = error(v3(json!({ "google_dns_managed_zone.it": zone }))).to_string();
    assert!(message.contains("`project` is not set"), "{message}");
}
