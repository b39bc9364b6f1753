//! Cloud Storage's JSON API.

use std::net::SocketAddr;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::contract::{Backend, contract};
use super::fake::{Fake, LOCK_INFO, Protocol, Request, Store, listed};
use super::{KEY, TOKEN, assert_fails, clean_state, scan, scan_block, state_with, states_read};
use crate::support::World;

struct Gcs;

contract!(Fake<Gcs>);

impl Protocol for Gcs {
    const DENIED: &str = "storage.objects.get";
    const ABSENT: &str = "no such object";

    fn config(address: SocketAddr) -> String {
        format!(
            r#"from = "gs://states/dns/default.tfstate", backend = {{ access_token = "{TOKEN}", storage_custom_endpoint = "http://{address}/storage/v1/" }}"#
        )
    }

    fn name(_: SocketAddr, workspace: &str) -> String {
        format!("gs://states/dns/{workspace}.tfstate")
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        let key = |workspace: &str| format!("dns/{workspace}.tfstate");
        let lock_file = |workspace: &str| format!("dns/{workspace}.tflock");
        if request.header("authorization") != format!("Bearer {TOKEN}") {
            return (StatusCode::UNAUTHORIZED, request.quoted()).into_response();
        }
        if store.denied {
            return (StatusCode::FORBIDDEN, request.quoted()).into_response();
        }
        if request.path == "/storage/v1/b/states/o" {
            let locks = store.locked.iter().map(|name| lock_file(name));
            let keys = listed(
                request,
                store.states.keys().map(|name| key(name)).chain(locks),
            );
            let (keys, next) = request.page("pageToken", keys);
            let items: Vec<_> = keys.iter().map(|name| json!({"name": name})).collect();
            let next = next.map(|next| next.to_string());
            return Json(json!({"items": items, "nextPageToken": next})).into_response();
        }
        assert_eq!(request.parameter("alt"), "media");
        let path = request.path.trim_start_matches("/storage/v1/b/states/o/");
        match store.find(path, key) {
            Some(state)
                if request.parameter("ifGenerationNotMatch") == state.version.to_string() =>
            {
                StatusCode::NOT_MODIFIED.into_response()
            }
            Some(state) => (
                [("x-goog-generation", state.version)],
                store.send(state, request),
            )
                .into_response(),
            None if store.is_lock(path, lock_file) => LOCK_INFO.into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

#[test]
fn the_variables_of_terraform_are_enough() {
    let (world, fake) = (World::example(), Fake::<Gcs>::holding(&clean_state()));
    let scan_with = |token| {
        (world.scan(&["tfstate+gs://states/**/*.tfstate"]))
            .env(
                "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
                format!("http://{}/storage/v1/b", fake.address),
            )
            .env("GOOGLE_OAUTH_ACCESS_TOKEN", token)
    };
    scan_with(TOKEN).run().exits(0);
    assert_fails(
        scan_with("planted-old-token"),
        "Google rejected the credentials",
    );
}

#[test]
fn an_encryption_key_is_sent_for_the_state_and_not_for_its_lock() {
    let (world, fake) = (World::example(), Fake::<Gcs>::holding(&clean_state()));
    world.write("key", KEY);
    for given in [KEY, "key"] {
        scan(&world, &fake.config())
            .env("GOOGLE_ENCRYPTION_KEY", given)
            .run()
            .exits(0);
    }
    assert_eq!(fake.downloads(), 2);
    for request in &fake.store().requests {
        let sent =
            ["key", "key-sha256"].map(|name| request.header(&format!("x-goog-encryption-{name}")));
        let is_state = request.path.ends_with(".tfstate");
        assert_eq!(
            sent,
            if is_state {
                [KEY, "CENNcSgNAhma8BjwEuX1x9fk1wDb5HSvfOxIVDJ7/K4="]
            } else {
                [""; 2]
            }
        );
    }
}

#[test]
fn a_block_and_the_selected_workspace_give_the_state() {
    let (world, fake) = (World::example(), Fake::<Gcs>::start());
    fake.put("prod", &state_with("gone"));
    let block = format!(
        r#"backend "gcs" {{
            bucket = "states"
            prefix = "/dns/"
            access_token = "{TOKEN}"
            storage_custom_endpoint = "http://{}/storage/v1/"
        }}"#,
        fake.address
    );
    let output = scan_block(&world, &block)
        .env("TF_WORKSPACE", "prod")
        .json();
    assert_eq!(states_read(&output), [fake.name("prod")]);
}
