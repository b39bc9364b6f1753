//! The state backends. Each has a fake here, or a real server, and all pass the same [`contract`].

mod azurerm;
mod consul;
mod contract;
mod fake;
mod gcs;
mod http;
mod kubernetes;
mod local;
mod pg;
mod s3;
mod tfcloud;

use crate::support::{
    Output, Program, Record, World, assert_contains, assert_lacks, items, state_of, text,
};

/// Every password, token and key starts like this, or is [`KEY`].
const SECRET: &str = "planted-";
const TOKEN: &str = "planted-token";
/// 32 bytes in base64.
const KEY: &str = "cGxhbnRlZC1rZXktcGxhbnRlZC1rZXktcGxhbnRlZC0=";

/// A state that agrees with [`World::example`].
fn clean_state() -> String {
    state_of(&[&World::example_zone()])
}

/// A state with one record that the cloud lacks, so that a finding shows who read it.
fn state_with(label: &str) -> String {
    let record = Record::a(&format!("{label}.example.com"), "192.0.2.7");
    state_of(&[&World::example_zone().with(record)])
}

/// `state` is the inside of a `[[state]]` table, on one line.
fn scan<'w>(world: &'w World, state: &str) -> Program<'w> {
    world
        .scan(&[])
        .args(["--log-level=debug"])
        .config(&format!("state = [{{ {state} }}]"))
}

#[track_caller]
fn assert_discreet(text: &str) {
    assert_lacks(text, SECRET);
    assert_lacks(text, KEY);
}

/// The names of the states that have findings.
#[track_caller]
fn states_read(output: &Output) -> Vec<String> {
    assert_discreet(&output.all());
    assert_eq!(output.errors(), [""; 0]);
    let report = output.report();
    let missing = items(&report["findings"]).iter();
    let mut names: Vec<_> = (missing.filter(|finding| finding["kind"] == "missing"))
        .map(|finding| text(&finding["state"]).to_owned())
        .collect();
    names.sort();
    names
}

#[track_caller]
fn assert_fails(program: Program<'_>, advice: &str) {
    let output = program.json().exits(2);
    assert_contains(&output.all(), advice);
    assert_discreet(&output.all());
}

/// A scan that takes its state from `block`, which is the inside of a `terraform` block.
fn scan_block<'w>(world: &'w World, block: &str) -> Program<'w> {
    world.write("main.tf", &format!("terraform {{\n{block}\n}}\n"));
    world.scan(&[]).args(["--terraform-dir", "."])
}
