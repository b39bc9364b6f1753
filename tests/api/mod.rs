//! `serve` as a process, and as an HTTP server.

mod access;
mod browsing;
mod connections;
mod errors;
pub mod events;
mod export;
mod findings;
pub mod openapi;
mod process;
mod search;
mod writes;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::support::{
    Certificate, Daemon, GoogleZone, MAIN, Program, Record, Response, World, assert_contains,
    items, text,
};

const GOOGLE: &str = "google.tfstate";
/// The secret of the token `deploy`, which may write.
const WRITER: &str = "deploy-secret";
/// The secret of the token `grafana`, which may only read.
const READER: &str = "grafana-secret";

/// Two states and a sound certificate, with these findings:
///
/// | Name | Kind | Severity |
/// |---|---|---|
/// | extra.example.com | unmanaged | warning |
/// | mail.example.com | changed | warning |
/// | www.example.com | changed | critical |
/// | www.example.org | missing | critical |
fn drifted() -> World {
    let world = World::empty();
    world.apply(
        MAIN,
        &[
            &World::example_zone(),
            &Certificate {
                region: "us-east-1",
            },
        ],
    );
    world.apply(GOOGLE, &[&GoogleZone { project: "acme" }]);
    world.edit_record(Record::new("extra.example.com", "TXT", "100% By_Hand"));
    world.edit_record(Record::a("mail.example.com", "192.0.2.25").ttl(60));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.cloud.edit(|estate| {
        let sets = estate.cloud_dns[0]["rrsets"]
            .as_array_mut()
            .expect("record sets");
        sets.retain(|set| set["type"] != "A");
    });
    world
}

/// Returns once the findings of [`drifted`] are open.
fn watch_drifted(serve: Program<'_>) -> Daemon<'_> {
    let daemon = serve.args(["--from", MAIN, "--from", GOOGLE]).start();
    daemon.wait_for("four findings", "summary", |now| {
        now["open"] == 4 && now["complete"] == true
    });
    daemon
}

/// Adds [`WRITER`] and [`READER`] to a default token, with which [`Daemon::api`] goes on working.
fn with_tokens(serve: Program<'_>) -> Program<'_> {
    let serve = serve.config(
        r#"api.token = [
            { name = "deploy", secret = { env = "WRITER" }, access = "write" },
            { name = "grafana", secret = { env = "READER" } },
        ]"#,
    );
    serve
        .env("ZONEDRIFT_API_TOKEN", "the-token")
        .env("WRITER", WRITER)
        .env("READER", READER)
}

/// With [`WRITER`], which a daemon with no tokens overlooks.
fn call(daemon: &Daemon<'_>, method: Method, route: &str) -> RequestBuilder {
    daemon
        .prepare(method, &format!("/api/v1/{route}"))
        .bearer_auth(WRITER)
}

fn post(daemon: &Daemon<'_>, route: &str, body: Value) -> Response {
    Response::to(call(daemon, Method::POST, route).json(&body))
}

fn delete(daemon: &Daemon<'_>, route: &str) -> Response {
    Response::to(call(daemon, Method::DELETE, route))
}

#[track_caller]
fn answer(response: Response, status: u16) -> Value {
    assert_eq!(response.status, status, "{}", response.body);
    response.json()
}

#[track_caller]
fn assert_problem(response: &Response, status: u16, detail: &str) {
    assert_eq!(
        response.status, status,
        "wanted {detail:?}, got {}",
        response.body
    );
    assert_eq!(response.headers["content-type"], "application/problem+json");
    assert_eq!(response.json()["status"], status);
    assert_contains(text(&response.json()["detail"]), detail);
}

/// One line for each item, made of the values at these JSON pointers.
#[track_caller]
fn lines(list: &Value, pointers: &[&str]) -> Vec<String> {
    let word = |value: Option<&Value>| match value {
        Some(Value::String(text)) => text.clone(),
        None | Some(Value::Null) => "-".into(),
        Some(other) => other.to_string(),
    };
    let line = |item: &Value| Vec::from_iter(pointers.iter().map(|at| word(item.pointer(at))));
    items(list)
        .iter()
        .map(|item| line(item).join(" "))
        .collect()
}

/// The [`lines`] of a list's first page.
#[track_caller]
fn listed(daemon: &Daemon<'_>, route: &str, pointers: &[&str]) -> Vec<String> {
    lines(
        &answer(daemon.get(&format!("/api/v1/{route}")), 200)["items"],
        pointers,
    )
}

/// All the items of a list, fetched one a page.
#[track_caller]
fn one_by_one(daemon: &Daemon<'_>, route: &str) -> Value {
    let route = format!(
        "{route}{}limit=1",
        if route.contains('?') { '&' } else { '?' }
    );
    let (mut all, mut page) = (Vec::new(), daemon.api(&route));
    loop {
        all.extend_from_slice(items(&page["items"]));
        assert!(
            Some(all.len() as u64) <= page["total"].as_u64(),
            "{route} repeats: {all:?}"
        );
        let Some(cursor) = page["next_cursor"].as_str() else {
            return all.into();
        };
        page = answer(daemon.get(&format!("/api/v1/{route}&cursor={cursor}")), 200);
    }
}

#[track_caller]
fn id_of(daemon: &Daemon<'_>, name: &str) -> String {
    listed(daemon, &format!("findings?q={name}"), &["/id"])
        .pop()
        .expect(name)
}
