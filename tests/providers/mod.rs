//! What holds for every DNS host, and what is particular to Cloudflare and Azure.

mod azure;
mod cloudflare;
mod hosts;
mod scenarios;
mod signing_in;
mod turning_on;

use serde_json::{Value, json};

use self::hosts::Host;
use crate::support::{MAIN, Program, World, items, state, text};

/// The zone example.com with the CNAME `www`, applied at one host whose usual credentials may write.
fn applied(host: &dyn Host) -> World {
    let world = World::empty();
    world.cloud.edit(|estate| {
        host.create(estate);
        host.set_cname(estate, "www", Some(hosts::TARGET));
        estate.writers.push("test".into());
    });
    world.write(MAIN, &state(host.declared()));
    world
}

/// A command for [`MAIN`] and any further states, at the highest request rates.
fn zonedrift<'w>(world: &'w World, command: &str) -> Program<'w> {
    let program = if command == "serve" {
        world.serve(&[])
    } else {
        world.zonedrift(command)
    };
    program
        .args(["--from=*.tfstate"])
        .with_all_providers()
        .config("limits.azure_requests_per_second = 100")
}

/// The only finding of a scan.
#[track_caller]
fn only_finding(world: &World, flags: &[&str]) -> Value {
    let report = zonedrift(world, "scan")
        .args(flags.iter().copied())
        .json()
        .exits(1)
        .report();
    assert_eq!(items(&report["findings"]).len(), 1, "{report:#}");
    report["findings"][0].clone()
}

/// All the HCL and the commands in a finding's advice.
fn advice(finding: &Value) -> String {
    let parts = items(&finding["advice"])
        .iter()
        .flat_map(|step| [&step["hcl"], &step["command"]]);
    Vec::from_iter(parts.filter_map(Value::as_str)).join("\n")
}

fn reconcile<'w>(world: &'w World, flags: &[&str]) -> Program<'w> {
    zonedrift(world, "reconcile")
        .args(["--apply", "--yes", "--save", "undo.json"])
        .args(flags.iter().copied())
}

fn undo(world: &World) -> Program<'_> {
    world
        .zonedrift("reconcile")
        .args(["--undo", "undo.json", "--yes"])
        .with_all_providers()
}

/// An entry of a plan. A side on which the resource does not exist is null.
fn change(address: &str, before: &Value, after: &Value) -> Value {
    let action = match (before.is_null(), after.is_null()) {
        (true, _) => "create",
        (_, true) => "delete",
        _ if before == after => "no-op",
        _ => "update",
    };
    let unknown = if before.is_null() {
        json!({"id": true})
    } else {
        json!({})
    };
    json!({
        "address": address, "mode": "managed", "type": address.split('.').next(),
        "change": {"actions": [action], "before": before, "after": after, "after_unknown": unknown},
    })
}

fn write_plan(world: &World, changes: &[Value]) {
    world.write(
        "plan.json",
        &json!({"format_version": "1.2", "planned_values": {}, "resource_changes": changes})
            .to_string(),
    );
}

/// What the changes introduce, warn of and leave unjudged, in a line each.
fn impact(world: &World, changes: &[Value]) -> Vec<String> {
    write_plan(world, changes);
    let report = zonedrift(world, "explain")
        .args(["plan.json"])
        .json()
        .report();
    assert_eq!(report["impact"]["complete"], true, "{report:#}");
    let lines = |list: &Value, sign: &str, member: &str| {
        Vec::from_iter(
            items(list)
                .iter()
                .map(|each| format!("{sign}{}", text(&each[member]))),
        )
    };
    let impact = &report["impact"];
    [
        lines(&impact["introduced"], "+", "kind"),
        lines(&report["diagnostics"], "!", "id"),
        lines(&impact["unjudged"], "?", "address"),
    ]
    .concat()
}

/// `base` with some members replaced.
fn with(base: &Value, members: Value) -> Value {
    let mut merged = base.clone();
    members
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| merged[name] = value.clone());
    merged
}
