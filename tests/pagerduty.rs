//! PagerDuty's Events API.

use reqwest::Method;
use zonedrift_fakecloud::{ROUTING_KEY, ReceiverFault};

use crate::support::{
    Daemon, MAIN, Record, World, ZONE, assert_contains, assert_lacks, eventually, text,
};

fn serve(world: &World) -> Daemon<'_> {
    world
        .serve(&[MAIN])
        .config(&format!("notify = [{}]", world.pagerduty("")))
        .start()
}

/// Waits until the incidents are exactly these, each as `triggered missing example.com`.
#[track_caller]
fn wait_for(world: &World, wanted: &[&str]) {
    eventually(&format!("{wanted:?}"), || {
        let incidents = world.cloud.incidents();
        let lines = Vec::from_iter(incidents.iter().map(|each| {
            format!(
                "{} {} {}",
                each.status,
                text(&each.payload["class"]),
                text(&each.payload["source"])
            )
        }));
        (lines == wanted).then_some(()).ok_or(format!("{lines:?}"))
    });
}

#[test]
fn a_critical_finding_is_triggered_acknowledged_and_resolved() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.edit_record(Record::a("a-mere-warning.example.com", "203.0.113.7"));
    let daemon = serve(&world);
    wait_for(&world, &["triggered changed www.example.com A"]);
    let details = &world.cloud.incidents()[0].payload["custom_details"];
    assert_eq!(details["actual"], "records: 203.0.113.7");

    let path = format!("/api/v1/findings/{}/acknowledge", text(&details["finding"]));
    assert_eq!(daemon.request(Method::POST, &path, None).status, 200);
    wait_for(&world, &["acknowledged changed www.example.com A"]);
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    wait_for(&world, &["resolved changed www.example.com A"]);
    assert_lacks(&daemon.stop().all(), ROUTING_KEY);
}

#[test]
fn a_deleted_zone_pages_once_and_what_outlasts_it_pages_then() {
    let world = World::example();
    let daemon = serve(&world);
    daemon.wait_until_complete();
    let mut zones = world.cloud.estate().route53;
    world.delete_zone(ZONE);
    daemon.wait_for("four findings", "summary", |summary| summary["open"] == 4);
    daemon.wait_for_polls();
    wait_for(&world, &["triggered missing example.com"]);

    world.cloud.edit(|estate| {
        estate.route53.append(&mut zones);
        estate.delete_record(ZONE, "www.example.com", "A");
    });
    wait_for(
        &world,
        &[
            "resolved missing example.com",
            "triggered missing www.example.com A",
        ],
    );
}

#[test]
fn events_are_kept_while_the_routing_key_is_refused() {
    let world = World::example();
    let test = world
        .zonedrift("notify")
        .args(["test"])
        .config(&format!("notify = [{}]", world.pagerduty("")));
    assert_eq!(test.run().exits(0).stdout, "pagerduty: sent\n");
    assert_eq!(
        world.cloud.incidents()[0].status,
        "resolved",
        "a test leaves no incident open"
    );

    world.faults(|faults| faults.pagerduty = Some(ReceiverFault::Revoked));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = serve(&world);
    let is_revoked = |page: &serde_json::Value| page["items"][0]["revoked"] == true;
    assert_contains(
        text(&daemon.wait_for("a refusal", "destinations", is_revoked)["items"][0]["error"]),
        "invalid routing key",
    );
    world.faults(|faults| faults.pagerduty = None);
    eventually("the incident", || {
        (world.cloud.incidents().len() == 2)
            .then_some(())
            .ok_or("none".into())
    });
}
