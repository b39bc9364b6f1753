//! What the clouds say of certificates and signing, through their real clients.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Certificate, MAIN, Managed, Record, World, Zone, assert_contains, items, repository, resource,
    state, text,
};

/// Its serial number is A1B2.
fn pem() -> String {
    fs::read_to_string(repository("tests/fixtures/aws/serial-a1b2.pem")).expect("a fixture")
}

fn only_finding(world: &World) -> Value {
    let report = world.scan(&[MAIN]).json().exits(1).report();
    assert_eq!(items(&report["findings"]).len(), 1, "{report:#}");
    report["findings"][0].clone()
}

#[test]
fn an_acm_certificate_that_was_imported_again_has_changed() {
    let (world, certificate) = (
        World::empty(),
        Certificate {
            region: "us-east-1",
        },
    );
    world.apply(MAIN, &[&certificate]);
    let mut declared = certificate.declared();
    declared[0]["instances"][0]["attributes"]["certificate_body"] = pem().into();
    world.write(MAIN, &state(declared));
    world
        .cloud
        .edit(|estate| estate.acm[0]["Serial"] = "00:a1:b2".into());
    world.scan(&[MAIN]).run().exits(0);
    world
        .cloud
        .edit(|estate| estate.acm[0]["Serial"] = "0c:0d".into());
    let field = json!({"field": "certificate_body", "expected": "serial number a1b2", "actual": "serial number c0d"});
    assert_eq!(only_finding(&world)["fields"], json!([field]));
}

#[test]
fn a_renewal_that_waits_gives_its_domain_and_its_reason() {
    let world = World::empty();
    world.apply(
        MAIN,
        &[&Certificate {
            region: "us-east-1",
        }],
    );
    world.cloud.edit(|estate| {
        estate.acm[0]["Type"] = "AMAZON_ISSUED".into();
        estate.acm[0]["RenewalSummary"] = json!({
            "RenewalStatus": "PENDING_VALIDATION", "RenewalStatusReason": "CAA_ERROR",
            "UpdatedAt": "-1d",
            "DomainValidationOptions": [{"DomainName": "app.example.com", "ValidationStatus": "FAILED"}],
        });
    });
    let message = only_finding(&world)["message"].take();
    assert_contains(
        text(&message),
        "validate app.example.com before it renews (CAA_ERROR)",
    );
}

#[test]
fn an_uploaded_compute_certificate_is_watched_globally_and_in_a_region() {
    for (resource_type, region) in [
        ("google_compute_ssl_certificate", None),
        (
            "google_compute_region_ssl_certificate",
            Some("europe-west1"),
        ),
    ] {
        let world = World::empty();
        let mut live =
            json!({"project": "acme", "name": "own", "region": region, "certificate": pem()});
        world.write(
            MAIN,
            &state(vec![resource(resource_type, "own", live.clone())]),
        );
        assert_eq!(only_finding(&world)["kind"], "missing");
        live["expireTime"] = "+20d".into();
        world.cloud.edit(|estate| estate.compute_ssl.push(live));
        assert_contains(text(&only_finding(&world)["message"]), "upload a new one");
    }
}

#[test]
fn route_53_must_sign_a_zone_for_which_its_parent_has_a_ds_record() {
    let world = World::empty();
    let parent = World::example_zone()
        .with(Record::new("shop.example.com", "DS", "1 13 2 ABCD"))
        .with(Record::new("shop.example.com", "NS", Zone::NAME_SERVERS[0]));
    world.apply(MAIN, &[&parent, &Zone::new("Z0SHOP", "shop.example.com")]);
    let mut declared: Value = serde_json::from_str(&world.read(MAIN)).unwrap();
    let servers = json!([Zone::NAME_SERVERS[0]]);
    declared["resources"][3]["name"] = "shop_ds".into();
    declared["resources"][6]["instances"][0]["attributes"]["name_servers"] = servers.clone();
    world.write(MAIN, &declared.to_string());
    world.cloud.edit(|estate| {
        estate.route53[0]["ServeSignature"] = "SIGNING".into();
        estate.route53[1]["NameServers"] = servers;
    });
    assert_contains(
        text(&only_finding(&world)["message"]),
        "the zone is not signed",
    );

    // A role that was made for an earlier release lacks this permission.
    world.faults(|faults| faults.deny_actions = vec!["route53:GetDNSSEC".into()]);
    assert_contains(
        &world.scan(&[MAIN]).run().exits(0).stdout,
        "route53:GetDNSSEC",
    );

    world.faults(|faults| faults.deny_actions.clear());
    world
        .cloud
        .edit(|estate| estate.route53[1]["ServeSignature"] = "SIGNING".into());
    world.scan(&[MAIN]).run().exits(0);
}
