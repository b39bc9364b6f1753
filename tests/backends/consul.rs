//! Consul's key-value store. The default workspace is gzipped and in chunks; the others are plain.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::contract::{Backend, contract};
use super::fake::{Fake, LOCK_INFO, Protocol, Request, Store, gzipped_pieces};
use super::{TOKEN, assert_fails, scan, state_with, states_read};
use crate::support::World;

struct Consul;

contract!(Fake<Consul>);

fn key(workspace: &str) -> String {
    match workspace {
        "default" => "states/dns".into(),
        _ => format!("states/dns-env:{workspace}"),
    }
}

impl Protocol for Consul {
    const DENIED: &str = "key_prefix";
    const ABSENT: &str = "no such key";

    fn config(address: SocketAddr) -> String {
        format!(r#"from = "consul://{address}/states/dns", backend.access_token = "{TOKEN}""#)
    }

    fn name(address: SocketAddr, workspace: &str) -> String {
        format!("consul://{address}/{}", key(workspace))
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        if store.denied || request.header("x-consul-token") != TOKEN {
            return (StatusCode::FORBIDDEN, request.quoted()).into_response();
        }
        let (path, values) = (request.path.trim_start_matches("/v1/kv/"), values(store));
        if request.query.contains_key("keys") {
            let keys: Vec<_> = values.keys().filter(|key| key.starts_with(path)).collect();
            let index: usize = store.states.values().map(|state| state.version).sum();
            let status = if keys.is_empty() {
                StatusCode::NOT_FOUND
            } else {
                StatusCode::OK
            };
            return (status, [("x-consul-index", index)], Json(keys)).into_response();
        }
        store.downloads += usize::from(store.find(path, key).is_some());
        match values.get(path) {
            _ if path.ends_with("/1") && store.downloads <= store.torn => {
                StatusCode::NOT_FOUND.into_response()
            }
            None => StatusCode::NOT_FOUND.into_response(),
            Some(value) if request.query.contains_key("raw") => value.clone().into_response(),
            Some(_) => {
                let held = store.is_lock(path, |workspace| key(workspace) + "/.lock");
                Json(json!([{"Key": path, "Session": held.then_some("adf4238a")}])).into_response()
            }
        }
    }
}

fn values(store: &Store) -> BTreeMap<String, Vec<u8>> {
    let mut values = BTreeMap::new();
    for (workspace, state) in &store.states {
        let (key, hash) = (key(workspace), format!("{:032x}", state.version));
        let mut value = state.content.clone();
        if workspace == "default" {
            let pieces = gzipped_pieces(&value, 3);
            let chunks: Vec<_> = (0..pieces.len())
                .map(|n| format!("{key}/tfstate.{hash}/{n}"))
                .collect();
            value = json!({"current-hash": hash, "chunks": chunks}).to_string();
            values.extend(chunks.into_iter().zip(pieces));
        }
        // These stay behind when a session ends with its process.
        values.insert(format!("{key}/.lock"), Vec::new());
        values.insert(format!("{key}/.lockinfo"), LOCK_INFO.into());
        values.insert(key, value.into());
    }
    values
}

#[test]
fn a_wide_pattern_takes_neither_chunks_nor_locks_for_states() {
    let (world, fake) = (
        World::example(),
        Fake::<Consul>::holding(&state_with("gone")),
    );
    let output = (world.scan(&["consul:///**"]))
        .env("CONSUL_HTTP_ADDR", fake.address.to_string())
        .env("CONSUL_HTTP_TOKEN", TOKEN)
        .json();
    assert_eq!(states_read(&output), [fake.name("default")]);
}

#[test]
fn a_state_met_in_the_middle_of_a_write_is_read_again() {
    let (world, fake) = (
        World::example(),
        Fake::<Consul>::holding(&state_with("gone")),
    );
    fake.store().torn = 1;
    assert_eq!(
        states_read(&scan(&world, &fake.config()).json()),
        [fake.name("default")]
    );
    assert_eq!(fake.downloads(), 2);

    fake.store().torn = usize::MAX;
    assert_fails(scan(&world, &fake.config()), "lacks a chunk");
}
