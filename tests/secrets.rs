//! Secrets, from a state or from the environment, appear in nothing that zonedrift puts out.

use serde_json::{Value, json};
use zonedrift_fakecloud::SlackFault;

use crate::support::{
    Certificate, MAIN, Managed, Postgres, Program, Record, World, assert_contains, assert_lacks,
    resource, state,
};

/// Every planted secret holds this word, and so does [`Postgres::PASSWORD`].
const PLANTED: &str = "planted";
const STATES: &[&str] = &[MAIN, "odd.tfstate", "cut.tfstate"];

/// A drifted world whose states hold secrets. Two are broken right at a secret.
fn world_with_secrets() -> World {
    let world = World::example();
    let certificate = Certificate {
        region: "us-east-1",
    };
    world.cloud.edit(|estate| {
        certificate.create(estate);
        estate.acm[0]["Tags"] = json!({"added": "by hand"});
    });
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));

    let mut resources = certificate.declared();
    resources[0]["instances"][0]["attributes"]["private_key"] = json!("planted-private-key");
    resources.push(resource(
        "aws_db_instance",
        "main",
        json!({"password": "planted-password"}),
    ));
    resources.extend(World::example_zone().declared());
    let mut main: Value = serde_json::from_str(&state(resources)).expect("JSON");
    main["outputs"] = json!({"token": {"value": "planted-output", "sensitive": true}});
    world.write(MAIN, &main.to_string());
    world.write(
        "odd.tfstate",
        r#"{"version": 4, "resources": "planted-odd"}"#,
    );
    world.write(
        "cut.tfstate",
        r#"{"version": 4, "outputs": {"key": {"value": "planted-cut"#,
    );
    world
}

fn with_secret_credentials(program: Program<'_>) -> Program<'_> {
    program
        .args(["--log-level", "debug"])
        .env("AWS_SECRET_ACCESS_KEY", "planted-aws-key")
        .env("AWS_SESSION_TOKEN", "planted-aws-token")
}

#[test]
fn no_report_holds_a_secret() {
    let world = world_with_secrets();
    for format in ["text", "markdown", "json"] {
        let scan = with_secret_credentials(world.scan(STATES)).args(["--format", format]);
        let output = scan.run().exits(2).all();
        for subject in [
            "aws_acm_certificate.us_east_1",
            "odd.tfstate",
            "cut.tfstate",
        ] {
            assert_contains(&output, subject);
        }
        assert_lacks(&output, PLANTED);
    }
}

#[test]
fn no_log_response_or_alert_holds_a_secret() {
    let (world, postgres) = (world_with_secrets(), Postgres::running());
    world.faults(|faults| faults.slack = Some(SlackFault::Down));
    let daemon = with_secret_credentials(world.serve(STATES))
        .config(r#"notify = [{ type = "slack", min_severity = "info" }]"#)
        .env("DATABASE_URL", postgres.url())
        .env("ZONEDRIFT_API_TOKEN", "planted-api-token")
        .start();
    daemon.wait_for_log("cannot send a message");
    world.faults(|faults| faults.slack = None);

    let alerts = world
        .wait_for_slack("aws_acm_certificate.us_east_1")
        .concat();
    let (findings, sources) = (daemon.api("findings"), daemon.api("sources"));
    assert_contains(&sources.to_string(), "cut off");
    for said in [
        alerts,
        findings.to_string(),
        sources.to_string(),
        daemon.stop().all(),
    ] {
        assert_lacks(&said, PLANTED);
        assert_lacks(&said, world.cloud.slack_url().rsplit('/').next().unwrap());
    }
}

#[test]
fn a_malformed_secret_setting_is_named_but_not_quoted() {
    let world = World::example();
    for variable in ["DATABASE_URL", "SLACK_WEBHOOK_URL"] {
        let output = world
            .serve(&[MAIN])
            .env(variable, "planted-nonsense")
            .run()
            .exits(2);
        assert_contains(&output.stderr, variable);
        assert_lacks(&output.all(), PLANTED);
    }
}
