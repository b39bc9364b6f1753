//! A folder is read as Terraform reads it, and advice says where its commands run.

use serde_json::{Value, json};

use crate::support::{
    MAIN, Record, World, ZONE, Zone, assert_contains, items, resource, state, text,
};

/// The state is at each of `paths`, and `www` has been edited.
fn drifted(paths: &[&str]) -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    paths
        .iter()
        .for_each(|path| world.write(path, &world.read(MAIN)));
    world
}

fn commands(finding: &Value) -> Vec<&str> {
    items(&finding["advice"])
        .iter()
        .filter_map(|step| step["command"].as_str())
        .collect()
}

#[test]
fn each_workspace_gets_commands_that_select_it() {
    let world = drifted(&[
        "dns/terraform.tfstate",
        "dns/terraform.tfstate.d/it's/terraform.tfstate",
    ]);
    world.write("dns/main.tf", "");
    world.write("dns/.terraform/environment", "prod");
    let scan = world
        .scan(&[])
        .args(["--terraform-dir", "dns", "--workspaces", "*"]);
    let report = scan.json().exits(1).report();
    let mut first = Vec::from_iter(
        items(&report["findings"])
            .iter()
            .map(|each| commands(each)[0]),
    );
    first.sort();
    assert_eq!(
        first,
        [
            r"(cd dns && TF_WORKSPACE='it'\''s' terraform apply -target=aws_route53_record.www)",
            "(cd dns && TF_WORKSPACE=default terraform apply -target=aws_route53_record.www)",
        ]
    );
}

#[test]
fn the_quick_fix_works_as_it_is_printed() {
    let world = drifted(&["dns/terraform.tfstate.d/prod/terraform.tfstate"]);
    world
        .cloud
        .edit(|estate| estate.writers.push("test".into()));
    world.write("dns/main.tf", "");
    world.write("dns/.terraform/environment", "prod");
    let scan = || world.scan(&[]).args(["--terraform-dir", "dns"]);
    let report = scan().json().exits(1).report();
    let command = commands(&report["findings"][0])[1];
    let arguments = command
        .strip_prefix("zonedrift reconcile ")
        .unwrap()
        .split(' ');

    world.write("dns/.terraform/environment", "staging");
    world
        .zonedrift("reconcile")
        .args(arguments)
        .args(["--yes"])
        .run()
        .exits(0);
    scan().env("TF_WORKSPACE", "prod").run().exits(0);
}

#[test]
fn tf_data_dir_holds_the_workspace_and_is_in_the_commands() {
    let world = drifted(&["terraform.tfstate.d/prod/terraform.tfstate"]);
    world.write("main.tofu", "");
    world.write(".terraform/environment", "staging");
    world.write(".data/environment", "prod");
    let report = world
        .scan(&[])
        .env("TF_DATA_DIR", ".data")
        .json()
        .exits(1)
        .report();
    assert_eq!(
        commands(&report["findings"][0])[0],
        "TF_DATA_DIR=.data TF_WORKSPACE=prod tofu apply -target=aws_route53_record.www"
    );
    assert_contains(
        commands(&report["findings"][0])[1],
        "TF_DATA_DIR=.data zonedrift reconcile",
    );
}

#[test]
fn a_terragrunt_tree_is_read_from_each_units_cache() {
    let world = drifted(&[]);
    world.write("root.hcl", "");
    let generate = |unit: &str, copy: &str, key: &str| {
        let backend = format!("backend \"s3\" {{\n bucket = \"states\"\n key = \"{key}\"\n }}");
        let folder = format!("{unit}/.terragrunt-cache/{copy}/module");
        world.write(
            &format!("{folder}/backend.tf"),
            &format!("terraform {{\n {backend}\n}}\n"),
        );
        folder
    };
    world.upload("states/dns", &world.read(MAIN));
    world.upload("states/web", &state(Vec::new()));
    for (unit, key) in [("prod/dns", "dns"), ("prod/web", "web")] {
        world.write(&format!("{unit}/terragrunt.hcl"), "");
        generate(unit, "unused", "absent");
        world.write(
            &format!("{}/.terraform/environment", generate(unit, "used", key)),
            "default",
        );
    }
    let report = world.scan(&[]).json().exits(1).report();
    assert_eq!(report["summary"]["states"], 2);
    assert_eq!(
        commands(&report["findings"][0])[0],
        "(cd prod/dns && TF_WORKSPACE=default terragrunt apply -target=aws_route53_record.www)"
    );

    world.write("prod/mail/terragrunt.hcl", "");
    let report = world.scan(&[]).json().exits(2).report();
    assert_eq!(report["errors"][0]["source"], "prod/mail");
    assert_eq!(report["findings"][0]["name"], "www.example.com");
}

#[test]
fn only_the_state_that_a_folder_is_initialised_for_gets_a_command_that_changes_anything() {
    let world = drifted(&["terraform.tfstate"]);
    ["states/prod", "states/staging"]
        .iter()
        .for_each(|key| world.upload(key, &world.read(MAIN)));
    world.write("dns/main.tf", "terraform {\n backend \"s3\" {}\n}\n");
    let backend = json!({"type": "s3", "config": {"bucket": "states", "key": "prod"}});
    world.write(
        "dns/.terraform/terraform.tfstate",
        &json!({"backend": backend}).to_string(),
    );
    let scan = world
        .scan(&["s3://states/*", "terraform.tfstate"])
        .args(["--terraform-dir", "dns"]);
    let report = scan.json().exits(1).report();
    assert_eq!(items(&report["findings"]).len(), 3);
    for finding in items(&report["findings"]) {
        let applies = commands(finding)
            .iter()
            .any(|each| each.contains("terraform apply"));
        assert_eq!(
            applies,
            finding["state"] == "s3://states/prod",
            "{finding:#}"
        );
        assert_contains(
            text(&finding["advice"][2]["text"]),
            "run the same configuration",
        );
    }
}

#[test]
fn there_is_no_quick_fix_that_would_read_another_state() {
    let world = drifted(&[]);
    world.upload("states/team@prod/dns", &world.read(MAIN));
    let quick_fixes = |arguments: &[&str]| {
        let scan = world
            .scan(&["s3://states/team@prod/dns"])
            .args(arguments.iter().copied());
        let report = scan.json().exits(1).report();
        let commands = commands(&report["findings"][0]).into_iter();
        String::from_iter(commands.filter(|each| each.starts_with("zonedrift")))
    };
    assert_contains(&quick_fixes(&[]), "--from 's3://states/team@prod/dns'");
    assert_eq!(quick_fixes(&["--headers", "X-Environment=prod"]), "");
}

#[test]
fn the_providers_variables_ignore_tags() {
    let world = World::empty();
    let zone = json!({"zone_id": ZONE, "name": "example.com", "tags_all": {}});
    world.apply(MAIN, &[&Zone::new(ZONE, "example.com")]);
    world.write(
        MAIN,
        &state(vec![resource("aws_route53_zone", "main", zone)]),
    );
    world
        .cloud
        .edit(|estate| estate.route53[0]["Tags"] = json!({"scanned": "1", "k8s/a": "2"}));
    let scan = || {
        world
            .scan(&[MAIN])
            .env("TF_AWS_IGNORE_TAGS_KEYS", "other, scanned")
    };
    let report = scan().json().exits(1).report();
    assert_eq!(text(&report["findings"][0]["fields"][0]["field"]), "tags");
    scan()
        .env("TF_AWS_IGNORE_TAGS_KEY_PREFIXES", "k8s/")
        .run()
        .exits(0);
}
