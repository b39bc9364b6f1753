//! The database's clock jumps, it fails over, or it holds more than is good for it.

use nix::sys::signal::Signal;

use crate::support::{Daemon, MAIN, Postgres, Record, World, assert_contains, eventually, text};

const WWW: &[&str] = &["changed www.example.com"];

fn serve<'w>(world: &'w World, postgres: &Postgres) -> Daemon<'w> {
    world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start()
}

fn hijack(world: &World) {
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
}

#[test]
fn reading_and_alerting_go_on_when_a_fast_clock_is_corrected() {
    let (world, postgres) = (World::example(), Postgres::with_settable_clock());
    let daemon = serve(&world, &postgres);
    daemon.wait_until_complete();
    postgres.set_clock(1);
    daemon.wait_for_log("clock has jumped");
    daemon.wait_for_polls();
    // Its leases, too, now last for an hour.
    daemon.signal(Signal::SIGKILL);
    postgres.set_clock(0);
    hijack(&world);
    let _successor = serve(&world, &postgres);
    assert_eq!(
        world.wait_for_slack("www.example.com").len(),
        1,
        "no source was called blind"
    );
}

#[test]
fn a_standby_is_not_ready_and_is_left_once_the_primary_is_back() {
    let (world, postgres) = (World::example(), Postgres::running());
    let daemon = serve(&world, &postgres);
    daemon.wait_until_complete();
    postgres.lead_to_a_standby();
    eventually("the cause from /readyz", || {
        let answer = daemon.get("/readyz");
        (answer.status == 503 && answer.body.contains("read-only"))
            .then_some(())
            .ok_or(answer.body)
    });
    postgres.lead_to_the_primary();
    hijack(&world);
    world.wait_for_slack("www.example.com");
}

#[test]
fn a_finding_that_a_failover_loses_is_found_again() {
    let (world, mut postgres) = (World::example(), Postgres::running());
    let daemon = serve(&world, &postgres);
    daemon.wait_until_complete();
    postgres.take_copy();
    hijack(&world);
    daemon.wait_for_findings("open", WWW);
    // Frozen, it meets no error, and its lease is as it left it.
    daemon.send(Signal::SIGSTOP);
    postgres.fail_over_to_copy();
    assert_eq!(postgres.query("SELECT count(*) FROM findings"), "0");
    daemon.send(Signal::SIGCONT);
    daemon.wait_for_findings("open", WWW);
}

#[test]
fn a_long_history_is_pruned_and_a_changing_record_keeps_only_its_latest_values() {
    let (world, postgres) = (World::example(), Postgres::running());
    hijack(&world);
    let daemon = serve(&world, &postgres);
    world.wait_for_slack("www.example.com");
    let add_updates = |count: u32, age: &str| {
        postgres.query(&format!(
            "INSERT INTO events (finding_id, at, event, body)
             SELECT id, now() - interval '{age}', 'updated', body FROM finding_documents, generate_series(1, {count})"
        ))
    };
    let wait_for_updates = |count: &str| {
        eventually("fewer events", || {
            let left = postgres.query("SELECT count(*) FROM events WHERE event = 'updated'");
            (left == count).then_some(()).ok_or(left)
        });
    };
    daemon.stop();
    add_updates(130_000, "100 days");
    add_updates(500, "1 day");
    let daemon = serve(&world, &postgres);
    world.flush_slack();
    wait_for_updates("500");

    world.edit_record(Record::a("www.example.com", "203.0.113.8"));
    wait_for_updates("200");
    assert_eq!(
        daemon.api("events?sort=oldest")["items"][0]["event"],
        "opened"
    );
}

#[test]
fn a_snapshot_that_cannot_be_decoded_is_logged_and_replaced() {
    let (world, postgres) = (World::example(), Postgres::running());
    spoil_the_snapshot(&world, &postgres);
    hijack(&world);
    let daemon = serve(&world, &postgres);
    daemon.wait_for_log("cannot be decoded");
    daemon.wait_for_findings("open", WWW);
}

#[test]
fn an_undecodable_snapshot_is_replaced_though_a_read_has_since_found_the_state_unchanged() {
    let (world, postgres) = (World::example(), Postgres::running());
    spoil_the_snapshot(&world, &postgres);
    postgres.query(
        "UPDATE sources SET content_hash = 'a', undecodable_hash = 'a', undecodable_since = now()
         WHERE kind = 'state'",
    );
    hijack(&world);
    serve(&world, &postgres).wait_for_findings("open", WWW);
}

fn spoil_the_snapshot(world: &World, postgres: &Postgres) {
    let daemon = serve(world, postgres);
    // From then on the state counts as unchanged, and would never be parsed again.
    eventually("the state's version to be noted", || {
        let memo =
            postgres.query("SELECT memo::json->>'version' FROM sources WHERE kind = 'state'");
        (!memo.is_empty()).then_some(()).ok_or(memo)
    });
    daemon.stop();
    postgres.query(&format!(
        "UPDATE snapshots SET content = '[1]' WHERE source_id = '{MAIN}'"
    ));
}

#[test]
fn too_many_connections_is_named_as_the_cause() {
    let (world, postgres) = (World::example(), Postgres::running());
    let url = postgres.add_user("plain");
    let daemon = world.serve(&[MAIN]).env("DATABASE_URL", url).start();
    postgres.query("ALTER USER plain CONNECTION LIMIT 0");
    postgres
        .query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'plain'");
    daemon.wait_for_log("too many connections");
    assert_contains(
        text(&daemon.get("/readyz").json()["detail"]),
        "too many connections",
    );
}
