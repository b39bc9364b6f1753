//! A state of the Google provider, as Terraform wrote it.

use serde_json::json;
use zonedrift_model::Declared;
use zonedrift_model::Routing;
use zonedrift_model::Settings;
use zonedrift_model::providers::google::{CloudDnsPolicy, PolicyItem};

use crate::support::*;

#[test]
fn every_instance_is_read_under_the_address_that_terraform_lists() {
    let state = read(GOOGLE);
    let expected = [
        ("google_compute_managed_ssl_certificate", 3),
        ("google_dns_managed_zone", 2),
        ("google_dns_record_set", 14),
    ];
    assert_eq!(counts(&state), expected);
    let listed = r#"
        google_compute_managed_ssl_certificate.api
        google_compute_managed_ssl_certificate.iam
        google_compute_managed_ssl_certificate.static
        google_dns_managed_zone.private
        google_dns_managed_zone.public
        google_dns_record_set.dkim
        google_dns_record_set.geo
        google_dns_record_set.host["api"]
        google_dns_record_set.host["grpc"]
        google_dns_record_set.host["iam"]
        google_dns_record_set.host["img"]
        google_dns_record_set.host["login"]
        google_dns_record_set.host["static"]
        google_dns_record_set.ipv6
        google_dns_record_set.mx
        google_dns_record_set.sip
        google_dns_record_set.spf
        google_dns_record_set.weighted
        google_dns_record_set.www
    "#;
    assert_eq!(
        addresses(&state),
        listed.split_whitespace().collect::<Vec<_>>()
    );
}

#[test]
fn a_record_names_its_zone_by_project_and_keeps_its_text_as_it_stands() {
    let state = read(GOOGLE);
    let Declared::Record { zone, set, .. } =
        &resource(&state, "google_dns_record_set.spf").declared
    else {
        panic!("not a record")
    };
    assert_eq!(zone.to_string(), "example-prod/example-org");
    assert_eq!(
        json!(set.key),
        json!({ "name": "example.org", "type": "TXT" })
    );
    let values = [
        r#""v=spf1 mx -all""#,
        r#""site-verification=AbCdEf0123456789""#,
    ];
    assert_eq!(json!(set.data), json!({ "ttl": 300, "values": values }));
}

#[test]
fn weighted_and_geographic_policies_are_read_whole() {
    let item = |weight, location: &str, values: &[&str]| PolicyItem {
        weight,
        location: location.into(),
        rrdatas: values.iter().map(|value| (*value).into()).collect(),
        ..PolicyItem::default()
    };
    let wrr = vec![
        item(Some(0.9), "", &["2001:db8::b1"]),
        item(Some(0.1), "", &["2001:db8::c1"]),
    ];
    let geo = vec![
        item(None, "us-east1", &["10.1.0.5", "10.1.0.6"]),
        item(None, "europe-west1", &["10.2.0.5"]),
    ];
    let state = read(GOOGLE);
    for (record, policy) in [
        (
            "weighted",
            CloudDnsPolicy {
                wrr,
                ..CloudDnsPolicy::default()
            },
        ),
        (
            "geo",
            CloudDnsPolicy {
                geo,
                ..CloudDnsPolicy::default()
            },
        ),
    ] {
        let data = &set(&state, &format!("google_dns_record_set.{record}")).data;
        assert_eq!(data.routing.as_deref(), Some(&Routing::CloudDns(policy)));
    }
}

#[test]
fn zones_have_their_visibility_networks_and_effective_labels() {
    let state = read(GOOGLE);
    let private = object(&state, "google_dns_managed_zone.private");
    assert_eq!(private.id.to_string(), "example-prod/internal-example-org");
    assert!(private.zone.as_ref().unwrap().private);
    let Settings::CloudDnsZone(settings) = &private.settings else {
        panic!("not a zone")
    };
    assert_eq!(
        json!(settings.labels),
        json!({ "goog-terraform-provisioned": "true" })
    );
    assert_eq!(
        settings.private_visibility_config.networks,
        ["https://www.googleapis.com/compute/v1/projects/example-prod/global/networks/main"],
    );
    assert!(
        !object(&state, "google_dns_managed_zone.public")
            .zone
            .as_ref()
            .unwrap()
            .private
    );
}

#[test]
fn a_certificate_has_its_project_and_domains() {
    let state = read(GOOGLE);
    let certificate = object(&state, "google_compute_managed_ssl_certificate.api");
    assert_eq!(
        certificate.id.to_string(),
        "projects/example-prod/global/sslCertificates/api"
    );
    let Settings::GoogleCertificate(settings) = &certificate.settings else {
        panic!("not one")
    };
    assert_eq!(
        settings.managed.domains,
        ["api.example.org", "grpc.example.org"]
    );
}
