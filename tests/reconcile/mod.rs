//! Writing to the clouds, by command and by the daemon.

mod command;
mod daemon;
mod emergency;
mod random;

use serde_json::Value;

use crate::support::{MAIN, Program, World, items, text};

const UNDO: &str = "undo.json";

/// [`World::example`], in which the usual credentials may write.
fn writable() -> World {
    let world = World::example();
    world
        .cloud
        .edit(|estate| estate.writers.push("test".into()));
    world
}

fn reconcile(world: &World) -> Program<'_> {
    world.zonedrift("reconcile").args(["--from", MAIN]).config(
        "limits.route53_requests_per_second = 1000\nlimits.google_requests_per_second = 1000",
    )
}

fn apply(world: &World) -> Program<'_> {
    reconcile(world).args(["--apply", "--yes", "--save", UNDO])
}

/// Every record set of both clouds, exactly as it is held, in a fixed order.
fn records(world: &World) -> Vec<String> {
    let estate = world.cloud.estate();
    let lists = estate
        .route53
        .iter()
        .map(|zone| &zone["RecordSets"])
        .chain(estate.cloud_dns.iter().map(|zone| &zone["rrsets"]));
    let mut sets = Vec::from_iter(lists.flat_map(items).map(Value::to_string));
    sets.sort();
    sets
}

/// The first value of a Route 53 record.
fn value(world: &World, name: &str) -> Option<String> {
    let estate = world.cloud.estate();
    let set = items(&estate.route53[0]["RecordSets"])
        .iter()
        .find(|set| set["Name"] == format!("{name}."))?;
    Some(text(&set["ResourceRecords"][0]["Value"]).to_owned())
}
