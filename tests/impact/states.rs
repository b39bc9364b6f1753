//! Which state a plan is for, and what happens when that or the estate is unclear.

use serde_json::json;

use super::plans::{Plan, record};
use super::{OTHER, apply_records, lines, main_plan, two_teams};
use crate::support::{MAIN, Record, World, ZONE, assert_contains, assert_lacks};

#[test]
fn a_plan_of_no_known_state_is_a_new_state() {
    let world = two_teams();
    let plan = Plan::empty().create("old", &record("old", "CNAME", "gone.example.com"));
    let report = plan.explain(&world).json().exits(1).report();
    assert_eq!(report["impact"]["state"], json!(null));
    assert_eq!(lines(&report), ["+dangling old.example.com by old"]);
}

#[test]
fn sharing_one_record_with_a_state_does_not_make_a_plan_that_state_s() {
    let world = World::example();
    let mut shared = record("www.example.com", "A", "192.0.2.1");
    shared["fqdn"] = "www.example.com".into();
    let report = Plan::empty()
        .add("aws_route53_record.www", &["delete"], &shared)
        .explain(&world)
        .json()
        .exits(1)
        .report();
    assert_eq!(lines(&report), ["+missing www.example.com by www"]);
}

#[test]
fn a_plan_that_fits_two_copies_needs_a_name() {
    let world = World::example();
    world.write("copy.tfstate", &world.read(MAIN));
    let plan = main_plan(&world).delete("mail");
    assert_contains(
        &plan.explain(&world).run().exits(2).stderr,
        "fits several states: copy.tfstate and main.tfstate",
    );
    assert_contains(
        &plan
            .explain(&world)
            .args(["--state=typo"])
            .run()
            .exits(2)
            .stderr,
        "--state names typo",
    );
    let report = plan
        .explain(&world)
        .args(["--state", MAIN])
        .json()
        .exits(1)
        .report();
    assert_eq!(report["impact"]["introduced"][0]["state"], "copy.tfstate");
}

#[test]
fn a_name_that_the_plan_contradicts_and_two_plans_for_one_state_are_refused() {
    let world = two_teams();
    let explain = || main_plan(&world).explain(&world);
    assert_contains(
        &explain().args(["--state", OTHER]).run().exits(2).stderr,
        "fits main.tfstate",
    );
    assert_contains(
        &explain()
            .args(["--format=text", "plan.json"])
            .run()
            .exits(2)
            .stderr,
        "two plans are for",
    );
}

#[test]
fn an_incomplete_view_never_passes_the_gate() {
    let incomplete = |world: &World, plan: Plan, source: &str| {
        let output = plan
            .explain(world)
            .args(["--format=markdown"])
            .run()
            .exits(2);
        assert_contains(output.stdout.lines().next().unwrap(), source);
        assert_lacks(&output.stdout, "Safe");
    };
    let world = two_teams();
    let mut unfinished = main_plan(&world);
    unfinished.document["errored"] = true.into();
    incomplete(&world, unfinished, "Incomplete: `plan 1`");
    incomplete(
        &world,
        main_plan(&world).does("www", &["teleport"]),
        "Incomplete: `plan 1`",
    );

    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    incomplete(
        &world,
        main_plan(&world),
        "Incomplete: `route53://Z0EXAMPLECOM`",
    );

    let world = two_teams();
    world.write(OTHER, "{");
    incomplete(&world, main_plan(&world), "Incomplete: `other.tfstate`");
}

#[test]
fn settings_that_are_meant_for_other_commands_do_not_change_the_exit_status() {
    let world = two_teams();
    main_plan(&world).save(&world, "plan.json");
    let explain = || world.zonedrift("explain").args(["plan.json"]);
    assert_eq!(
        explain()
            .env("ZONEDRIFT_FROM", MAIN)
            .json()
            .exits(0)
            .report()["impact"],
        json!(null)
    );

    let config = "from = 'main.tfstate'\nstate_passphrase = { env = 'NOT_SET_HERE' }";
    assert_eq!(
        explain().config(config).json().exits(0).report()["impact"]["complete"],
        false
    );
    explain()
        .config(config)
        .args(["--fail-on=warning"])
        .run()
        .exits(2);
}

#[test]
fn a_scan_shows_shared_records_and_names_a_stale_copy() {
    let world = World::example();
    apply_records(&world, OTHER, &[Record::a("www.example.com", "192.0.2.1")]);
    let copy = world.read(OTHER);
    world.write(OTHER, &copy.replace("00000000-0000", "11111111-1111"));
    let scan = || world.scan(&[MAIN, OTHER]);
    let report = scan().json().exits(0).report();
    assert_eq!(
        report["shared"][0]["owners"][1],
        json!({"state": OTHER, "address": "aws_route53_record.www"})
    );
    assert_eq!(report["notes"], json!([]));
    assert_contains(
        &scan().run().stdout,
        "main.tfstate and other.tfstate share www.example.com A",
    );

    world.write(OTHER, &copy.replace("\"serial\": 1", "\"serial\": 0"));
    assert_contains(
        &scan().run().exits(0).stdout,
        "other.tfstate looks like a stale copy of main.tfstate",
    );
}
