use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::{Value, json};
use zonedrift_fakecloud::{Estate, Role};

use super::{UNDO, value};
use crate::support::{
    Daemon, GoogleZone, MAIN, Postgres, Program, Record, Response, World, ZONE, Zone,
    assert_contains, eventually, items, text,
};

const ROLE: &str = "arn:aws:iam::123456789012:role/writer";
const WWW: &str = "www.example.com";
const DECLARED: Option<&str> = Some("192.0.2.1");
const OPEN: [&str; 1] = ["changed www.example.com"];

/// Only the role may write, and www has drifted.
fn drifted() -> World {
    let world = World::example();
    world.cloud.edit(|estate| {
        estate.writers = vec!["writer".into(), "write-token".into()];
        estate.roles.push(Role {
            arn: ROLE.into(),
            ..Role::default()
        });
    });
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    world
}

fn reconciling(world: &World) -> Program<'_> {
    cautious(world).config("reconcile.assume_no_ignore_changes = true")
}

fn cautious(world: &World) -> Program<'_> {
    world.serve(&[MAIN]).config(&format!(
        r#"reconcile.zone = [{{ id = "{ZONE}", role_arn = "{ROLE}" }}]"#
    ))
}

/// Waits for an event, and returns it.
fn event(daemon: &Daemon<'_>, name: &str) -> Value {
    let find = |page: &Value| {
        items(&page["items"])
            .iter()
            .find(|each| each["event"] == name)
            .cloned()
    };
    find(&daemon.wait_for(name, "events", |page| find(page).is_some())).expect("the event")
}

fn count(daemon: &Daemon<'_>, name: &str) -> usize {
    items(&daemon.api("events")["items"])
        .iter()
        .filter(|each| each["event"] == name)
        .count()
}

#[test]
fn confirmed_drift_is_restored_once_and_a_further_change_stops_it_for_good() {
    let world = drifted();
    let daemon = reconciling(&world).start();
    let restored = event(&daemon, "reconciled");
    assert_eq!(restored["note"], "records: 203.0.113.7 → 192.0.2.1");
    daemon.wait_for_findings("resolved", &OPEN);
    assert_eq!(value(&world, WWW).as_deref(), DECLARED);
    world.wait_for_slack("203.0.113.7 → 192.0.2.1");
    let id = text(&restored["finding"]["id"]);
    assert_contains(
        &daemon.get(&format!("/findings/{id}")).body,
        "Restored by zonedrift",
    );
    assert_contains(
        &daemon.get("/metrics").body,
        r#"zonedrift_repairs_total{outcome="reconciled"} 1"#,
    );

    // Taking the daemon's change back is itself a further change.
    world.write(
        UNDO,
        &daemon.api(&format!("findings/{id}/undo")).to_string(),
    );
    world
        .zonedrift("reconcile")
        .args(["--undo", UNDO, "--yes", "--write-role", ROLE])
        .run()
        .exits(0);
    world.wait_for_slack("stopped restoring 1 record");
    daemon.stop();
    let daemon = reconciling(&world).start();
    daemon.wait_for_polls();
    assert_eq!(
        (
            value(&world, WWW).as_deref(),
            count(&daemon, "reconcile_stopped")
        ),
        (Some("203.0.113.7"), 1)
    );
}

#[test]
fn only_listed_zones_are_written_and_nothing_is_deleted() {
    let world = drifted();
    let other =
        Zone::new("Z0OTHER", "example.net").with(Record::a("other.example.net", "192.0.2.9"));
    world.apply("other.tfstate", &[&other, &GoogleZone { project: "acme" }]);
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    world.cloud.edit(|estate| {
        estate.delete_record("Z0OTHER", "other.example.net", "A");
        estate.cloud_dns[0]["rrsets"].as_array_mut().unwrap().pop();
    });
    let zones = format!(
        r#"reconcile.zone = [{{ id = "{ZONE}", role_arn = "{ROLE}" }}, {{ id = "acme/public", access_token = {{ env = "WRITE" }} }}]"#
    );
    let zones = zones + "\nreconcile.assume_no_ignore_changes = true";
    let daemon = world
        .serve(&[MAIN, "other.tfstate"])
        .config(&zones)
        .env("WRITE", "write-token")
        .start();
    daemon.wait_for_findings("resolved", &[OPEN[0], "missing www.example.org"]);
    daemon.wait_for_polls();
    daemon.wait_for_findings(
        "open",
        &["missing other.example.net", "unmanaged stray.example.com"],
    );
    assert_eq!(world.cloud.writes(), 2);
}

#[test]
fn nothing_is_written_while_pending_locked_blind_or_acknowledged() {
    let world = drifted();
    let daemon = reconciling(&world).args(["--confirm-after", "1h"]).start();
    daemon.wait_for_findings("pending", &OPEN);
    daemon.wait_for_polls();
    daemon.stop();

    let daemon = world.serve(&[MAIN]).start();
    let id = text(&daemon.wait_for_findings("open", &OPEN)["items"][0]["id"]).to_owned();
    let acknowledge = |daemon: &Daemon<'_>, method| {
        let request = daemon
            .prepare(method, &format!("/api/v1/findings/{id}/acknowledge"))
            .json(&json!({}));
        assert_eq!(Response::to(request).status, 200);
    };
    acknowledge(&daemon, Method::POST);
    daemon.stop();

    let daemon = reconciling(&world).start();
    daemon.wait_for_polls();
    world.faults(|faults| faults.deny_actions = vec!["route53:ListResourceRecordSets".into()]);
    daemon.wait_for("an incomplete view", "findings", |page| {
        page["complete"] == false
    });
    daemon.wait_for_polls();
    acknowledge(&daemon, Method::DELETE);
    daemon.wait_for_polls();
    let lock = ".main.tfstate.lock.info";
    world.write(lock, r#"{"ID": "1", "Who": "ci"}"#);
    world.faults(|faults| faults.deny_actions.clear());
    daemon.wait_until_complete();
    daemon.wait_for_polls();
    assert_eq!(world.cloud.writes(), 0);

    std::fs::remove_file(world.path(lock)).unwrap();
    event(&daemon, "reconciled");
}

#[test]
fn a_record_is_not_overwritten_while_its_ignore_changes_are_unknown() {
    let world = drifted();
    world.delete_record("mail.example.com", "A");
    let daemon = cautious(&world).start();
    assert_contains(
        text(&event(&daemon, "reconcile_deferred")["note"]),
        "terraform_dir",
    );
    daemon.wait_for_findings("resolved", &["missing mail.example.com"]);
    assert_eq!(world.cloud.writes(), 1);
}

#[test]
fn the_cap_holds_over_replicas_and_is_announced_once() {
    let (world, postgres) = (drifted(), Postgres::running());
    world.delete_record("mail.example.com", "A");
    world.delete_record("note.example.com", "TXT");
    let replica = || {
        reconciling(&world)
            .config("reconcile.max_changes_per_hour = 2")
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    let (first, second) = (replica(), replica());
    world.wait_for_slack("put off restoring 1 record");
    first.wait_for("two resolved", "findings?status=resolved", |page| {
        page["total"] == 2
    });
    first.stop();
    second.stop();
    let third = replica();
    third.wait_for_polls();
    assert_eq!(
        (world.cloud.writes(), count(&third, "reconcile_deferred")),
        (2, 1)
    );
}

#[test]
fn a_lost_race_stops_it_and_a_denied_write_is_not_repeated() {
    let world = drifted();
    world.cloud.edit_before_next_write(|estate: &mut Estate| {
        estate.upsert_record(ZONE, Record::a(WWW, "198.51.100.1").live());
    });
    let daemon = reconciling(&world).start();
    event(&daemon, "reconcile_stopped");
    world.cloud.edit(|estate| estate.writers.clear());
    world.delete_record("mail.example.com", "A");
    assert_contains(
        text(&event(&daemon, "reconcile_failed")["note"]),
        "grant route53:ChangeResourceRecordSets",
    );
    world.wait_for_slack("failed to restore 1 record");
    daemon.wait_for_polls();
    assert_eq!(
        (world.cloud.writes(), value(&world, WWW).as_deref()),
        (2, Some("198.51.100.1"))
    );
}

#[test]
fn a_write_that_a_crash_cut_short_is_reported_by_the_next_daemon() {
    let world = drifted();
    // The write is made, its answer is lost, and the read that would settle it hangs.
    world.cloud.edit_before_next_write(|estate| {
        (estate.faults.lose_next_answers, estate.faults.hang) = (1, true);
    });
    let daemon = reconciling(&world).start();
    eventually("the write", || {
        (value(&world, WWW).as_deref() == DECLARED)
            .then_some(())
            .ok_or("none".into())
    });
    daemon.signal(Signal::SIGKILL);
    world.faults(|faults| faults.hang = false);
    let daemon = reconciling(&world).start();
    assert_contains(
        text(&event(&daemon, "reconcile_failed")["note"]),
        "may or may not have been made",
    );
    daemon.wait_for_findings("resolved", &OPEN);
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    event(&daemon, "reconcile_stopped");
}

#[test]
fn a_zone_needs_its_id_and_credentials_of_its_own() {
    let world = drifted();
    for (zone, cause) in [
        (format!(r#"id = "{ZONE}""#), "needs a `role_arn`"),
        (
            format!(r#"id = "acme/public", role_arn = "{ROLE}""#),
            "needs either `credentials`",
        ),
        (
            format!(r#"id = "example.com", role_arn = "{ROLE}""#),
            "is not a zone's id",
        ),
        (
            format!(r#"id = "*", role_arn = "{ROLE}""#),
            "is not a zone's id",
        ),
    ] {
        let refused = world
            .serve(&[MAIN])
            .config(&format!("reconcile.zone = [{{ {zone} }}]"))
            .run()
            .exits(2);
        assert_contains(&refused.stderr, cause);
    }
    let zones =
        format!(r#"reconcile.zone = [{{ id = ["{ZONE}", "Z0TYPO"], role_arn = "{ROLE}" }}]"#);
    let checked = world
        .zonedrift("check")
        .args(["--from", MAIN])
        .config(&zones)
        .run()
        .stdout;
    [
        "no state has a record in this zone",
        "has no `terraform_dir`",
    ]
    .iter()
    .for_each(|warning| assert_contains(&checked, warning));
}

#[test]
fn a_state_that_was_never_read_defers_a_repair_and_says_so() {
    let world = drifted();
    let daemon = reconciling(&world)
        .args(["--from", "absent.tfstate"])
        .start();
    assert_contains(
        text(&event(&daemon, "reconcile_deferred")["note"]),
        "absent.tfstate cannot be read",
    );
    assert_eq!(world.cloud.writes(), 0);
    world.write("absent.tfstate", &crate::support::state(Vec::new()));
    event(&daemon, "reconciled");
}
