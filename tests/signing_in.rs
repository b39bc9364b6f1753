//! The clouds are signed in to as Terraform's providers do it, and a refusal names its true cause.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::support::{GoogleZone, MAIN, Program, Scripted, World, assert_contains, assert_lacks};

fn google() -> World {
    let world = World::empty();
    world.apply(MAIN, &[&GoogleZone { project: "acme" }]);
    world
}

fn scan_cloud_dns<'w>(world: &'w World, server: &Scripted) -> Program<'w> {
    world.scan(&[MAIN]).env(
        "GOOGLE_DNS_CUSTOM_ENDPOINT",
        format!("{}/dns/v1/", server.url),
    )
}

fn forbidden(message: &str, details: Value) -> Scripted {
    Scripted::answering(
        403,
        json!({"error": {"code": 403, "message": message, "details": details}}),
    )
}

#[test]
fn google_credentials_is_a_key_or_its_path() {
    let world = google();
    let issuer = json!({"access_token": "issued", "token_type": "Bearer", "expires_in": 3600});
    let issuer = Scripted::answering(200, issuer);
    let key = json!({
        "type": "authorized_user", "client_id": "id", "client_secret": "planted",
        "refresh_token": "planted", "token_uri": issuer.url,
    });
    world.write("key.json", &key.to_string());
    for given in [key.to_string(), "key.json".into(), "~/key.json".into()] {
        let cloud = forbidden("no", json!([]));
        let scan = scan_cloud_dns(&world, &cloud).without_env("GOOGLE_OAUTH_ACCESS_TOKEN");
        let scan = scan
            .env("GOOGLE_CREDENTIALS", given)
            .env("GCE_METADATA_HOST", "127.0.0.1:1");
        assert_lacks(&scan.run().exits(2).all(), "planted");
        assert_eq!(
            cloud.last_header("authorization").as_deref(),
            Some("Bearer issued")
        );
    }
}

#[test]
fn the_quota_project_is_the_one_that_the_provider_would_use() {
    let (world, cloud) = (google(), forbidden("no", json!([])));
    let (overrides, billing) = (
        ("USER_PROJECT_OVERRIDE", "true"),
        ("GOOGLE_BILLING_PROJECT", "b"),
    );
    for (variables, project) in [
        (&[][..], None),
        (&[billing], None),
        (&[overrides], Some("acme")),
        (&[overrides, billing], Some("b")),
        (&[("GOOGLE_CLOUD_QUOTA_PROJECT", "q")], Some("q")),
    ] {
        let scan = scan_cloud_dns(&world, &cloud);
        variables
            .iter()
            .fold(scan, |scan, (name, value)| scan.env(name, value))
            .run()
            .exits(2);
        assert_eq!(
            cloud.last_header("x-goog-user-project").as_deref(),
            project,
            "{variables:?}"
        );
    }
}

#[test]
fn a_refusal_by_google_names_its_cause() {
    let because = |reason: &str| {
        json!([{
            "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason,
            "domain": "googleapis.com", "metadata": {"consumer": "projects/4321"},
        }])
    };
    for (details, cause) in [
        (because("SERVICE_DISABLED"), "is off in project 4321"),
        (
            because("BILLING_DISABLED"),
            "billing is off for project 4321",
        ),
        (because("ACCESS_TOKEN_SCOPE_INSUFFICIENT"), "lacks a scope"),
        (
            because("USER_PROJECT_DENIED"),
            "may not use the quota of project 4321",
        ),
        (json!([]), "access denied; grant dns."),
    ] {
        let (world, cloud) = (google(), forbidden("planted", details));
        let output = scan_cloud_dns(&world, &cloud).json().exits(2);
        assert_contains(&output.errors()[0], cause);
        assert_lacks(&output.all(), "planted");
    }
}

#[test]
fn a_refusal_by_aws_names_its_cause() {
    for (code, message, cause) in [
        (
            "SignatureDoesNotMatch",
            "Signature expired: 20260101T000000Z",
            "clock is wrong",
        ),
        (
            "AccessDenied",
            "User: x is not authorized to access this resource",
            "another AWS account",
        ),
        (
            "AccessDenied",
            "User: x is not authorized to perform: it",
            "grant route53:",
        ),
    ] {
        let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
        let cloud = Scripted::answering(403, format!("<ErrorResponse>{error}</ErrorResponse>"));
        let world = World::example();
        let output = world
            .scan(&[MAIN])
            .env("AWS_ENDPOINT_URL_ROUTE_53", &cloud.url)
            .json();
        assert_contains(&output.exits(2).errors()[0], cause);
    }
}

#[test]
fn a_profile_that_aws_login_made_is_used() {
    const SESSION: &str = "arn:aws:iam::123456789012:user/reader";
    let world = World::example();
    world.write(
        ".aws/config",
        &format!("[default]\nlogin_session = {SESSION}\n"),
    );
    let hash = digest(&SHA256, SESSION.as_bytes());
    let name = String::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
    let token = json!({
        "accessKeyId": "from-login", "secretAccessKey": "test", "sessionToken": "test",
        "accountId": "123456789012", "expiresAt": "2999-01-01T00:00:00Z",
    });
    let cached = json!({
        "accessToken": token, "tokenType": "aws_sigv4", "refreshToken": "test",
        "idToken": "test", "clientId": "test", "dpopKey": "test",
    });
    world.write(
        &format!(".aws/login/cache/{name}.json"),
        &cached.to_string(),
    );
    let scan = world.scan(&[MAIN]).without_env("AWS_ACCESS_KEY_ID");
    scan.without_env("AWS_SECRET_ACCESS_KEY").run().exits(0);
}
