//! Secrets and Leases. A state has a dozen parts, so that their names sort in the wrong order.

use std::net::SocketAddr;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::contract::{Backend, contract};
use super::fake::{Fake, LOCK_INFO, Protocol, Request, Store, gzipped_pieces};
use super::{TOKEN, assert_fails, scan, state_with, states_read};
use crate::support::World;

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/infra/leases/";

struct Kubernetes;

contract!(Fake<Kubernetes>);

impl Protocol for Kubernetes {
    const DENIED: &str = "`list` on secrets";
    const ABSENT: &str = "there is no Secret tfstate-default-dns";

    fn config(address: SocketAddr) -> String {
        format!(
            r#"from = "kubernetes://infra/dns", backend = {{ host = "http://{address}", token = "{TOKEN}" }}"#
        )
    }

    fn name(address: SocketAddr, workspace: &str) -> String {
        format!("kubernetes://{address}@infra/dns/{workspace}")
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        if request.header("authorization") != format!("Bearer {TOKEN}") {
            return status(StatusCode::UNAUTHORIZED, "Unauthorized", request);
        }
        if store.denied {
            return status(StatusCode::FORBIDDEN, "Forbidden", request);
        }
        if request.path == "/api/v1/namespaces/infra/secrets" {
            return Json(listing(store, request)).into_response();
        }
        let lease = |workspace: &str| format!("{LEASES}lock-tfstate-{workspace}-dns");
        if store.find(&request.path, lease).is_none() {
            return status(StatusCode::NOT_FOUND, "NotFound", request);
        }
        Json(json!({
            "metadata": {"annotations": {"app.terraform.io/lock-info": LOCK_INFO}},
            "spec": {"holderIdentity": store.is_lock(&request.path, lease).then_some("5f1c")},
        }))
        .into_response()
    }
}

fn status(code: StatusCode, reason: &str, request: &Request) -> Response {
    let status = json!({"status": "Failure", "code": code.as_u16(), "reason": reason, "message": request.quoted()});
    (code, Json(status)).into_response()
}

fn listing(store: &mut Store, request: &Request) -> Value {
    let with_data = !request
        .header("accept")
        .contains("PartialObjectMetadataList");
    store.downloads += usize::from(with_data && request.parameter("continue").is_empty());
    let mut secrets = Vec::new();
    for (workspace, state) in &store.states {
        let labels =
            json!({"tfstate": "true", "tfstateSecretSuffix": "dns", "tfstateWorkspace": workspace});
        let mut wanted = request
            .parameter("labelSelector")
            .split(',')
            .filter_map(|pair| pair.split_once('='));
        if !wanted.all(|(label, value)| labels[label] == value) {
            continue;
        }
        for (number, piece) in gzipped_pieces(&state.content, 12).into_iter().enumerate() {
            let part = if number == 0 {
                String::new()
            } else {
                format!("-part-{number}")
            };
            let (name, version) = (
                format!("tfstate-{workspace}-dns{part}"),
                state.version.to_string(),
            );
            secrets.push(json!({
                "metadata": {"name": name, "resourceVersion": version, "labels": labels},
                "data": with_data.then(|| json!({"tfstate": BASE64_STANDARD.encode(piece)})),
            }));
        }
    }
    secrets.sort_by_key(|secret| secret["metadata"]["name"].as_str().map(str::to_owned));
    if with_data && store.downloads <= store.torn {
        secrets.remove(1);
    }
    let (pages, next) = request.page("continue", secrets.chunks(8).collect());
    json!({"metadata": {"continue": next.map(|next| next.to_string())}, "items": pages.concat()})
}

#[test]
fn a_kubeconfig_gives_the_cluster_and_is_never_quoted() {
    let (world, fake) = (
        World::example(),
        Fake::<Kubernetes>::holding(&state_with("gone")),
    );
    let kubeconfig = json!({
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", fake.address)}}],
        "users": [{"name": "u", "user": {"token": TOKEN}}],
    })
    .to_string();
    let scan = |from, kubeconfig: &str| {
        world.write("kubeconfig", kubeconfig);
        world.scan(&[from]).env("KUBE_CONFIG_PATH", "kubeconfig")
    };
    let output = scan("kubernetes://prod@infra/*", &kubeconfig).json();
    assert_eq!(
        states_read(&output),
        ["kubernetes://prod@infra/dns/default"]
    );

    let moved = kubeconfig.replace(&fake.address.to_string(), "127.0.0.1:1");
    let host = format!("http://{}", fake.address);
    scan("kubernetes://prod@infra/dns", &moved)
        .env("KUBE_HOST", host)
        .run()
        .exits(1);

    assert_fails(
        scan("kubernetes://test@infra/dns", &kubeconfig),
        "config_context",
    );
    let expired = kubeconfig.replace(TOKEN, "planted-old-token");
    assert_fails(
        scan("kubernetes://prod@infra/dns", &expired),
        "rejected the credentials",
    );
    assert_fails(
        scan("kubernetes://prod@infra/dns", &format!("users: [{TOKEN}")),
        "not valid",
    );
}

#[test]
fn a_state_met_in_the_middle_of_a_write_is_read_again() {
    let (world, fake) = (
        World::example(),
        Fake::<Kubernetes>::holding(&state_with("gone")),
    );
    fake.store().torn = 1;
    assert_eq!(
        states_read(&scan(&world, &fake.config()).json()),
        [fake.name("default")]
    );
    assert_eq!(fake.downloads(), 2);

    fake.store().torn = usize::MAX;
    assert_fails(scan(&world, &fake.config()), "are incomplete or corrupt");
}
