//! `ignore_changes`, ignore rules, `.driftignore` and baselines.

use serde_json::json;
use zonedrift_fakecloud::Role;

use crate::support::{
    MAIN, Output, Program, Record, World, ZONE, assert_contains, assert_lacks, items, text,
};

const WWW: &str = "changed www.example.com";
const STRAY: &str = "unmanaged stray.example.com";
const NOTHING: [&str; 0] = [];

/// The TTL of `www` has changed, and nobody has declared `stray`.
fn drifted() -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "192.0.2.1").ttl(60));
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    world
}

fn hijack_www(world: &World) {
    world.edit_record(Record::a("www.example.com", "203.0.113.7").ttl(60));
}

fn www_ignoring(attributes: &str) -> String {
    let lifecycle = format!("lifecycle {{\n ignore_changes = {attributes}\n }}");
    format!("resource \"aws_route53_record\" \"www\" {{\n {lifecycle}\n}}\n")
}

/// Each as `name by ground: reason`.
#[track_caller]
fn ignored(output: &Output) -> Vec<String> {
    let report = output.report();
    assert_eq!(
        report["summary"]["ignored"],
        items(&report["ignored"]).len()
    );
    let mut lines = Vec::from_iter(items(&report["ignored"]).iter().map(|each| {
        let [name, by, reason] = ["name", "ignored_by", "reason"].map(|key| text(&each[key]));
        format!("{name} by {by}: {reason}")
    }));
    lines.sort();
    lines
}

#[track_caller]
fn changed_fields(scan: Program<'_>) -> Vec<String> {
    let report = scan.json().exits(1).report();
    let changed = items(&report["findings"])
        .iter()
        .filter(|each| each["kind"] == "changed");
    let fields = changed.flat_map(|finding| items(&finding["fields"]));
    fields.map(|diff| text(&diff["field"]).to_owned()).collect()
}

fn with_rule<'w>(world: &'w World, keys: &str) -> Program<'w> {
    world
        .scan(&[MAIN])
        .config(&format!(r#"ignore = [{{ {keys}, reason = "agreed" }}]"#))
}

#[test]
fn ignore_changes_hides_only_the_attributes_that_it_lists() {
    let world = drifted();
    world.write("infra/main.tf", &www_ignoring("[ttl]"));
    let scan = || world.scan(&[MAIN]).args(["--terraform-dir", "infra"]);
    let output = scan().json().exits(1);
    assert_eq!(output.findings(), [STRAY]);
    assert_eq!(
        ignored(&output),
        ["www.example.com by ignore_changes: ignore_changes = [ttl]"]
    );

    hijack_www(&world);
    assert_eq!(changed_fields(scan()), ["records"]);
    world.write("infra/main.tf", &www_ignoring("all"));
    assert_eq!(scan().json().findings(), [STRAY]);
    world.delete_record("www.example.com", "A");
    assert_eq!(scan().json().findings(), ["missing www.example.com", STRAY]);
}

#[test]
fn in_a_terraform_folder_from_says_that_it_reads_no_ignore_changes() {
    let world = drifted();
    world.write("main.tf", &www_ignoring("[tags]"));
    world.write(".terraform/environment", "default");
    assert_contains(
        &world.scan(&[MAIN]).run().exits(1).stderr,
        "--terraform-dir reads them",
    );
    assert_eq!(
        world
            .scan(&[MAIN])
            .args(["--terraform-dir", "."])
            .run()
            .exits(1)
            .stderr,
        ""
    );
}

#[test]
fn a_configuration_that_cannot_be_read_makes_the_scan_incomplete() {
    let world = drifted();
    world.write("infra/main.tf", "\nresource \"planted\" {{\n");
    for (folder, cause) in [("infra", "infra/main.tf:2"), ("infro", "infro")] {
        let output = world
            .scan(&[MAIN])
            .args(["--terraform-dir", folder])
            .json()
            .exits(2);
        assert_eq!(output.findings(), [WWW, STRAY]);
        let findings = output.report()["findings"].take();
        let changed = items(&findings)
            .iter()
            .find(|each| each["kind"] == "changed")
            .unwrap();
        assert_eq!(changed["ignore_changes_unknown"], true);
        assert_lacks(&changed["advice"].to_string(), "zonedrift reconcile");
        assert_contains(&output.errors()[0], cause);
        assert_lacks(&output.all(), "planted");
    }
}

#[test]
fn a_plain_scan_takes_the_backend_and_the_workspace_from_the_folder() {
    let world = drifted();
    world.write("terraform.tfstate", &world.read(MAIN));
    assert_eq!(world.scan(&[]).json().findings(), [WWW, STRAY]);
    world.write("main.tf", &www_ignoring("[ttl]"));
    assert_eq!(world.scan(&[]).json().findings(), [STRAY]);

    let backend = "backend \"s3\" {\n bucket = \"states\"\n key = \"dns\"\n }";
    world.write("backend.tf", &format!("terraform {{\n {backend}\n}}\n"));
    world.write(".terraform/environment", "prod");
    world.upload("states/env:/prod/dns", &world.read(MAIN));
    let report = world.scan(&[]).json().exits(1).report();
    assert_eq!(report["ignored"][0]["state"], "s3://states/env:/prod/dns");
    let elsewhere = world.scan(&[]).env("TF_WORKSPACE", "test").json().exits(2);
    assert_contains(&elsewhere.errors()[0], "s3://states/env:/test/dns");
}

#[test]
fn each_state_of_a_pattern_has_the_configuration_of_its_own_folder() {
    let world = drifted();
    let state = world.read(MAIN);
    world.upload("states/lax/terraform.tfstate", &state);
    world.upload("states/env:/prod/lax/terraform.tfstate", &state);
    world.upload("states/strict/terraform.tfstate", &state);
    world.write("repo/roots/lax/main.tf", &www_ignoring("[ttl]"));
    world.write("repo/roots/strict/main.tf", &www_ignoring("[]"));
    let scan = |table: &str| {
        world.write("repo/zonedrift.toml", &format!("[[state]]\n{table}\n"));
        world
            .scan(&[])
            .args(["--config", "repo/zonedrift.toml"])
            .json()
            .exits(1)
            .report()
    };

    let report = scan(
        "from = 's3://states/*/terraform.tfstate'\nworkspaces = '*'\nterraform_dir = 'roots/{dir}'",
    );
    let changed = items(&report["findings"])
        .iter()
        .filter(|each| each["kind"] == "changed");
    let states: Vec<_> = changed.map(|each| text(&each["state"])).collect();
    assert_eq!(states, ["s3://states/strict/terraform.tfstate"]);

    world.write("repo/roots/lax/terraform.tfstate", &state);
    for from in [
        "roots".into(),
        world.path("repo/roots").display().to_string(),
    ] {
        let report = scan(&format!("from = '{from}'\nterraform_dir = '{{dir}}'"));
        assert_eq!(report["summary"]["ignored"], 1, "{from}");
    }
    assert_eq!(scan("terraform_dir = 'roots/lax'")["summary"]["ignored"], 1);
}

#[test]
fn a_rule_ignores_what_matches_all_of_its_keys() {
    let world = drifted();
    for (keys, left) in [
        (r#"address = "aws_route53_record.www""#, &[STRAY][..]),
        (r#"name = "Stray.*.com.""#, &[WWW]),
        (r#"kind = ["unmanaged", "missing"]"#, &[WWW]),
        (r#"field = "ttl""#, &[STRAY]),
        (r#"zone = "example.com", type = "A""#, &[]),
        (r#"zone = "example.com", type = "TXT""#, &[WWW, STRAY]),
    ] {
        let output = with_rule(&world, keys)
            .json()
            .exits(i32::from(!left.is_empty()));
        assert_eq!(output.findings(), left, "{keys}");
        assert_eq!(ignored(&output).len(), 2 - left.len(), "{keys}");
    }
    hijack_www(&world);
    assert_eq!(
        changed_fields(with_rule(&world, r#"field = "ttl""#)),
        ["records"]
    );
}

#[test]
fn an_expired_rule_ignores_nothing_and_says_so() {
    let world = drifted();
    let until = |date| with_rule(&world, &format!(r#"field = "ttl", expires = {date}"#)).json();
    let today = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(10);
    for date in [
        today.strftime("%F").to_string(),
        "\"2999-01-01T00:00:00Z\"".into(),
    ] {
        assert_eq!(until(date).findings(), [STRAY]);
    }
    let expired = until("2020-01-31".into());
    assert_eq!(expired.findings(), [WWW, STRAY]);
    assert_contains(
        &expired.stderr,
        "zonedrift.toml, line 1: this ignore rule has expired",
    );
}

#[test]
fn a_driftignore_file_works_as_driftctl_or_windows_wrote_it() {
    let world = drifted();
    let stray = format!(r"aws_route53_record.{ZONE}_stray\.example\.com_A");
    world.write(
        ".driftignore",
        &format!("\u{feff}{stray} \r\n# TTLs\r\n\r\n[\r\n*.ttl\r\n"),
    );
    let output = world.scan(&[MAIN]).json().exits(0);
    let by_name = format!("stray.example.com by driftignore: {stray}");
    assert_eq!(
        ignored(&output),
        [&by_name, "www.example.com by driftignore: *.ttl"]
    );
    assert_contains(&output.stderr, ".driftignore, line 4: not a valid pattern");

    world.write(".driftignore", &format!("aws_route53_record\n!{stray}\n"));
    assert_eq!(world.scan(&[MAIN]).json().findings(), [STRAY]);
}

#[test]
fn what_is_ignored_is_counted_and_can_be_listed() {
    let world = drifted();
    world.write(".driftignore", "*.ttl");
    for format in ["text", "markdown"] {
        let scan = || with_rule(&world, r#"kind = "unmanaged""#).args(["--format", format]);
        let counted = scan().run().exits(0).stdout;
        assert_contains(&counted, "2 findings ignored by config, driftignore.");
        assert_lacks(&counted, "stray");
        let listed = scan().args(["--show-ignored"]).run().exits(0).stdout;
        for wanted in ["stray.example.com", "agreed", "www.example.com"] {
            assert_contains(&listed, wanted);
        }
    }
}

#[test]
fn a_baseline_fails_only_on_what_is_new() {
    let world = drifted();
    world.write("before.json", &world.scan(&[MAIN]).json().exits(1).stdout);
    let scan = || {
        world
            .scan(&[MAIN])
            .args(["--baseline", "before.json"])
            .json()
    };
    let known = scan().exits(0);
    assert_eq!(ignored(&known).len(), 2);
    world.write("before.json", &known.stdout);
    assert_eq!(scan().exits(0).findings(), NOTHING);

    world.delete_record("mail.example.com", "A");
    assert_eq!(scan().exits(1).findings(), ["missing mail.example.com"]);
}

#[test]
fn a_baseline_does_not_cover_a_further_field_or_another_value_of_a_known_finding() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.write("before.json", &world.scan(&[MAIN]).json().exits(1).stdout);
    let findings = || {
        world
            .scan(&[MAIN])
            .args(["--baseline", "before.json"])
            .json()
            .findings()
    };
    hijack_www(&world);
    assert_eq!(findings(), [WWW]);
    world.edit_record(Record::a("www.example.com", "203.0.113.66"));
    assert_eq!(findings(), [WWW]);
}

#[test]
fn a_baseline_that_is_absent_or_no_report_is_refused() {
    let world = World::example();
    for (path, cause) in [
        ("before.json", "cannot read the baseline"),
        (MAIN, "not a report"),
    ] {
        let output = world
            .scan(&[MAIN])
            .args(["--baseline", path])
            .run()
            .exits(2);
        assert_contains(&output.stderr, cause);
    }
}

#[test]
fn a_change_is_reported_but_not_restored_while_its_configuration_cannot_be_read() {
    const ROLE: &str = "arn:aws:iam::123456789012:role/writer";
    let world = drifted();
    world.cloud.edit(|estate| {
        estate.writers.push("writer".into());
        estate.roles.push(Role {
            arn: ROLE.into(),
            ..Role::default()
        });
    });
    world.write("infra/main.tf", "resource {{");
    let zone = format!(r#"reconcile.zone = [{{ id = "{ZONE}", role_arn = "{ROLE}" }}]"#);
    let daemon = world
        .serve(&[MAIN])
        .args(["--terraform-dir", "infra"])
        .config(&zone)
        .start();
    daemon.wait_for_findings("open", &[WWW, STRAY]);
    daemon.wait_for_polls();
    assert_eq!(world.cloud.writes(), 0);
    world.write("infra/main.tf", &www_ignoring("[]"));
    daemon.wait_for_findings("resolved", &[WWW]);
}

#[test]
fn a_daemon_lists_what_it_ignores_and_follows_edits() {
    let world = drifted();
    world.write("infra/main.tf", &www_ignoring("[ttl]"));
    let daemon = world
        .serve(&[MAIN])
        .args(["--terraform-dir", "infra"])
        .start();
    daemon.wait_for_findings("open", &[STRAY]);
    let page = daemon.wait_for("one ignored finding", "ignored", |page| page["total"] == 1);
    assert_eq!(page["items"][0]["ignored_by"], "ignore_changes");
    assert_lacks(
        &world.wait_for_slack("stray.example.com").concat(),
        "www.example.com",
    );

    world.write(".driftignore", "*_stray.*");
    let page = daemon.wait_for_findings("resolved", &[STRAY]);
    assert_eq!(page["items"][0]["resolution"], json!("ignored"));
    daemon.wait_for("its line", "ignored?ignored_by=driftignore", |page| {
        page["items"][0]["reason"] == "*_stray.*"
    });

    world.write("infra/main.tf", &www_ignoring("[]"));
    daemon.wait_for_findings("open", &[WWW]);
}
