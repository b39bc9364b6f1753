//! Signed run notifications.

use aws_lc_rs::hmac;
use reqwest::Method;
use serde_json::json;

use super::{settled, without_polls};
use crate::support::{Daemon, MAIN, Postgres, Response, World};

const WORKSPACE: &str = "tfcloud://acme/dns";

fn notify(daemon: &Daemon<'_>, key: &str, trigger: &str) -> u16 {
    let body = json!({
        "run_url": "https://app.terraform.io/app/acme/dns/runs/run-1",
        "organization_name": "acme",
        "workspace_name": "dns",
        "workspace_id": "ws-1",
        "notifications": [{"trigger": trigger}],
    });
    let body = body.to_string();
    let tag = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA512, key.as_bytes()),
        body.as_bytes(),
    );
    let signature = String::from_iter(tag.as_ref().iter().map(|byte| format!("{byte:02x}")));
    let request = daemon.prepare(Method::POST, "/api/v1/notifications/hcp-terraform");
    Response::to(
        request
            .header("content-type", "application/json")
            .header("x-tfe-notification-signature", signature)
            .body(body),
    )
    .status
}

#[test]
fn a_finished_run_has_its_state_read_if_the_signature_is_right() {
    let (world, postgres) = (World::example(), Postgres::running());
    world.write("token", "the-shared-token");
    let serve = without_polls(&world, &[MAIN])
        .env("DATABASE_URL", postgres.url())
        .env("ZONEDRIFT_API_TOKEN", "a".repeat(32));
    let daemon = settled(
        serve
            .config(r#"api.hcp_terraform_token.file = "token""#)
            .start(),
    );
    // The simulated cloud has no such backend, so the local state takes the workspace's place.
    postgres.query(&format!(
        "UPDATE sources SET location = '{WORKSPACE}' WHERE kind = 'state'"
    ));
    let is_due = || postgres.query("SELECT count(changed_at) FROM sources") == "1";

    assert_eq!(notify(&daemon, "another-token", "run:completed"), 403);
    assert_eq!(notify(&daemon, "the-shared-token", "verification"), 204);
    assert_eq!(notify(&daemon, "the-shared-token", "run:planning"), 204);
    assert!(!is_due());
    world.write(MAIN, &world.read(MAIN).replace("192.0.2.25", "192.0.2.26"));
    assert_eq!(notify(&daemon, "the-shared-token", "run:completed"), 204);
    daemon.wait_for_findings("open", &["changed mail.example.com"]);
}

#[test]
fn without_a_token_no_notification_is_taken() {
    let world = World::example();
    assert_eq!(
        notify(&world.serve(&[MAIN]).start(), "", "run:completed"),
        404
    );
}
