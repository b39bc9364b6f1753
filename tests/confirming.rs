//! The read that opens or resolves a finding does not wait for the next round.

use reqwest::Method;
use serde_json::json;

use crate::support::{MAIN, Record, Response, World};

#[test]
fn one_poll_on_request_is_enough_to_open_a_finding_and_one_to_resolve_it() {
    let world = World::example();
    let daemon = world
        .serve(&[MAIN])
        .args(["--interval", "1h", "--confirm-after", "2s"])
        .start();
    daemon.wait_until_complete();
    for (address, status) in [("203.0.113.7", "open"), ("192.0.2.1", "resolved")] {
        world.edit_record(Record::a("www.example.com", address));
        let poll = daemon.prepare(Method::POST, "/api/v1/sources/poll");
        assert_eq!(
            Response::to(poll.json(&json!({"source": MAIN}))).status,
            202
        );
        daemon.wait_for_findings(status, &["changed www.example.com"]);
    }
    let listings = world
        .cloud
        .log()
        .into_iter()
        .filter(|each| each.path.contains("rrset"));
    assert_eq!(listings.count(), 5, "the first, and two for each change");
}
