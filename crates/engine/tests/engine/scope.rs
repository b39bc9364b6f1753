//! What is looked at, all of which follows from the states.

use serde_json::json;

use crate::support::*;

#[test]
fn the_sources_to_read_follow_from_the_states() {
    let world = World::of(&[&aws_zone(), &acm_certificate(&["example.org"])])
        .declare(&cloud_dns_zone("shared", "example.org").host("www.example.org"))
        .declare(&compute_certificate(&["example.org"]));
    let sources = [
        "route53://Z1",
        "acm://123456789012/eu-west-1",
        "clouddns://prod/shared",
        "compute://prod/ssl-certificates",
    ];
    assert_eq!(world.scan().sources(), sources);
}

#[test]
fn one_record_brings_its_zone_into_scope_but_not_another_of_the_same_name() {
    let (zone, namesake) = (aws_zone(), route53_zone("Z2", "example.com"));
    let world = (World::default().create(&zone).create(&namesake))
        .create(&zone.host("a.example.com"))
        .create(&namesake.host("b.example.com"));
    assert_eq!(world.findings(), NOTHING);
    let world = world.apply(&zone.host("www.example.com"));
    assert_eq!(world.findings(), ["info unmanaged a.example.com A"]);
}

#[test]
fn a_data_source_brings_nothing_into_scope() {
    let zone = aws_zone();
    let world = World::default()
        .create(&zone)
        .create(&zone.host("www.example.com"));
    assert_eq!(world.declare(&zone.data_source()).scan().sources(), NOTHING);
}

#[test]
fn a_data_source_or_a_deposed_object_owns_nothing_but_a_tainted_one_does() {
    let zone = google_zone();
    let record = zone.host("www.example.com");
    let findings = |declared| {
        World::of(&[&zone])
            .create(&record)
            .declare(&declared)
            .findings()
    };
    let unowned = ["warning unmanaged www.example.com A"];
    assert_eq!(findings(record.clone().data_source()), unowned);
    assert_eq!(
        findings(record.clone().marked("deposed", "00000001")),
        unowned
    );
    assert_eq!(
        findings(record.clone().marked("status", "tainted")),
        NOTHING
    );
}

#[test]
fn other_resource_types_bring_nothing_into_scope() {
    let arn = acm_certificate(&["example.com"]).get("arn").clone();
    let validation = Resource::new(
        "aws_acm_certificate_validation",
        "site",
        json!({ "certificate_arn": arn }),
    );
    let namespace = Resource::new(
        "aws_service_discovery_lookup_namespace",
        "services",
        json!({ "hosted_zone": "Z1", "name": "example.com" }),
    );
    let outcome = World::default()
        .declare(&validation)
        .declare(&namespace)
        .scan();
    assert_eq!(outcome.sources(), NOTHING);
}

#[test]
fn a_certificate_that_no_state_manages_is_never_reported() {
    let certificate = acm_certificate(&["example.com"]);
    let world = (World::of(&[&aws_zone()]).create(&certificate))
        .edit_certificate(&certificate, |live| live.status = "EXPIRED".into());
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(
        world.declare(&certificate).findings(),
        ["critical cert_status example.com"]
    );
}
