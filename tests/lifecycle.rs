//! The life of a finding in `serve`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::{MAIN, Record, World, ZONE, assert_contains, items, text};

const WWW: &[&str] = &["changed www.example.com"];

fn time(value: &Value) -> Timestamp {
    text(value).parse().expect("an RFC 3339 time")
}

#[test]
fn a_finding_is_pending_then_open_then_resolved() {
    let world = World::example();
    // So long a wait keeps the finding pending, however slowly this test gets to look.
    let daemon = world
        .serve(&[MAIN])
        .args(["--interval", "1s", "--confirm-after", "1h"])
        .start();
    assert_eq!(daemon.wait_until_complete()["items"], json!([]));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let pending = daemon.wait_for_findings("pending", WWW)["items"][0].take();
    daemon.stop();

    let daemon = world.serve(&[MAIN]).args(["--confirm-after", "1s"]).start();
    daemon.wait_for_findings("open", WWW);
    let mut page = daemon.wait_until_complete();
    let (as_of, open) = (time(&page["as_of"].take()), page["items"][0].take());
    let envelope =
        json!({"items": [null], "total": 1, "next_cursor": null, "complete": true, "as_of": null});
    assert_eq!(page, envelope);
    assert!(time(&open["first_seen"]) < as_of);

    let mut wanted = world
        .scan(&[MAIN])
        .config("# Advice names the config file.")
        .json()
        .report()["findings"][0]
        .take();
    assert_eq!(pending["id"], wanted["id"]);
    let lifecycle = json!({
        "status": "open",
        "stale": false,
        "first_seen": pending["first_seen"], "opened_at": time(&open["opened_at"]), "pending_since": null, "resolving": null, "effects": 0,
        "last_seen": time(&open["last_seen"]),
        "resolved_at": null,
        "resolution": null,
        "flapping": false,
        "acknowledged_at": null,
        "acknowledged_by": null,
        "silenced_until": null,
        "attribution": null,
    });
    wanted
        .as_object_mut()
        .unwrap()
        .extend(lifecycle.as_object().unwrap().clone());
    assert_eq!(open, wanted);
    world.wait_for_slack("opened 1 finding");

    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    daemon.wait_for_findings("resolved", WWW);
    let resolved = daemon.api(&format!("findings/{}", text(&open["id"])));
    assert_eq!(resolved["resolution"], "cloud_restored");
    assert!(time(&resolved["resolved_at"]) > time(&open["last_seen"]));
    assert_eq!(daemon.api("findings?status=open")["total"], 0);
    assert_eq!(world.wait_for_slack("resolved 1 finding").len(), 2);
}

#[test]
fn a_difference_that_clears_while_pending_leaves_no_trace() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).args(["--confirm-after", "1h"]).start();
    daemon.wait_for_findings("pending", WWW);

    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    daemon.wait_for("no finding of any status", "findings", |page| {
        page["total"] == 0
    });
    daemon.wait_for_polls();
    assert_eq!(world.slack(), [""; 0]);
}

#[test]
fn adopting_a_record_resolves_its_finding_as_state_updated() {
    let world = World::example();
    let stray = Record::a("stray.example.com", "203.0.113.8");
    world.edit_record(stray.clone());
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_findings("open", &["unmanaged stray.example.com"]);

    world.apply(MAIN, &[&World::example_zone().with(stray)]);
    let page = daemon.wait_for_findings("resolved", &["unmanaged stray.example.com"]);
    assert_eq!(page["items"][0]["resolution"], "state_updated");
}

#[test]
fn a_denied_zone_opens_and_resolves_nothing_and_marks_its_findings_stale() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).start();
    world.wait_for_slack("found 1 existing finding");

    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    daemon.wait_for("a stale finding", "findings", |page| {
        page["items"][0]["stale"] == true
    });
    daemon.wait_for_polls();
    let page = daemon.api("findings");
    assert_eq!(
        (&page["total"], &page["complete"]),
        (&json!(1), &json!(false))
    );
    assert_eq!(page["items"][0]["status"], "open");
    assert_eq!(world.slack().len(), 1);

    let sources = daemon.api("sources");
    let [zone, state] = items(&sources["items"]) else {
        panic!("not two sources: {sources}")
    };
    assert_eq!(
        (&state["id"], &state["healthy"]),
        (&json!(MAIN), &json!(true))
    );
    assert_eq!(
        (&zone["kind"], &zone["healthy"]),
        (&json!("route53_zone"), &json!(false))
    );
    assert_contains(text(&zone["error"]), "grant route53:ListResourceRecordSets");
    assert!(time(&zone["last_success"]) < time(&state["last_success"]));
    assert_eq!(daemon.get("/healthz").status, 200);

    world.faults(|faults| faults.deny_zones.clear());
    daemon.wait_for("a fresh finding", "findings?status=open", |page| {
        page["complete"] == true && page["items"][0]["stale"] == false
    });
}

#[test]
fn a_state_that_vanishes_resolves_nothing() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_findings("open", WWW);

    std::fs::remove_file(world.path(MAIN)).unwrap();
    let page = daemon.wait_for("a verdict", "findings", |page| {
        page["items"][0]["stale"] == true || page["items"][0]["status"] != "open"
    });
    assert_eq!(page["items"][0]["status"], "open");
    assert_eq!(page["total"], 1);
    assert_eq!(daemon.api("findings")["complete"], false);
}

#[test]
fn a_held_state_lock_keeps_a_finding_pending_until_it_is_released() {
    let world = World::example();
    let lock = "states/main.tfstate.tflock";
    world.upload("states/main.tfstate", &world.read(MAIN));
    world.upload(lock, r#"{"Operation": "OperationTypeApply"}"#);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));

    let daemon = world.serve(&["s3://states/main.tfstate"]).start();
    daemon.wait_for_findings("pending", WWW);
    daemon.wait_for_polls();
    assert_eq!(daemon.api("findings")["items"][0]["status"], "pending");
    assert_eq!(daemon.api("sources")["items"][0]["locked"], true);

    world.cloud.edit(|estate| drop(estate.objects.remove(lock)));
    daemon.wait_for_findings("open", WWW);
    assert_eq!(world.cloud.writes(), 0);
}
