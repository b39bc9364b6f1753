//! One bad state, or one bad file beside the states, costs as little else as it can.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{
    MAIN, Record, World, Zone, assert_contains, assert_lacks, eventually, headings, resource,
    state, state_of, text,
};

fn shop() -> Zone {
    Zone::new("Z0SHOP", "shop.test").with(Record::a("a.shop.test", "192.0.2.9"))
}

#[test]
fn an_oversized_id_fails_its_own_state_by_name_and_no_other() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let zone_id = String::from_iter((0..9000).map(|_| fastrand::alphanumeric()));
    let record = json!({"zone_id": zone_id, "name": "a.test", "fqdn": "a.test", "type": "A"});
    world.write(
        "odd.tfstate",
        &state(vec![resource("aws_route53_record", "odd", record)]),
    );
    let daemon = world.serve(&[MAIN, "odd.tfstate"]).start();
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    let source = &daemon.api("sources")["items"][0];
    assert_eq!(source["id"], "odd.tfstate");
    assert_contains(text(&source["error"]), "aws_route53_record.odd");
}

#[test]
fn a_link_to_itself_is_named_and_passed_over() {
    let world = World::example();
    world.write("states/main.tfstate", &world.read(MAIN));
    symlink("loop.tfstate", world.path("states/loop.tfstate")).unwrap();
    symlink("main.tfstate/below", world.path("states/through")).unwrap();
    let output = world.scan(&["states"]).json().exits(0);
    assert_eq!(output.report()["summary"]["states"], 1);
    assert_contains(&output.stderr, "states/loop.tfstate");
}

#[test]
fn unmanaged_records_are_withheld_only_in_its_own_zones_and_the_alert_says_so() {
    let world = World::example();
    world.apply("shop.tfstate", &[&shop()]);
    let daemon = world
        .serve(&[MAIN, "shop.tfstate"])
        .config(r#"blind_after = "1s""#)
        .start();
    daemon.wait_until_complete();
    world.write("shop.tfstate", "{ torn");
    assert_contains(
        &world.wait_for_slack("not a Terraform state").concat(),
        "unmanaged records in shop.test",
    );

    let stray = Record::a("stray.shop.test", "203.0.113.8");
    world
        .cloud
        .edit(|estate| estate.upsert_record("Z0SHOP", stray.live()));
    world.flush_slack();
    daemon.wait_for_polls();
    assert_eq!(
        headings(&daemon.api("findings")["items"]),
        ["unmanaged marker.example.com"]
    );
}

#[test]
fn the_alert_for_a_moved_state_names_what_it_left_behind() {
    let world = World::empty();
    let (kept, left) = (
        shop(),
        shop().with(Record::a("left.shop.test", "192.0.2.8")),
    );
    world.apply("states/old.tfstate", &[&left]);
    let daemon = world
        .serve(&["states"])
        .config(r#"blind_after = "3s""#)
        .start();
    daemon.wait_until_complete();
    world.write("states/new.tfstate", &state_of(&[&kept]));
    daemon.wait_for("the new state", "sources", |page| {
        page.to_string().contains("new.tfstate")
    });
    daemon.wait_until_complete();
    fs::remove_file(world.path("states/old.tfstate")).unwrap();
    let alert = world.wait_for_slack("cannot read").concat();
    assert_contains(
        &alert,
        "in no other watched state: aws_route53_record.left.",
    );
    assert_lacks(&alert, "aws_route53_record.a");
}

#[test]
fn a_folder_is_parsed_again_only_when_a_file_in_it_changes() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.write("dns/main.tf", "");
    let daemon = world
        .serve(&[MAIN])
        .args(["--terraform-dir", "dns"])
        .start();
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    eventually("a read that parses nothing", || {
        let metrics = daemon.get("/metrics").body;
        metrics
            .contains(r#"kind="terraform_dir",outcome="unchanged""#)
            .then_some(())
            .ok_or(metrics)
    });
    let ignoring =
        "resource \"aws_route53_record\" \"www\" {\n lifecycle { ignore_changes = all }\n}\n";
    world.write("dns/more.tf", ignoring);
    daemon.wait_for_findings("resolved", &["changed www.example.com"]);
}
