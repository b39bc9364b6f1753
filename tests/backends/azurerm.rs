//! Azure Blob Storage. The interoperability suite has Azurite check the signatures.

use std::net::SocketAddr;

use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::contract::{Backend, contract};
use super::fake::{Fake, LOCK_INFO, MODIFIED, Protocol, Request, Store, listed, xml_error};
use super::{KEY, TOKEN, assert_fails, clean_state, state_with, states_read};
use crate::support::{Program, World, assert_contains};

struct Azure;

contract!(Fake<Azure>);

fn key(workspace: &str) -> String {
    match workspace {
        "default" => "dns.tfstate".into(),
        _ => format!("dns.tfstateenv:{workspace}"),
    }
}

impl Protocol for Azure {
    const DENIED: &str = "Storage Blob Data Reader";
    const ABSENT: &str = "no such object";

    fn config(address: SocketAddr) -> String {
        format!(
            r#"from = "azurerm://states@acme/dns.tfstate", backend = {{ sas_token = "?sp=rl&sig={TOKEN}", blob_endpoint = "http://{address}" }}"#
        )
    }

    fn name(_: SocketAddr, workspace: &str) -> String {
        format!("azurerm://states@acme/{}", key(workspace))
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        if request.parameter("sig") != TOKEN && request.header("authorization").is_empty() {
            return xml_error(StatusCode::FORBIDDEN, "AuthenticationFailed", request);
        }
        if store.denied {
            return xml_error(
                StatusCode::FORBIDDEN,
                "AuthorizationPermissionMismatch",
                request,
            );
        }
        let Some(path) = request.path.strip_prefix("/states") else {
            return xml_error(StatusCode::NOT_FOUND, "ContainerNotFound", request);
        };
        let path = path.trim_start_matches('/');
        if request.parameter("comp") == "list" {
            let keys = listed(request, store.states.keys().map(|name| key(name)));
            return listing(request.page("marker", keys));
        }
        match store.find(path, key) {
            None => xml_error(StatusCode::NOT_FOUND, "BlobNotFound", request),
            Some(_) if request.method == Method::HEAD => {
                let lease = if store.is_lock(path, key) {
                    "locked"
                } else {
                    "unlocked"
                };
                // The description stays when a lease is broken by hand.
                let info = BASE64_STANDARD.encode(LOCK_INFO);
                [
                    ("x-ms-lease-status", lease),
                    ("x-ms-meta-terraformlockid", &info),
                ]
                .into_response()
            }
            Some(state) => store.send(state, request),
        }
    }
}

fn listing((keys, next): (Vec<String>, Option<usize>)) -> Response {
    let properties = format!(
        "<Last-Modified>{MODIFIED}</Last-Modified><Content-Length>1</Content-Length><Content-Type>a/b</Content-Type>"
    );
    let blob =
        |key| format!("<Blob><Name>{key}</Name><Properties>{properties}</Properties></Blob>");
    let blobs: String = keys.iter().map(blob).collect();
    let next = next.map(|next| next.to_string()).unwrap_or_default();
    format!("<EnumerationResults><Blobs>{blobs}</Blobs><NextMarker>{next}</NextMarker></EnumerationResults>")
        .into_response()
}

fn scan<'w>(world: &'w World, fake: &Fake<Azure>, from: &str) -> Program<'w> {
    world.scan(&[from]).env(
        "AZURE_STORAGE_SERVICE_ENDPOINT",
        format!("http://{}", fake.address),
    )
}

#[test]
fn the_flags_of_driftctl_give_the_account_and_its_key() {
    let (world, fake) = (
        World::example(),
        Fake::<Azure>::holding(&state_with("gone")),
    );
    let flags = [
        "--azurerm-storage-account",
        "acme",
        "--azurerm-account-key",
        KEY,
    ];
    let output = scan(&world, &fake, "tfstate+azurerm://states/*.tfstate")
        .args(flags)
        .json();
    assert_eq!(states_read(&output), [fake.name("default")]);
    fake.seen("authorization")
        .iter()
        .for_each(|each| assert_contains(each, "SharedKey acme:"));
}

#[test]
fn each_wrong_setting_is_named() {
    let (world, fake) = (World::example(), Fake::<Azure>::holding(&clean_state()));
    for (from, variable, value, advice) in [
        (
            "azurerm://states/dns.tfstate",
            "ARM_ACCESS_KEY",
            KEY,
            "storage_account_name",
        ),
        (
            "azurerm://other@acme/dns.tfstate",
            "ARM_ACCESS_KEY",
            KEY,
            "no such container",
        ),
        (
            "azurerm://states@acme/dns.tfstate",
            "ARM_ACCESS_KEY",
            TOKEN,
            "`access_key` is malformed",
        ),
        (
            "azurerm://states@acme/dns.tfstate",
            "ARM_SAS_TOKEN",
            "sig=planted-old",
            "rejected",
        ),
        // With no credentials it turns to `az`, which this keeps it from finding.
        (
            "azurerm://states@acme/dns.tfstate",
            "PATH",
            "/nonexistent",
            "az login",
        ),
    ] {
        assert_fails(scan(&world, &fake, from).env(variable, value), advice);
    }
}
