//! The flags, variables and output that driftctl's users have in their scripts.

use serde_json::{Value, json};

use crate::support::{MAIN, Record, World, ZONE, assert_contains, assert_lacks, items};

const FROM: &str = "tfstate://main.tfstate";
const MAIL: &str = "missing mail.example.com";
const STRAY: &str = "unmanaged stray.example.com";

fn drifted() -> World {
    let world = World::example();
    world.delete_record("mail.example.com", "A");
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    world
}

#[test]
fn its_command_line_gives_its_json_and_its_exit_status() {
    let world = drifted();
    let line = "--to aws+tf --quiet --only-unmanaged --deep --tf-provider-version 5.0.0 \
                --tf-lockfile lock.hcl -o console:// -o json://result.json";
    let output = world.scan(&[FROM]).args(line.split(' ')).run().exits(1);
    assert_contains(&output.stdout, "2 findings");

    let result: Value = serde_json::from_str(&world.read("result.json")).unwrap();
    let record =
        |name| json!({"id": format!("{ZONE}_{name}.example.com_A"), "type": "aws_route53_record"});
    assert_eq!(result["missing"], json!([record("mail")]));
    assert_eq!(result["unmanaged"], json!([record("stray")]));
    for managed in [
        record("www"),
        json!({"id": ZONE, "type": "aws_route53_zone"}),
    ] {
        assert!(items(&result["managed"]).contains(&managed), "{result}");
    }
    let totals = ["resources", "managed", "unmanaged", "missing"];
    assert_eq!(
        totals.map(|name| &result["summary"][format!("total_{name}")]),
        [5, 3, 1, 1]
    );
    assert_eq!(result["coverage"], 60);
}

#[test]
fn an_ignored_resource_is_in_none_of_its_lists() {
    let args = ["--ignore", "*_mail.*,*_stray.*", "-o", "json://stdout"];
    let world = drifted();
    let result = world.scan(&[FROM]).args(args).run().exits(0).report();
    assert_eq!(result["summary"]["total_resources"], 3);
    assert_eq!(result["coverage"], 100);
}

#[test]
fn its_variables_stand_for_flags_and_a_flag_replaces_its_variable() {
    let world = drifted();
    world.upload("states/dns.tfstate", &world.read(MAIN));
    world.write("mail.ignore", "*_mail.*");
    world.write("stray.ignore", "*_stray.*");
    let scan = || {
        (world
            .scan(&[])
            .env("DCTL_FROM", format!("{FROM},tfstate+s3://states/*.tfstate")))
        .env("DCTL_OUTPUT", "json:///dev/stdout")
        .env("DCTL_DRIFTIGNORE", "mail.ignore")
        .env("DCTL_QUIET", "true")
    };
    let output = scan().run().exits(1);
    assert_eq!(output.findings(), [STRAY]);
    assert_eq!(output.report()["summary"]["states"], 2);

    let output = scan()
        .args(["-f", FROM, "--driftignore", "stray.ignore"])
        .run()
        .exits(1);
    assert_eq!(output.findings(), [MAIL]);
    assert_eq!(output.report()["summary"]["states"], 1);
    assert_contains(&scan().args(["-o", "console://"]).run().stdout, "1 finding");
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let world = drifted();
    let names = [
        "ZONEDRIFT_FROM",
        "ZONEDRIFT_CONFIG",
        "ZONEDRIFT_FAIL_ON",
        "DCTL_OUTPUT",
        "DCTL_FILTER",
        "DCTL_IGNORE",
    ];
    world.write(".driftignore", "*_mail.*");
    let scan = names
        .into_iter()
        .fold(world.scan(&[]), |scan, name| scan.env(name, ""));
    assert_eq!(scan.env("DCTL_FROM", FROM).json().findings(), [STRAY]);
}

#[test]
fn ignore_replaces_the_file_and_a_missing_file_is_only_a_warning() {
    let world = drifted();
    world.write(".driftignore", "*");
    let patterns = "aws_route53_record,!*_stray.*";
    assert_eq!(
        world
            .scan(&[FROM])
            .args(["--ignore", patterns])
            .json()
            .findings(),
        [STRAY]
    );

    let output = world
        .scan(&[FROM])
        .args(["--driftignore", "absent"])
        .json()
        .exits(1);
    assert_eq!(output.findings(), [MAIL, STRAY]);
    assert_contains(&output.stderr, "absent does not exist");
}

#[test]
fn what_is_not_supported_is_refused_and_not_passed_over() {
    let world = World::example();
    for (args, advice) in [
        (["--filter", "Type=='aws_route53_zone'"], "use .driftignore"),
        (["-o", "html://report.html"], "markdown://PATH"),
        (
            ["-o", "json://no/such/folder.json"],
            "cannot write no/such/folder.json",
        ),
        (["--to", "azure+tf"], "aws+tf"),
    ] {
        assert_contains(
            &world.scan(&[FROM]).args(args).run().exits(2).stderr,
            advice,
        );
    }
}

#[test]
fn help_and_errors_show_no_secret_variable() {
    let world = World::empty();
    let names = [
        "DCTL_TFC_TOKEN",
        "DCTL_HEADERS",
        "DCTL_AZURERM_ACCOUNT_KEY",
        "ZONEDRIFT_FROM",
    ];
    let scan = || {
        names
            .into_iter()
            .fold(world.scan(&[]), |scan, name| scan.env(name, "planted"))
    };
    assert_lacks(&scan().args(["--help"]).run().exits(0).all(), "planted");

    let refusal = scan()
        .args(["-f", &format!("tfstate+{}", world.cloud.url())])
        .run()
        .exits(2);
    assert_contains(&refusal.stderr, "NAME=VALUE");
    assert_lacks(&refusal.all(), "planted");
}
