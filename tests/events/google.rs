//! Events from Pub/Sub.

use jiff::Timestamp;
use serde_json::json;
use zonedrift_fakecloud::Service;

use super::{settled, wait_until_received, without_polls};
use crate::support::{GoogleZone, MAIN, World, assert_contains};

fn subscription(name: &str) -> String {
    format!(r#"google.event_subscriptions = ["projects/ops/subscriptions/{name}"]"#)
}

#[test]
fn an_audit_entry_has_its_name_read_and_its_caller_shown() {
    let world = World::empty();
    world.apply(MAIN, &[&GoogleZone { project: "acme" }]);
    let daemon = settled(
        without_polls(&world, &[MAIN])
            .config(&subscription("events"))
            .start(),
    );
    let entry = |method: &str, request| {
        json!({
            "insertId": method,
            "timestamp": Timestamp::now(),
            "resource": {"labels": {"project_id": "acme", "zone_name": "public"}},
            "protoPayload": {"methodName": method, "authenticationInfo": {"principalEmail": "alice@example.com"}, "request": request},
        })
    };
    let set = |address| json!([{"name": "www.example.org.", "type": "A", "ttl": 300, "rrdata": [address]}]);
    let before = world.cloud.requests(Service::CloudDns);
    world
        .cloud
        .edit(|estate| estate.cloud_dns[0]["rrsets"][2]["rrdatas"] = json!(["203.0.113.7"]));
    world.publish(&entry(
        "dns.changes.create",
        json!({"change": {"deletions": set("192.0.2.1"), "additions": set("203.0.113.7")}}),
    ));
    world
        .cloud
        .send_event(Service::PubSub, json!({"data": "not base64"}));
    assert_contains(
        &world.wait_for_slack("www.example.org").concat(),
        "Changed by `alice@example.com at ",
    );
    assert_eq!(world.cloud.requests(Service::CloudDns) - before, 2);
    wait_until_received(&world);

    world.cloud.edit(|estate| estate.cloud_dns.clear());
    world.publish(&entry("dns.managedZones.delete", json!({})));
    daemon.wait_for_findings("open", &["missing example.org", "missing www.example.org"]);
}

#[test]
fn a_subscription_that_has_expired_or_is_misspelled_is_named() {
    let world = World::example();
    let check = |name| {
        world
            .zonedrift("check")
            .args(["--from", MAIN])
            .config(&subscription(name))
            .run()
            .exits(2)
    };
    assert_contains(&check("old").stdout, "no such subscription");
    assert_contains(
        &check("a/b").stderr,
        "expected projects/PROJECT/subscriptions/NAME",
    );
}
