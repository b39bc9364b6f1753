//! Harm that no later scan would report.

use serde_json::{Value, json};

use super::plans::{Plan, overwriting, record};
use super::{OTHER, apply_records, main_plan, outcome, two_teams};
use crate::support::{Record, World, Zone, assert_contains};

const BALANCER: &str = "web-1.us-east-1.elb.amazonaws.com";

fn pointing_at(record_type: &'static str, target: &str) -> World {
    let world = World::example();
    apply_records(
        &world,
        OTHER,
        &[Record::new("app.example.com", record_type, target)],
    );
    world
}

fn balancer() -> Value {
    json!({"dns_name": BALANCER})
}

#[test]
fn destroying_what_a_record_points_at_is_a_warning() {
    let bucket = json!({"bucket": "app.example.com"});
    for (resource_type, attributes, record_type, target) in [
        (
            "aws_lb",
            balancer(),
            "CNAME",
            "dualstack.Web-1.us-east-1.elb.amazonaws.com.",
        ),
        (
            "aws_cloudfront_distribution",
            json!({"domain_name": "d1.cloudfront.net"}),
            "CNAME",
            "d1.cloudfront.net",
        ),
        (
            "aws_s3_bucket",
            bucket.clone(),
            "CNAME",
            "s3-website-us-east-1.amazonaws.com",
        ),
        (
            "aws_s3_bucket_website_configuration",
            bucket,
            "CNAME",
            "app.example.com.s3-website.eu-west-2.amazonaws.com",
        ),
        (
            "aws_eip",
            json!({"public_ip": "203.0.113.5"}),
            "A",
            "203.0.113.5",
        ),
        (
            "google_compute_global_address",
            json!({"address": "2001:db8::1"}),
            "AAAA",
            "2001:db8:0:0:0:0:0:1",
        ),
        (
            "google_storage_bucket",
            json!({"name": "app.example.com"}),
            "CNAME",
            "c.storage.googleapis.com.",
        ),
    ] {
        let world = pointing_at(record_type, target);
        let plan =
            |action| Plan::empty().add(&format!("{resource_type}.gone"), &[action], &attributes);
        assert_eq!(
            outcome(&world, &plan("delete"), 1),
            ["!target-released gone"],
            "{resource_type}"
        );
        assert!(outcome(&world, &plan("forget"), 0).is_empty());
    }
}

#[test]
fn a_replacement_is_harmless_if_the_address_is_kept_or_the_record_follows() {
    let world = pointing_at("CNAME", BALANCER);
    let replaced = || Plan::of(&world, OTHER).add("aws_lb.web", &["create", "delete"], &balancer());
    assert!(outcome(&world, &replaced(), 0).is_empty());
    let renamed = || replaced().unknown("web", &["dns_name"]);
    assert_eq!(outcome(&world, &renamed(), 1), ["!target-released web"]);
    assert_eq!(
        outcome(
            &world,
            &renamed()
                .does("app", &["update"])
                .unknown("app", &["records"]),
            0
        ),
        ["?app"]
    );
    assert!(outcome(&world, &renamed().delete("app"), 0).is_empty());
    renamed()
        .explain(&world)
        .config("ignore = [{ name = 'app.example.com', reason = 'retired' }]")
        .run()
        .exits(0);
}

#[test]
fn destroying_a_zone_with_no_watched_parent_names_what_needs_it() {
    let world = pointing_at("CNAME", "api.example.net");
    world.apply(
        "net.tfstate",
        &[&Zone::new("Z0NET", "example.net").with(Record::a("api.example.net", "192.0.2.3"))],
    );
    let plan = Plan::of(&world, "net.tfstate")
        .delete("api")
        .delete("example_net");
    assert_eq!(
        outcome(&world, &plan, 1),
        ["!zone-still-needed example_net"]
    );
    assert_contains(
        &plan.explain(&world).run().stdout,
        "`app.example.com CNAME` in `other.tfstate`",
    );
}

#[test]
fn creating_a_record_that_exists_fails_or_loses_its_values() {
    let world = World::example();
    world.edit_record(Record::a("vpn.example.com", "203.0.113.7"));
    let plan = |record| main_plan(&world).create("vpn", &record);
    let adopted = "-unmanaged vpn.example.com by vpn";
    assert_eq!(
        outcome(&world, &plan(record("vpn", "A", "203.0.113.7")), 1),
        [adopted, "!record-exists vpn"]
    );
    assert_eq!(
        outcome(
            &world,
            &plan(overwriting(record("vpn", "A", "192.0.2.7"))),
            1
        ),
        [adopted, "!record-overwritten vpn"]
    );
    assert_eq!(
        outcome(
            &world,
            &plan(overwriting(record("vpn", "A", "203.0.113.7"))),
            0
        ),
        [adopted]
    );
}

#[test]
fn a_record_that_one_resource_deletes_and_another_creates_is_a_warning() {
    let world = two_teams();
    let www = record("www", "A", "192.0.2.1");
    let renamed = main_plan(&world).delete("www").create("site", &www);
    assert_eq!(
        outcome(&world, &renamed, 1),
        ["!record-deleted-and-created site"]
    );

    Plan::of(&world, OTHER)
        .create("www", &www)
        .save(&world, "second.json");
    let report = main_plan(&world)
        .delete("www")
        .explain(&world)
        .args(["--format=json", "second.json"])
        .run()
        .exits(1)
        .report();
    assert_eq!(report["impact"]["introduced"], json!([]));
    assert_contains(
        &report["diagnostics"][0]["advice"].to_string(),
        "In plan 1, use a `removed` block",
    );
}

#[test]
fn deleting_the_address_of_an_apex_that_others_point_at_is_a_warning() {
    let world = pointing_at("CNAME", "example.com");
    apply_records(
        &world,
        "apex.tfstate",
        &[Record::a("example.com", "192.0.2.5")],
    );
    let plan = Plan::of(&world, "apex.tfstate").delete("example");
    assert_eq!(outcome(&world, &plan, 1), ["!address-removed example"]);
}

#[test]
fn a_cname_cannot_be_created_beside_another_type() {
    let world = two_teams();
    let cname = record("mail", "CNAME", "www.example.com");
    assert_eq!(
        outcome(&world, &main_plan(&world).create("new", &cname), 1),
        ["!record-exists new"]
    );
    assert!(
        outcome(
            &world,
            &main_plan(&world).delete("mail").create("new", &cname),
            0
        )
        .is_empty()
    );
}
