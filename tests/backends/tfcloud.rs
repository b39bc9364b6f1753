//! The API of HCP Terraform and Terraform Enterprise.

use std::fs;
use std::net::SocketAddr;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};

use super::contract::{Backend, contract};
use super::fake::{Fake, Protocol, Request, Store};
use super::{TOKEN, assert_fails, clean_state, scan_block, state_with, states_read};
use crate::support::{Program, World};

struct TfCloud;

contract!(Fake<TfCloud>);

impl Protocol for TfCloud {
    const DENIED: &str = "permission to read state versions";
    const ABSENT: &str = "no such workspace";

    fn config(address: SocketAddr) -> String {
        format!(
            r#"from = "tfcloud://acme", backend = {{ token = "{TOKEN}", endpoint = "http://{address}/api/v2", workspaces.prefix = "dns-" }}"#
        )
    }

    fn name(address: SocketAddr, workspace: &str) -> String {
        format!("tfcloud://{address}/acme/dns-{workspace}")
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        let is_signed = request.parameter("signature") == "planted-signature";
        if request.header("authorization") != format!("Bearer {TOKEN}") && !is_signed {
            return (StatusCode::UNAUTHORIZED, request.quoted()).into_response();
        }
        let segments: Vec<_> = request
            .path
            .trim_start_matches("/api/v2")
            .split('/')
            .collect();
        let answer = match segments[1..] {
            ["organizations", "acme", "workspaces"] => Some(listing(store, request)),
            ["organizations", "acme", "workspaces", id] | ["workspaces", id] => {
                find(store, id).map(|name| json!({"data": workspace(store, &name)}))
            }
            ["workspaces", id, "current-state-version"] if !store.denied => {
                find(store, id).map(|name| {
                    let attributes =
                        json!({"hosted-state-download-url": format!("/hosted/{name}")});
                    let id = format!("sv-{}", store.states[&name].version);
                    json!({"data": {"id": id, "attributes": attributes}})
                })
            }
            ["hosted", name] => {
                let signed = format!("/blobs/{name}?signature=planted-signature");
                return Redirect::temporary(&signed).into_response();
            }
            ["blobs", name] => return store.send(store.states[name].clone(), request),
            _ => None,
        };
        answer
            .map(Json)
            .ok_or(StatusCode::NOT_FOUND)
            .into_response()
    }
}

/// The Terraform workspace with this id or name.
fn find(store: &Store, id: &str) -> Option<String> {
    let is_it = |name: &&String| [format!("ws-{name}"), format!("dns-{name}")].contains(&id.into());
    store.states.keys().find(is_it).cloned()
}

fn workspace(store: &Store, name: &str) -> Value {
    let version = store
        .states
        .get(name)
        .map(|state| json!({"id": format!("sv-{}", state.version)}));
    json!({
        "id": format!("ws-{name}"),
        "attributes": {"name": format!("dns-{name}"), "locked": store.locked.contains(name)},
        "relationships": {"current-state-version": {"data": version}},
    })
}

fn listing(store: &Store, request: &Request) -> Value {
    let names = store
        .states
        .keys()
        .map(String::as_str)
        .chain(["never-applied"]);
    let found =
        names.filter(|name| format!("dns-{name}").contains(request.parameter("search[name]")));
    let (page, next) = request.page(
        "page[number]",
        found.map(|name| workspace(store, name)).collect(),
    );
    json!({"data": page, "meta": {"pagination": {"next-page": next}}})
}

fn scan<'w>(world: &'w World, fake: &Fake<TfCloud>, from: &str) -> Program<'w> {
    world
        .scan(&[from])
        .args(["--tfc-endpoint", &format!("http://{}/api/v2", fake.address)])
}

#[test]
fn a_workspace_is_named_as_in_driftctl_or_by_a_pattern() {
    let (world, fake) = (
        World::example(),
        Fake::<TfCloud>::holding(&state_with("gone")),
    );
    for (from, name) in [
        ("tfstate+tfcloud://acme/dns-default", fake.name("default")),
        (
            "tfstate+tfcloud://ws-default",
            format!("tfcloud://{}/ws-default", fake.address),
        ),
        ("tfcloud://acme/*", fake.name("default")),
    ] {
        let output = scan(&world, &fake, from)
            .args(["--tfc-token", TOKEN])
            .json();
        assert_eq!(states_read(&output), [name]);
    }
}

#[test]
fn the_token_is_found_where_terraform_keeps_it() {
    let (world, fake) = (World::example(), Fake::<TfCloud>::holding(&clean_state()));
    let scan = || scan(&world, &fake, "tfcloud://acme/dns-default");
    assert_fails(
        scan().env("TF_TOKEN_other_example_com", TOKEN),
        "terraform login",
    );

    let file = json!({"credentials": {fake.address.to_string(): {"token": TOKEN}}});
    fs::create_dir(world.path(".terraform.d")).expect("a writable folder");
    world.write(".terraform.d/credentials.tfrc.json", &file.to_string());
    scan().run().exits(0);

    let block = format!(
        "credentials \"{}\" {{\n  token = \"{TOKEN}\"\n}}\n",
        fake.address
    );
    fs::remove_dir_all(world.path(".terraform.d")).expect("a writable folder");
    world.write(".terraformrc", &block);
    scan().run().exits(0);

    let variable = format!("TF_TOKEN_127_0_0_1:{}", fake.address.port());
    assert_fails(
        scan().env(variable.leak(), "planted-old-token"),
        "rejected the token",
    );
}

#[test]
fn tags_narrow_the_listing() {
    let (world, fake) = (
        World::example(),
        Fake::<TfCloud>::holding(&state_with("gone")),
    );
    let tagged = r#"from = "tfcloud://acme/*", backend.workspaces.tags = { team = "edge" }"#;
    let endpoint = format!("http://{}/api/v2", fake.address);
    let flags = ["--tfc-endpoint", &endpoint, "--tfc-token", TOKEN];
    super::scan(&world, tagged).args(flags).run().exits(1);
    let first = fake.store().requests[0].clone();
    let sent = ["key", "value"].map(|part| first.parameter(&format!("filter[tagged][0][{part}]")));
    assert_eq!(sent, ["team", "edge"]);
}

#[test]
fn cloud_and_remote_blocks_give_the_selected_workspace() {
    let (world, fake) = (World::example(), Fake::<TfCloud>::start());
    fake.put("prod", &state_with("gone"));
    let endpoint = format!("http://{}/api/v2", fake.address);
    for (kind, workspaces, selected) in [
        ("cloud", r#"name = "dns-prod""#, "default"),
        ("cloud", r#"name = "dns-prod""#, "dns-prod"),
        ("cloud", r#"tags = ["dns"]"#, "dns-prod"),
        (r#"backend "remote""#, r#"prefix = "dns-""#, "prod"),
    ] {
        // The host is the fake's, and the endpoint only turns off TLS.
        let block = format!(
            r#"{kind} {{
                hostname = "{}"
                organization = "acme"
                token = "{TOKEN}"
                workspaces {{ {workspaces} }}
            }}"#,
            fake.address
        );
        let program = scan_block(&world, &block).args(["--tfc-endpoint", &endpoint]);
        let output = program.env("TF_WORKSPACE", selected).json();
        assert_eq!(states_read(&output), [fake.name("prod")], "{block}");
    }
}
