//! Mistakes in the config file, and the settings that open a state.

use std::fs;

use serde_json::json;
use zonedrift_fakecloud::Role;

use crate::support::{MAIN, World, assert_contains, assert_lacks, repository};

const PASSPHRASE: &str = "correct-horse-battery-staple";

#[test]
fn an_error_names_its_line_and_quotes_no_secret() {
    let world = World::example();
    for (mistake, cause) in [
        (
            r#"database_url = "postgres://me:planted@db/app""#,
            "this is a secret",
        ),
        (
            r#"slack_url = "https://hooks.example.com/planted""#,
            "unknown field `slack_url`",
        ),
        (r#"api.token = "planted""#, "expected a list"),
        (r#"api.token = ["planted"]"#, "expected a table"),
        ("state_passphrase = planted", ""),
        (r#"state_passphrase = "planted"#, ""),
        ("interval = 60", "expected a string in quotes"),
        (r#"interval = "60""#, "with its unit"),
        (
            r#"state = [{ from = "pg://", backend = "password=planted" }]"#,
            "expected a table",
        ),
        (
            r#"state = [{ from = "ftp://me:planted@host/dns" }]"#,
            "not a supported backend",
        ),
        (
            r#"state = [{ from = "s3://a/b", backend.secret = "planted" }]"#,
            "no setting `secret`",
        ),
        (
            r#"state = [{ from = "s3://a/b", backend.token.env = "planted" }]"#,
            "is not set",
        ),
        (
            r#"state = [{ from = "s3://a/b", backend.token.env = "TOKEN" }]"#,
            "TOKEN is not set",
        ),
        (
            r#"state = [{ name = "dns" }]"#,
            "needs `from` or `terraform_dir`",
        ),
        (
            r#"notify = [{ type = "slack", url = "https://a.test/planted" }]"#,
            "is a secret",
        ),
        (
            r#"notify = [{ type = "slack", url.file = "https://a.test/planted" }]"#,
            "takes the path",
        ),
        (
            r#"notify = [{ type = "slack", headers = "Key: planted" }]"#,
            "expected a table",
        ),
        (
            r#"aws.account = [{ id = "123456789012" }]"#,
            "`aws.role_name`",
        ),
        (
            r#"aws.account = [{ role_arn = "reader" }]"#,
            "must look like",
        ),
        (
            r#"ignore = [{ name = "www.example.com" }]"#,
            "missing field `reason`",
        ),
        (
            r#"ignore = [{ reason = "noise" }]"#,
            "would ignore everything",
        ),
        (
            r#"ignore = [{ reason = "noise", kind = [] }]"#,
            "the list is empty",
        ),
        (r#"ignore = [{ reason = "noise", field = "" }]"#, "is empty"),
        (
            r#"ignore = [{ reason = "x", field = "ttl", expires = "01/02/2027" }]"#,
            "expected a date",
        ),
    ] {
        let config = format!("# A comment\r\nfrom = \"{MAIN}\"\r\n{mistake}");
        let output = world.zonedrift("check").config(&config).run().exits(2);
        assert_contains(&output.stderr, "zonedrift.toml, line 3: ");
        assert_contains(&output.stderr, cause);
        assert_lacks(&output.all(), "planted");
    }
}

#[test]
fn an_error_in_a_later_table_names_that_tables_line() {
    let world = World::example();
    let config = "[[state]]\nfrom = 'main.tfstate'\n\n[[state]]\nfrom = 's3://states'";
    assert_contains(
        &world.scan(&[]).config(config).run().exits(2).stderr,
        "line 4: ",
    );
}

#[test]
fn a_url_that_is_refused_is_shown_without_its_password_or_query() {
    let world = World::empty();
    for url in [
        "ftp://me:planted@host/a",
        "ftp://host/a?key=a@planted",
        "ftp://me:planted?@host",
    ] {
        assert_lacks(&world.scan(&[url]).run().exits(2).all(), "planted");
    }
}

#[test]
fn an_account_with_only_an_id_gets_the_role_in_the_partition_of_the_region() {
    let (world, id) = (World::example(), "111122223333");
    world.cloud.edit(|estate| {
        let arn = format!("arn:aws-us-gov:iam::{id}:role/reader");
        estate.roles.push(Role {
            arn,
            ..Role::default()
        });
        estate.route53[0]["Account"] = json!(id);
    });
    let config = format!(r#"aws = {{ role_name = "reader", account = [{{ id = "{id}" }}] }}"#);
    let scan = |region| {
        let scan = world
            .scan(&[MAIN])
            .env("AWS_ENDPOINT_URL_STS", world.cloud.url());
        scan.config(&config).env("AWS_REGION", region).run()
    };
    scan("us-gov-west-1").exits(0);
    assert_contains(&scan("us-east-1").exits(2).stdout, "sts:AssumeRole");
}

#[test]
fn an_encrypted_state_opens_only_with_its_passphrase() {
    let world = World::empty();
    fs::copy(
        repository("tests/fixtures/encrypted/terraform.tfstate"),
        world.path(MAIN),
    )
    .unwrap();
    world.write("passphrase", &format!("{PASSPHRASE}\r\n"));
    let scan = || world.scan(&[MAIN]).args(["--log-level", "debug"]);
    let from_file = || scan().config(r#"state_passphrase.file = "passphrase""#);

    let opened = from_file().json();
    let counts = json!({"aws_route53_record": 1, "aws_route53_zone": 1});
    assert_eq!(opened.report()["summary"]["resources"], counts);
    assert_lacks(&opened.all(), PASSPHRASE);

    let wrong = from_file()
        .env("ZONEDRIFT_STATE_PASSPHRASE", "planted")
        .json()
        .exits(2);
    assert_contains(
        &wrong.errors()[0],
        "the passphrase does not decrypt the state",
    );
    assert_lacks(&wrong.all(), "planted");
    assert_contains(
        &scan().json().exits(2).errors()[0],
        "set ZONEDRIFT_STATE_PASSPHRASE",
    );
}
