//! What a flatmap does not record is not compared.

use serde_json::json;

use crate::support::*;

#[test]
fn a_default_that_an_old_provider_did_not_know_of_is_no_change() {
    let live = json!({
        "id": "h1", "type": "HTTPS", "fqdn": "example.com", "port": 443, "enable_sni": true,
        "request_interval": 30, "failure_threshold": 3, "tags": {"team": "web"},
    });
    let live = Resource::new("aws_route53_health_check", "up", live);
    let old = live
        .clone()
        .flat(json!({"id": "h1", "type": "HTTPS", "fqdn": "example.com", "port": "443"}));
    assert_eq!(World::default().compare(&old, &live), equal(&[]));
    assert_eq!(
        World::default().compare(&old, &live.with("port", 8443)),
        differs(&["port"])
    );
}

#[test]
fn what_is_recorded_as_empty_is_compared() {
    let live = aws_zone()
        .with("comment", "edited")
        .with("tags", json!({"team": "web"}));
    let live = live.attached_to(&["vpc-2"]);
    let compare = |attributes| World::default().compare(&aws_zone().flat(attributes), &live);
    assert_eq!(
        compare(json!({"zone_id": "Z1", "name": "example.com"})),
        equal(&[])
    );
    let recorded = json!({"zone_id": "Z1", "name": "example.com", "comment": "", "tags.%": "0", "vpc_id": "vpc-1"});
    assert_eq!(compare(recorded), differs(&["comment", "tags", "vpc"]));
}

#[test]
fn an_old_cloud_dns_zone_knows_nothing_of_later_features() {
    let live = google_zone()
        .private()
        .with_block("dnssec_config", json!({"state": "on"}));
    let old = json!({"project": "prod", "name": "main", "dns_name": "example.com."});
    assert_eq!(
        World::default().compare(&google_zone().flat(old), &live),
        equal(&[])
    );
    let modern = World::default().compare(&google_zone(), &live);
    assert_eq!(modern, differs(&["dnssec_config", "visibility"]));
}
