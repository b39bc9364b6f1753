//! When work is stalled, health, the heartbeat and an alert say so.

use crate::support::{
    Daemon, MAIN, Postgres, Program, Record, World, assert_contains, eventually, items, text,
};

fn impatient<'w>(world: &'w World, postgres: &Postgres) -> Program<'w> {
    (world.serve(&[MAIN]).env("DATABASE_URL", postgres.url()))
        .env(
            "ZONEDRIFT_HEARTBEAT_URL",
            format!("{}/alive", world.cloud.webhook_url()),
        )
        .config(r#"blind_after = "3s""#)
}

fn heartbeats(world: &World) -> usize {
    world
        .cloud
        .webhook_attempts()
        .iter()
        .filter(|each| each.path.ends_with("/alive"))
        .count()
}

#[track_caller]
fn assert_heartbeat_stops(world: &World, daemon: &Daemon<'_>) {
    daemon.wait_for_polls();
    let before = heartbeats(world);
    daemon.wait_for_polls();
    assert_eq!(heartbeats(world), before);
}

#[track_caller]
fn wait_for_a_heartbeat(world: &World) {
    let before = heartbeats(world);
    eventually("a heartbeat", || {
        (heartbeats(world) > before)
            .then_some(())
            .ok_or("none".into())
    });
}

#[test]
fn a_lost_database_is_alerted_without_it_and_so_is_its_return() {
    let (world, mut postgres) = (World::example(), Postgres::running());
    let daemon = impatient(&world, &postgres).start();
    daemon.wait_until_complete();
    postgres.stop();
    world.wait_for_slack("A replica cannot use the database");
    assert_eq!(daemon.metric("jobs_stalled"), 1.0);
    postgres.start();
    world.wait_for_slack("The job `database` is no longer stalled");
}

#[test]
fn an_evaluation_that_keeps_failing_is_alerted_once_by_two_replicas_with_its_cause() {
    let (world, postgres) = (World::example(), Postgres::running());
    let replicas = [(); 2].map(|()| impatient(&world, &postgres).start());
    replicas[0].wait_until_complete();
    postgres.query("ALTER TABLE findings ADD CONSTRAINT planted CHECK (false)");
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.wait_for_slack("planted");
    for daemon in &replicas {
        let summary = daemon.wait_for("a stall", "summary", |now| {
            !items(&now["stalled"]).is_empty()
        });
        assert_eq!(summary["complete"], false);
        assert_eq!(summary["stalled"][0]["job"], "evaluate");
        assert_contains(text(&summary["stalled"][0]["cause"]), "planted");
        assert_contains(&daemon.get("/").body, "is stalled");
    }
    postgres.query("ALTER TABLE findings DROP CONSTRAINT planted");
    world.wait_for_slack("www.example.com");
    let messages = world.wait_for_slack("is no longer stalled");
    assert_eq!(
        messages
            .iter()
            .filter(|each| each.contains("planted"))
            .count(),
        1
    );
}

#[test]
fn the_heartbeat_stops_while_alerts_cannot_be_delivered() {
    let (world, postgres) = (World::example(), Postgres::running());
    world.faults(|faults| faults.slack = Some(zonedrift_fakecloud::ReceiverFault::Down));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = impatient(&world, &postgres).start();
    daemon.wait_for("a stall", "summary", |now| {
        now["stalled"][0]["job"] == "deliver:slack"
    });
    assert_heartbeat_stops(&world, &daemon);
    world.faults(|faults| faults.slack = None);
    wait_for_a_heartbeat(&world);
}

#[test]
fn the_heartbeat_stops_while_no_cloud_can_be_read() {
    let (world, postgres) = (World::example(), Postgres::running());
    let daemon = impatient(&world, &postgres).start();
    wait_for_a_heartbeat(&world);
    world.faults(|faults| faults.bad_credentials = true);
    world.wait_for_slack("cannot read 1 source");
    assert_heartbeat_stops(&world, &daemon);
}

#[test]
fn a_replica_that_starts_without_its_database_says_so_too() {
    let (world, postgres) = (World::example(), Postgres::running());
    postgres.lead_to_a_standby();
    let daemon = impatient(&world, &postgres).start_listening();
    assert_contains(
        &world.wait_for_slack("cannot use the database").concat(),
        "read-only",
    );
    assert_contains(&daemon.get("/api/v1/summary").body, "read-only");
    postgres.lead_to_the_primary();
    daemon.wait_until_complete();
}

#[test]
fn a_destination_that_rejects_every_message_is_stalled() {
    let (world, postgres) = (World::example(), Postgres::running());
    world.faults(|faults| faults.slack_refuses_text = Some("zonedrift".into()));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = impatient(&world, &postgres).start();
    daemon.wait_for("a stall", "summary", |now| {
        now["stalled"][0]["job"] == "deliver:slack"
    });
    assert_eq!(daemon.api("destinations")["items"][0]["parked"], 1);
}
