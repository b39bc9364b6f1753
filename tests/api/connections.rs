//! Clients that hold connections open, or guess at tokens.

use std::io::Read;
use std::time::Duration;

use reqwest::Method;

use crate::support::{MAIN, World, assert_contains, assert_lacks};

#[test]
fn a_flood_of_half_sent_requests_stops_neither_the_probes_nor_the_polling() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    let flood = daemon.half_sent_requests(1100);
    assert_eq!(daemon.get("/healthz").status, 200);
    assert_eq!(daemon.get("/readyz").status, 200);
    world.flush_slack();
    assert_contains(&daemon.log(), "too many HTTP connections");

    // Nothing pushes the newest out, so only its time limit can end it.
    let mut newest = flood.last().unwrap();
    newest
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    assert_eq!(newest.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_wrong_token_is_logged_without_being_quoted_and_a_short_one_is_warned_of() {
    let world = World::example();
    let daemon = world
        .serve(&[MAIN])
        .env("ZONEDRIFT_API_TOKEN", "hunter2")
        .start();
    for _ in 0..4 {
        assert_eq!(
            daemon
                .request(Method::GET, "/api/v1/summary", Some("a-guess"))
                .status,
            401
        );
    }
    assert_eq!(daemon.get("/api/v1/summary").status, 200);
    let log = daemon.log();
    assert_eq!(
        log.matches("a wrong API token").count(),
        3,
        "the first, the second and the fourth"
    );
    assert_contains(&log, "`default` is short enough to be guessed");
    assert_lacks(&log, "a-guess");
    assert_lacks(&log, "hunter2");
}
