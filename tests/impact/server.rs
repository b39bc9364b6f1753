//! `explain --server`, and the daemon's route behind it.

use reqwest::Method;
use serde_json::json;

use super::plans::record;
use super::{OTHER, lines, main_plan, two_teams};
use crate::support::{
    MAIN, Postgres, Program, Response, Scripted, World, ZONE, assert_contains, assert_lacks,
    eventually,
};

const READER: &str = "a-token-that-may-only-read";

fn ask<'w>(world: &'w World, url: &str) -> Program<'w> {
    world
        .zonedrift("explain")
        .args(["plan.json", "--fail-on=warning", "--server", url])
}

#[test]
fn a_read_token_gets_the_answer_that_the_estate_gives_and_nothing_is_stored() {
    let (world, postgres) = (two_teams(), Postgres::running());
    let plan = main_plan(&world).delete("www");
    let expected = plan.explain(&world).json().exits(1).report();
    let daemon = world
        .serve(&[MAIN, OTHER])
        .config("api.token = [{ name = 'ci', secret = { env = 'READER' }, access = 'read' }]")
        .env("READER", READER)
        .env("DATABASE_URL", postgres.url())
        .start();
    let url = daemon.url();
    let answer = eventually("a complete impact", || {
        let report = ask(&world, &url)
            .env("ZONEDRIFT_API_TOKEN", READER)
            .json()
            .report();
        if report["impact"]["complete"] == true {
            Ok(report)
        } else {
            Err(report.to_string())
        }
    });
    assert_eq!(answer, expected);
    assert_eq!(
        postgres.query("SELECT (SELECT count(*) FROM findings) + (SELECT count(*) FROM actions)"),
        "0"
    );
    assert_contains(
        &ask(&world, &url).run().exits(2).stderr,
        "set ZONEDRIFT_API_TOKEN",
    );
}

#[test]
fn the_daemon_says_what_it_cannot_read_and_what_it_does_not_watch() {
    let world = two_teams();
    let daemon = world.serve(&[MAIN, OTHER]).start();
    daemon.wait_until_complete();
    let mut elsewhere = record("www.example.net", "A", "192.0.2.7");
    elsewhere["zone_id"] = "Z0UNWATCHED".into();
    main_plan(&world)
        .create("new", &elsewhere)
        .save(&world, "plan.json");
    assert_eq!(
        lines(&ask(&world, &daemon.url()).json().exits(0).report()),
        ["?new"]
    );

    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    daemon.wait_for("an outage", "findings", |page| page["complete"] == false);
    let report = ask(&world, &daemon.url()).json().exits(2).report();
    assert_contains(&report["impact"]["errors"][0].to_string(), "denied");
}

#[test]
fn a_body_that_is_too_large_or_is_a_raw_plan_is_refused() {
    let world = World::example();
    main_plan(&world).save(&world, "plan.json");
    let daemon = world.serve(&[MAIN]).start();
    let post = |body: String| {
        Response::to(
            daemon
                .prepare(Method::POST, "/api/v1/impact")
                .header("content-type", "application/json")
                .body(body),
        )
    };
    assert_eq!(post(world.read("plan.json")).status, 400);
    let padded = |size: usize| format!("{{\"plans\": []}}{}", " ".repeat(size));
    assert_eq!(post(padded(15 << 20)).status, 200);
    assert_contains(
        &post(padded(16 << 20)).json()["detail"].to_string(),
        "larger than 16 MiB",
    );
}

#[test]
fn only_compared_attributes_are_sent_and_a_wrong_answer_is_no_pass() {
    let world = World::example();
    let key = json!({"domain_name": "example.com", "private_key": "planted"});
    let mut plan = main_plan(&world)
        .add("aws_acm_certificate.own", &["create"], &key)
        .add(
            "aws_db_instance.main",
            &["create"],
            &json!({"password": "planted"}),
        )
        .add(
            "aws_lb.web",
            &["delete"],
            &json!({"dns_name": "web.example.net", "tags": {"key": "planted"}}),
        );
    plan.document["variables"] = json!({"password": {"value": "planted"}});
    plan.save(&world, "plan.json");
    let server = Scripted::answering(200, "{}");
    assert_contains(
        &ask(&world, &server.url).run().exits(2).stderr,
        "its answer is not an impact",
    );
    assert_contains(&server.last_body(), "web.example.net");
    assert_lacks(&server.last_body(), "planted");
}
