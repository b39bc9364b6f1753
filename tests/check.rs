//! `check`, `schema` and `completions`.

use serde_json::Value;

use crate::support::{
    Certificate, GoogleZone, MAIN, Output, Postgres, Program, World, assert_contains, items, text,
};

/// Every table, and every form in which a value can be written.
const FULL_CONFIG: &str = r#"
from = ["main.tfstate"]
state_passphrase = { env = "HOME" }
interval = "90s"
fail_on = "warning"
listen = "127.0.0.1:0"
resolver = "127.0.0.1"
public_url = "https://drift.example.com"
rules.disabled = ["trailing-dot"]
limits.max_state_mib = 64
certificates.aws_expiry_warning = "14d"
external_dns.txt_prefixes = ["owner-"]
aws = { role_name = "reader", account = [{ id = "1234-5678-9012", profile = "dns" }] }
google.project = [{ id = "prod", access_token = { file = "token" } }]
api.token = [{ name = "ci", secret = { file = "token" }, access = "write" }]

[[state]]
from = "s3://states/*"
exclude = "old/*"
labels = { team = "web" }
backend = { use_lockfile = true, region = { env = "AWS_REGION" } }

[[ignore]]
reason = "agreed"
expires = "2999-01-31"
kind = ["changed", "missing"]
field = "ttl"

[[notify]]
type = "alertmanager"
url = "http://127.0.0.1:9"
headers = { Authorization = { file = "token" } }
match = { zone = "example.com", labels = { team = ["web"] } }
"#;

fn check<'w>(world: &'w World, state: &str) -> Program<'w> {
    world.zonedrift("check").args(["--from", state])
}

/// The line of the table about a source, with single spaces.
#[track_caller]
fn row(output: &Output, source: &str) -> String {
    let mut rows = output
        .stdout
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let row = rows.rfind(|cells| {
        cells
            .iter()
            .skip(1)
            .take(2)
            .any(|cell| cell.trim_matches(['(', ')']) == source)
    });
    row.unwrap_or_else(|| panic!("no row for {source} in:\n{}", output.all()))
        .join(" ")
}

#[test]
fn drift_is_no_failure_and_each_source_has_a_row() {
    let world = World::example();
    world.delete_record("www.example.com", "A");
    let output = check(&world, "*.tfstate").run().exits(0);
    assert_eq!(row(&output, "*.tfstate"), "ok *.tfstate 1 state");
    assert_eq!(row(&output, MAIN), "ok main.tfstate 4 supported resources");
    assert_eq!(
        row(&output, "route53://Z0EXAMPLECOM"),
        "ok example.com (route53://Z0EXAMPLECOM) 4 records"
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn every_missing_permission_is_named_in_one_run() {
    let world = World::empty();
    let (certificate, google) = (
        Certificate {
            region: "eu-west-1",
        },
        GoogleZone { project: "prod" },
    );
    world.apply(MAIN, &[&World::example_zone(), &certificate, &google]);
    world.faults(|faults| {
        faults.deny_actions = vec![
            "route53:ListResourceRecordSets".into(),
            "s3:GetObject".into(),
        ];
        faults.deny_acm = true;
        faults.deny_projects = vec!["prod".into()];
    });
    let output = check(&world, "main.tfstate,s3://states/dns").run().exits(2);
    for (source, permission) in [
        ("s3://states/dns", "s3:GetObject"),
        ("route53://Z0EXAMPLECOM", "route53:ListResourceRecordSets"),
        ("acm://123456789012/eu-west-1", "acm:DescribeCertificate"),
        ("clouddns://prod/public", "dns."),
    ] {
        assert_contains(&row(&output, source), "FAILED");
        assert_contains(&output.stdout, &format!("grant {permission}"));
    }
    assert_contains(&output.stdout, "4 of 6 checks failed.");
}

#[test]
fn a_terraform_folder_is_tried_although_nothing_has_drifted() {
    let world = World::example();
    let check = || check(&world, MAIN).args(["--terraform-dir", "infra"]).run();
    assert_contains(&row(&check().exits(2), "terraform://infra"), "FAILED");
    world.write(
        "infra/main.tf",
        "resource \"aws_route53_record\" \"www\" {}\n",
    );
    assert_contains(&row(&check().exits(0), "terraform://infra"), "ok");
}

#[test]
fn a_role_that_may_not_create_tables_is_named_by_check_and_by_serve() {
    let (world, postgres) = (World::example(), Postgres::running());
    postgres.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    postgres.query(&format!(
        "CREATE ROLE guest LOGIN PASSWORD '{}'",
        Postgres::PASSWORD
    ));
    let url = postgres.url().replacen("zonedrift", "guest", 1);
    for program in [check(&world, MAIN), world.serve(&[MAIN])] {
        let output = program.env("DATABASE_URL", &url).run().exits(2);
        assert_contains(&output.all(), "may not create tables");
    }
}

#[test]
fn a_database_that_is_read_only_fails() {
    let (world, postgres) = (World::example(), Postgres::running());
    postgres.query("ALTER ROLE zonedrift SET default_transaction_read_only = on");
    let output = check(&world, MAIN)
        .env("DATABASE_URL", postgres.url())
        .run()
        .exits(2);
    assert_contains(&row(&output, "database"), "is read-only");
}

#[test]
fn the_audit_log_is_tried_when_attribution_is_on() {
    let world = World::example();
    let attributing = || check(&world, MAIN).config("attribution = true").run();
    assert_contains(&row(&attributing().exits(0), "attribution"), "can be read");
    world.faults(|faults| faults.deny_actions = vec!["cloudtrail:LookupEvents".into()]);
    assert_contains(
        &row(&attributing().exits(2), "attribution"),
        "grant cloudtrail:LookupEvents",
    );
    check(&world, MAIN)
        .config("attribution = false")
        .run()
        .exits(0);
}

#[test]
fn the_daemons_settings_and_database_are_checked_too() {
    let (world, postgres) = (World::example(), Postgres::running());
    let with_database = |url: &str| check(&world, MAIN).env("DATABASE_URL", url).run();
    assert_contains(
        &row(&with_database(&postgres.url()).exits(0), "database"),
        "ok",
    );
    let wrong = format!("{}_absent", postgres.url());
    assert_contains(&row(&with_database(&wrong).exits(2), "database"), "FAILED");

    let open = check(&world, MAIN)
        .config(r#"listen = "0.0.0.0:8080""#)
        .run()
        .exits(0);
    assert_contains(
        &row(&open, "config"),
        "warning config `serve` would not start",
    );
    let unsigned = r#"notify = [{ type = "webhook", url = "https://hooks.example.com" }]"#;
    assert_contains(
        &check(&world, MAIN).config(unsigned).run().exits(2).stderr,
        "signing_secret",
    );
}

/// JSON Schema, as far as ours goes; any other keyword fails the test.
fn is_valid(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else {
        return schema == true;
    };
    let members = || value.as_object().into_iter().flatten();
    let passing = |all| {
        items(all)
            .iter()
            .filter(|each| is_valid(value, each, root))
            .count()
    };
    let has_type = |name: &Value| match text(name) {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "integer" => value.is_i64(),
        "boolean" => value.is_boolean(),
        _ => false,
    };
    keywords
        .iter()
        .all(|(keyword, rule)| match keyword.as_str() {
            "$ref" => is_valid(
                value,
                root.pointer(&text(rule)[1..]).expect("a definition"),
                root,
            ),
            "anyOf" => passing(rule) > 0,
            "oneOf" => passing(rule) == 1,
            "enum" => items(rule).contains(value),
            "type" => rule
                .as_array()
                .map_or_else(|| has_type(rule), |all| all.iter().any(has_type)),
            "required" => items(rule).iter().all(|key| value.get(text(key)).is_some()),
            "properties" => members().all(|(key, member)| {
                rule.get(key)
                    .is_none_or(|schema| is_valid(member, schema, root))
            }),
            "additionalProperties" => members().all(|(key, member)| {
                schema["properties"].get(key).is_some() || is_valid(member, rule, root)
            }),
            "items" => value
                .as_array()
                .into_iter()
                .flatten()
                .all(|item| is_valid(item, rule, root)),
            "minItems" => value
                .as_array()
                .is_none_or(|all| Some(all.len() as u64) >= rule.as_u64()),
            "minimum" => !value.is_i64() || value.as_i64() >= rule.as_i64(),
            "maximum" => !value.is_i64() || value.as_i64() <= rule.as_i64(),
            "$schema" | "$defs" | "title" | "description" | "default" | "format" => true,
            other => panic!("the schema has the new keyword `{other}`"),
        })
}

#[test]
fn the_schema_and_the_binary_agree_on_what_is_valid() {
    let world = World::example();
    world.write("token", "0123456789abcdef0123456789abcdef\n");
    let schema = world.zonedrift("schema").run().exits(0).report();
    let verdicts = |config: &str| {
        let output = world.zonedrift("check").config(config).run();
        let value = toml::from_str(config).expect("TOML");
        (
            output.stdout.contains("valid"),
            is_valid(&value, &schema, &schema),
        )
    };
    assert_eq!(verdicts(FULL_CONFIG), (true, true));

    for (right, wrong) in [
        ("interval", "intervall"),
        ("exclude", "excludes"),
        ("profile", "profil"),
        ("field", "fields"),
        ("zone =", "zones ="),
        ("txt_prefixes", "txt_prefix"),
        ("reason = \"agreed\"", ""),
        ("\"changed\"", "\"chanced\""),
        ("= 64", "= 0"),
        ("{ env = \"HOME\" }", "\"in place\""),
    ] {
        assert_eq!(
            verdicts(&FULL_CONFIG.replace(right, wrong)),
            (false, false),
            "{wrong}"
        );
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let world = World::empty();
    for shell in ["bash", "zsh", "fish"] {
        let script = world
            .zonedrift("completions")
            .args([shell])
            .run()
            .exits(0)
            .stdout;
        for word in ["scan", "check", "terraform-dir", "baseline"] {
            assert_contains(&script, word);
        }
    }
}

#[test]
fn a_route_whose_labels_no_state_has_is_warned_of() {
    let world = World::example();
    let warns = |team: &str| {
        let url = world.cloud.alertmanager_url();
        let config = format!(
            "state = [{{ from = '{MAIN}', labels.team = 'web' }}]
             notify = [{{ type = 'alertmanager', url = '{url}', match.labels.team = '{team}' }}]"
        );
        let output = world.zonedrift("check").config(&config).run().exits(0);
        output.stdout.contains("no state has the labels")
    };
    assert!(warns("wbe"));
    assert!(!warns("w*"));
}
