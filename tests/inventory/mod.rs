//! The whole estate: the history of records, what no state mentions, and targets that are gone.

mod certificates;
mod discovery;
mod export;
mod history;
mod targets;

use serde_json::{Value, json};

use crate::support::{Managed, World, items};

/// Creates the resources, and no state.
fn by_hand(world: &World, resources: &[&dyn Managed]) {
    world
        .cloud
        .edit(|estate| resources.iter().for_each(|each| each.create(estate)));
}

fn alias(name: &str, target: &str, zone: &str) -> Value {
    json!({"Name": format!("{name}."), "Type": "A", "AliasTarget": {"DNSName": target, "HostedZoneId": zone, "EvaluateTargetHealth": false}})
}

#[track_caller]
fn of_kind<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let found = items(&report["findings"])
        .iter()
        .find(|each| each["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {report:#}"))
}
