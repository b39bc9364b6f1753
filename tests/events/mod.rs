//! Events, and the requests that cover many zones at once.

mod aws;
mod google;
mod hcp_terraform;
mod polls;

use zonedrift_fakecloud::Service;

use crate::support::{Daemon, Program, World, eventually};

const QUEUE: &str = "sqs://123456789012/events";

/// A daemon that polls so seldom that only an event can explain what it finds.
fn without_polls<'w>(world: &'w World, states: &[&str]) -> Program<'w> {
    world.serve(states).env("ZONEDRIFT_INTERVAL", "1h")
}

fn with_queue<'w>(world: &World, program: Program<'w>) -> Daemon<'w> {
    let daemon = program
        .env("ZONEDRIFT_EVENTS_QUEUE_URL", world.cloud.queue_url())
        .start();
    settled(daemon)
}

/// Waits until every source is healthy, and new findings no longer count as having been there before.
fn settled(daemon: Daemon<'_>) -> Daemon<'_> {
    let first = daemon.wait_for("healthy sources", "summary", |summary| {
        summary["complete"] == true && summary["unhealthy_sources"] == 0
    });
    assert_eq!(first["pending"], 0);
    daemon
}

fn wait_until_received(world: &World) {
    eventually("an empty queue", || {
        let left = world.cloud.queued_events();
        (left == 0).then_some(()).ok_or(format!("{left} messages"))
    });
}

/// How many requests of one Route 53 operation there have been.
fn requests(world: &World, operation: &str) -> usize {
    let log = world.cloud.log();
    log.iter()
        .filter(|each| each.service == Service::Route53 && each.action == operation)
        .count()
}
