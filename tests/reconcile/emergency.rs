//! `reconcile` on a bad day: other things are broken, writes are rejected, or it is interrupted.

use std::fs;

use super::{UNDO, apply, value, writable};
use crate::support::{MAIN, Record, World, ZONE, Zone, assert_contains, items, state_of, text};

const WWW: &str = "www.example.com";

/// This many records, which have all drifted.
fn many(count: usize) -> World {
    let world = writable();
    let record = |number, address| Record::a(&format!("host{number}.example.com"), address);
    let zone = Zone::new(ZONE, "example.com");
    let zone = |address| {
        (0..count)
            .map(|each| record(each, address))
            .fold(zone.clone(), Zone::with)
    };
    world.apply(MAIN, &[&zone("203.0.113.7")]);
    world.write(MAIN, &state_of(&[&zone("192.0.2.1")]));
    world
}

#[test]
fn a_chosen_record_waits_neither_for_a_broken_state_nor_for_the_lock_of_one_that_does_not_own_it() {
    let world = writable();
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    world.write(
        "other.tfstate",
        &state_of(&[&Zone::new(ZONE, "example.com")]),
    );
    world.write(".other.tfstate.lock.info", "{}");
    world.write("broken.tfstate", "{ torn");
    let report = world.scan(&[MAIN]).json().report();
    let id = text(&report["findings"][0]["id"]);
    let with_others =
        || apply(&world).args(["--from", "other.tfstate", "--from", "broken.tfstate"]);
    assert_contains(
        &with_others().run().exits(2).stderr,
        "the view is incomplete",
    );

    world.write(".main.tfstate.lock.info", "{}");
    assert_contains(
        &with_others().args(["--only", id]).run().exits(1).stdout,
        "is locked",
    );
    fs::remove_file(world.path(".main.tfstate.lock.info")).unwrap();
    assert_contains(
        &with_others().args(["--only", id]).run().exits(0).stdout,
        "broken.tfstate",
    );
    assert_eq!(value(&world, WWW).as_deref(), Some("192.0.2.1"));
}

#[test]
fn any_number_of_rejected_writes_costs_one_more_listing() {
    let world = many(20);
    world.cloud.edit_before_next_write(|estate| {
        for number in 0..20 {
            estate.delete_record(ZONE, &format!("host{number}.example.com"), "A");
        }
    });
    let report = apply(&world).json().exits(1).report();
    assert!(
        items(&report["changes"])
            .iter()
            .all(|change| change["outcome"] == "raced")
    );
    let log = world.cloud.log();
    assert_eq!(
        log.iter()
            .filter(|each| each.action == "ListResourceRecordSets")
            .count(),
        2
    );
}

#[test]
fn ctrl_c_says_what_was_done_and_leaves_an_undo_file_of_just_that() {
    let world = many(200);
    world.write("slow.toml", "limits.route53_requests_per_second = 5");
    let output = apply(&world)
        .args(["--config", "slow.toml"])
        .interrupt_at("[3/200]")
        .exits(2);
    let made = world.cloud.writes();
    assert_contains(
        &output.stdout,
        &format!("Interrupted. Made {made} of 200 changes."),
    );
    assert_contains(
        &output.stdout,
        &format!("zonedrift reconcile --undo {UNDO}"),
    );
    let undo: serde_json::Value = serde_json::from_str(&world.read(UNDO)).unwrap();
    assert_eq!(items(&undo["repairs"]).len(), made);
}
