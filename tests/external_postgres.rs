//! `serve` on the database that `DATABASE_URL` names.

use crate::support::{MAIN, Postgres, Record, World, assert_contains, assert_lacks};

#[test]
fn two_replicas_alert_once_and_either_carries_on_alone() {
    let (world, postgres) = (World::example(), Postgres::running());
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let replica = || {
        world
            .serve(&[MAIN])
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    let (first, second) = (replica(), replica());
    for daemon in [&first, &second] {
        daemon.wait_for_findings("open", &["changed www.example.com"]);
    }
    world.wait_for_slack("www.example.com");
    assert!(
        !world.path("data").exists(),
        "an embedded database was made"
    );

    // Having started first, this one holds the leases.
    first.stop();
    let messages = world.flush_slack();
    assert_eq!(messages.len(), 2, "{messages:#?}");
    assert_lacks(&messages[1], "www.example.com");
}

#[test]
fn the_daemon_waits_for_its_database_and_outlives_its_restart() {
    let (world, mut postgres) = (World::example(), Postgres::running());
    postgres.stop();
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start_listening();
    daemon.wait_for_log("waiting for the database");
    assert_eq!(daemon.get("/healthz").status, 200);
    assert_eq!(daemon.get("/readyz").status, 503);
    assert_eq!(daemon.get("/api/v1/findings").status, 503);
    postgres.start();
    daemon.wait_until_complete();

    postgres.stop();
    assert_eq!(daemon.get("/readyz").status, 503);
    assert_eq!(daemon.get("/healthz").status, 200);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    postgres.start();
    world.wait_for_slack("www.example.com");
    assert_lacks(&daemon.stop().all(), Postgres::PASSWORD);
}

#[test]
fn a_wrong_password_ends_the_daemon_without_being_quoted() {
    let (world, postgres) = (World::example(), Postgres::running());
    let url = postgres.url().replace(Postgres::PASSWORD, "mistyped");
    let output = world.serve(&[MAIN]).env("DATABASE_URL", url).run().exits(2);
    assert_contains(&output.stderr, "password authentication failed");
    assert_lacks(&output.all(), "mistyped");
}

#[test]
fn a_user_who_may_not_create_an_extension_can_still_search() {
    let (world, postgres) = (World::example(), Postgres::running());
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let url = postgres.add_user("plain");
    let daemon = world.serve(&[MAIN]).env("DATABASE_URL", url).start();
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_contains(&postgres.log(), "searches for text will use no index");
    assert_eq!(daemon.api("findings?q=113.7")["total"], 1);
    assert_eq!(daemon.api("findings?q=113.8")["total"], 0);
}
