//! What a plan would break in any state, and the comparison of two zones.

mod compare_zones;
mod plans;
mod predictions;
mod server;
mod states;
mod warnings;

use serde_json::Value;

use self::plans::Plan;
use crate::support::{MAIN, Managed, Record, World, ZONE, Zone, items, state, text};

const OTHER: &str = "other.tfstate";

/// Writes a state that has records in the example zone, but not the zone itself.
fn apply_records(world: &World, file: &str, records: &[Record]) {
    let zone = records
        .iter()
        .cloned()
        .fold(Zone::new(ZONE, "example.com"), Zone::with);
    let mut resources = zone.declared();
    resources.pop();
    world.write(file, &state(resources));
    records
        .iter()
        .cloned()
        .for_each(|record| world.edit_record(record));
}

/// The example zone, in which another state points `shop` at the main state's `www`.
fn two_teams() -> World {
    let world = World::example();
    apply_records(
        &world,
        OTHER,
        &[Record::new("shop.example.com", "CNAME", "www.example.com")],
    );
    world
}

fn main_plan(world: &World) -> Plan {
    Plan::of(world, MAIN)
}

/// A line for each prediction and warning, and the exit status. The impact must be complete.
fn outcome(world: &World, plan: &Plan, status: i32) -> Vec<String> {
    let report = plan.explain(world).json().exits(status).report();
    assert_eq!(report["impact"]["complete"], true, "{report:#}");
    lines(&report)
}

fn lines(report: &Value) -> Vec<String> {
    let short = |address: &Value| {
        text(address)
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let mut lines = Vec::new();
    for (sign, list) in [('+', "introduced"), ('-', "resolved")] {
        lines.extend(items(&report["impact"][list]).iter().map(|each| {
            let causes = Vec::from_iter(
                items(&each["causes"])
                    .iter()
                    .map(|cause| short(&cause["address"])),
            );
            format!(
                "{sign}{} {} by {}",
                text(&each["kind"]),
                text(&each["name"]),
                causes.join(",")
            )
        }));
    }
    lines.extend(
        items(&report["diagnostics"])
            .iter()
            .map(|each| format!("!{} {}", text(&each["id"]), short(&each["address"]))),
    );
    lines.extend(
        items(&report["impact"]["unjudged"])
            .iter()
            .map(|each| format!("?{}", short(&each["address"]))),
    );
    lines
}
