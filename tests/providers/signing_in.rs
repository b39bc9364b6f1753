//! The credentials of Cloudflare and Azure.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use zonedrift_fakecloud::Service;

use super::applied;
use super::hosts::{Azure, Cloudflare};
use crate::support::{MAIN, Scripted, assert_contains, assert_lacks};

#[test]
fn azure_is_signed_in_to_in_each_way_that_its_provider_has() {
    let world = applied(&Azure);
    world.write("token", "assertion\n");
    world.write(
        "bin/az",
        "#!/bin/sh\necho '{\"accessToken\": \"test\", \"expires_on\": 9999999999}'\n",
    );
    fs::set_permissions(world.path("bin/az"), fs::Permissions::from_mode(0o755)).unwrap();
    let (issuer, identity) = (
        Scripted::answering(200, json!({"value": "assertion"})),
        Scripted::answering(200, json!({"access_token": "test", "expires_in": "3599"})),
    );
    let bin = world.path("bin").display().to_string();
    for variables in [
        &[("ARM_CLIENT_SECRET", "secret")][..],
        &[("ARM_CLIENT_SECRET_FILE_PATH", "token")],
        &[("ARM_OIDC_TOKEN", "assertion")],
        &[("AZURE_FEDERATED_TOKEN_FILE", "token")],
        &[
            ("ARM_USE_OIDC", "true"),
            ("ACTIONS_ID_TOKEN_REQUEST_URL", &issuer.url),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job"),
        ],
        &[("ARM_USE_MSI", "true"), ("ARM_MSI_ENDPOINT", &identity.url)],
        &[("ARM_USE_CLI", "true"), ("PATH", &bin)],
    ] {
        let before = world.cloud.requests(Service::Azure);
        let scan = world
            .scan(&[MAIN])
            .env("ARM_TENANT_ID", "tenant")
            .env("ARM_CLIENT_ID", "test");
        variables
            .iter()
            .fold(scan, |scan, (name, value)| scan.env(name, value))
            .run()
            .exits(0);
        assert!(
            world.cloud.requests(Service::Azure) > before,
            "{variables:?}"
        );
    }
    assert_eq!(
        world.cloud.requests(Service::EntraId),
        5,
        "a token is reused"
    );
    assert_eq!(issuer.last_header("authorization").unwrap(), "Bearer job");
    assert_eq!(identity.last_header("metadata").unwrap(), "true");
}

#[test]
fn the_state_backend_signs_in_as_azure_dns_does() {
    let (world, storage) = (applied(&Azure), Scripted::answering(403, ""));
    let scan = world
        .scan(&["azurerm://states@acme/dns.tfstate"])
        .env("AZURE_STORAGE_SERVICE_ENDPOINT", &storage.url);
    scan.env("ARM_TENANT_ID", "tenant")
        .env("ARM_CLIENT_ID", "test")
        .env("ARM_OIDC_TOKEN", "assertion")
        .run()
        .exits(2);
    // The fake's token is the scope that was asked for.
    assert_eq!(
        storage.last_header("authorization").unwrap(),
        "Bearer https://storage.azure.com/.default"
    );
}

#[test]
fn a_failed_sign_in_says_why_and_shows_no_secret() {
    let world = applied(&Azure);
    for (name, value, advice) in [
        ("ARM_CLIENT_SECRET", "wrong", "AADSTS7000215"),
        (
            "ARM_CLIENT_CERTIFICATE_PATH",
            "wrong",
            "certificate is not supported",
        ),
    ] {
        let scan = world
            .scan(&[MAIN])
            .env("ARM_TENANT_ID", "tenant")
            .env("ARM_CLIENT_ID", "test")
            .env("PATH", "/nonexistent");
        let output = scan.env(name, value).run().exits(2).all();
        assert_contains(&output, advice);
        assert_lacks(&output, "wrong");
    }
}

#[test]
fn cloudflare_takes_a_global_key_or_a_token_from_the_config() {
    let world = applied(&Cloudflare);
    world.write("token", "test");
    world
        .scan(&[MAIN])
        .env("CLOUDFLARE_API_KEY", "key")
        .env("CLOUDFLARE_EMAIL", "a@example.com")
        .run()
        .exits(0);
    world
        .scan(&[MAIN])
        .config("cloudflare.api_token.file = 'token'")
        .run()
        .exits(0);
    assert_eq!(world.cloud.requests(Service::Cloudflare), 4);
}
