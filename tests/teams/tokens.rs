//! A token that is limited to labels, on every route and page.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use super::{OF_SHOP, OTHER_ZONE, two_teams, watch};
use crate::api::events::Stream;
use crate::api::openapi::operations;
use crate::dashboard::{OWN_PAGE, crawl, submit, visit};
use crate::support::{
    Daemon, Record, Response, World, ZONE, assert_contains, assert_lacks, headings, items, state,
    text,
};

const ADMIN: &str = "the-admins-secret";
const SHOP: &str = "the-shops-secret";

fn guarded(world: &World) -> Daemon<'_> {
    let token = r#"api.token = [{ name = "shop", secret.env = "SHOP", access = "write", labels.team = "shop" }]"#;
    watch(
        world
            .serve(&[])
            .env("ZONEDRIFT_API_TOKEN", ADMIN)
            .env("SHOP", SHOP)
            .config(token),
    )
}

fn call(daemon: &Daemon<'_>, token: &str, method: Method, route: &str, body: &Value) -> Response {
    Response::to(
        daemon
            .prepare(method, &format!("/api/v1/{route}"))
            .bearer_auth(token)
            .json(body),
    )
}

fn silence(matcher: &Value, comment: &str) -> Value {
    json!({"matcher": matcher, "comment": comment, "duration": "1h"})
}

/// The ids of one team's finding, certificate and silence.
struct Ids {
    finding: String,
    certificate: String,
    silence: String,
}

fn ids_of(daemon: &Daemon<'_>, team: &str) -> Ids {
    let first = |route: &str| {
        text(&daemon.api(&format!("{route}label=team={team}"))["items"][0]["id"]).to_owned()
    };
    let new = silence(
        &json!({"labels": {"team": team}}),
        &format!("{team}-reason"),
    );
    Ids {
        finding: first("findings?kind=changed&"),
        certificate: first("certificates?"),
        silence: call(daemon, ADMIN, Method::POST, "silences", &new).json()["id"].to_string(),
    }
}

#[track_caller]
fn assert_shows_nothing_of_the_other_team(body: &str, theirs: &Ids) {
    // The shop's blocked certificate says whom to ask: the state that manages its zone.
    let of_the_zone = [
        "module of other.tfstate",
        "Terraform uses other.tfstate",
        r#""record_owner":{"state":"other.tfstate""#,
    ];
    let body = of_the_zone
        .into_iter()
        .fold(body.to_owned(), |body, text| body.replace(text, ""));
    for mark in [
        "other.example",
        "other.tfstate",
        "record.other",
        "other-",
        OTHER_ZONE,
        &theirs.finding,
        &theirs.certificate,
    ] {
        assert_lacks(&body, mark);
    }
}

#[test]
fn every_route_shows_and_changes_only_what_has_the_labels() {
    let world = two_teams();
    let daemon = guarded(&world);
    let (ours, theirs) = (ids_of(&daemon, "shop"), ids_of(&daemon, "other"));
    let mut tested = BTreeSet::new();
    let mut ask = |route: &str, id: &str, body: Value, status: u16| {
        tested.insert(route.to_owned());
        let (method, path) = route.split_once(' ').unwrap();
        let response = call(
            &daemon,
            SHOP,
            method.parse().unwrap(),
            &if id.starts_with('?') {
                format!("{path}{id}")
            } else {
                path.replace("{id}", id)
            },
            &body,
        );
        assert_eq!(response.status, status, "{route} {id}: {}", response.body);
        assert_shows_nothing_of_the_other_team(&response.body, &theirs);
        serde_json::from_str(&response.body).unwrap_or(Value::from(response.body))
    };
    let none = || json!({});

    assert_eq!(
        headings(&ask("GET findings", "", none(), 200)["items"]),
        OF_SHOP
    );
    assert_eq!(
        text(&ask("GET findings.csv", "", none(), 200))
            .lines()
            .filter(|line| line.contains("\"open\""))
            .count(),
        2
    );
    for (list, total) in [
        ("zones", 1),
        ("certificates", 1),
        ("equivalences", 1),
        ("ignored", 1),
        ("sources", 3),
        ("silences", 1),
        ("events", 2),
        ("destinations", 0),
    ] {
        assert_eq!(
            ask(&format!("GET {list}"), "", none(), 200)["total"],
            total,
            "{list}"
        );
    }
    let rules = ask("GET rules", "", none(), 200);
    assert_eq!(
        items(&rules["items"])
            .iter()
            .filter_map(|rule| rule["forgiven"].as_i64())
            .sum::<i64>(),
        1
    );
    let summary = ask("GET summary", "", none(), 200);
    assert_eq!(
        ["open", "zones", "sources", "ignored", "forgiven"]
            .map(|count| summary[count].as_i64().unwrap()),
        [2, 1, 3, 1, 1]
    );
    assert_eq!(ask("GET zones/{id}", ZONE, none(), 200)["open_findings"], 2);
    assert_eq!(ask("GET zones/{id}/records", ZONE, none(), 200)["total"], 3);
    for route in ["GET timeseries", "GET actions", "GET coverage"] {
        ask(route, "", none(), 403);
    }
    ask("POST impact", "", json!({"plans": []}), 403);
    assert_eq!(
        text(&ask("GET certificates.csv", "", none(), 200))
            .lines()
            .count(),
        2
    );

    // The shop shares its only zone, so it sees the history of its own names alone.
    for team in ["shop", "other"] {
        world.edit_record(Record::a(&format!("{team}.example.com"), "203.0.113.8"));
    }
    daemon.wait_for("both changes", "records/changes", |page| page["total"] == 2);
    for (route, query, total) in [
        ("GET records", "?name=shop.example.com", 1),
        ("GET records", "?name=other.example.com", 0),
        ("GET records/changes", "?name=shop.example.com", 1),
        ("GET records/changes", "?name=other.example.com", 0),
        ("GET records/changes", "", 0),
        ("GET records/pointers", "?target=target.example.net", 0),
        ("GET records/zones", "", 0),
    ] {
        assert_eq!(
            ask(route, query, none(), 200)["total"],
            total,
            "{route}{query}"
        );
    }
    ask("GET zones/{id}/export", ZONE, none(), 403);
    ask("GET zones/{id}/export", OTHER_ZONE, none(), 404);

    for (route, own, foreign, status) in [
        ("GET findings/{id}", &*ours.finding, &*theirs.finding, 200),
        (
            "GET findings/{id}/undo",
            &ours.finding,
            &theirs.finding,
            404,
        ),
        (
            "POST findings/{id}/acknowledge",
            &ours.finding,
            &theirs.finding,
            200,
        ),
        (
            "DELETE findings/{id}/acknowledge",
            &ours.finding,
            &theirs.finding,
            200,
        ),
        (
            "GET certificates/{id}",
            &ours.certificate,
            &theirs.certificate,
            200,
        ),
        ("GET zones/{id}", ZONE, OTHER_ZONE, 200),
        ("GET zones/{id}/records", ZONE, OTHER_ZONE, 200),
        ("DELETE silences/{id}", &ours.silence, &theirs.silence, 204),
    ] {
        ask(route, foreign, none(), 404);
        ask(route, own, none(), status);
    }
    ask(
        "POST silences",
        "",
        silence(&json!({"labels": {"team": "*"}}), "all"),
        403,
    );
    let of_zone = ask(
        "POST silences",
        "",
        silence(&json!({"zone": ZONE}), "zone"),
        201,
    );
    assert_eq!(of_zone["matcher"]["labels"], json!({"team": ["shop"]}));
    ask(
        "POST sources/poll",
        "",
        json!({"source": "other.tfstate"}),
        404,
    );
    ask(
        "POST sources/poll",
        "",
        json!({"source": "shop.tfstate"}),
        202,
    );
    for (source, status) in [("other.tfstate", 404), ("shop.tfstate", 204)] {
        world.write(source, &state(Vec::new()));
        daemon.wait_for("a doubt", &format!("sources?q={source}"), |page| {
            page["items"][0]["doubted"] == true
        });
        ask("POST sources/retire", "", json!({"source": source}), status);
    }

    let stream = daemon
        .prepare(Method::GET, "/api/v1/events/stream?after=0")
        .bearer_auth(SHOP);
    let mut stream = Stream::open(stream);
    for _ in 0..4 {
        assert_contains(&stream.event().unwrap(), "shop.example.com");
    }
    tested.insert("GET events/stream".into());

    let document = daemon.api("openapi.json");
    let guarded = operations(&document)
        .into_iter()
        .filter(|(_, _, operation)| operation["security"].is_null());
    assert_eq!(
        BTreeSet::from_iter(
            guarded.map(|(method, path, _)| format!(
                "{method} {}",
                path.trim_start_matches("/api/v1/")
            ))
        ),
        tested
    );
    let actions = daemon.api("actions");
    let by_shop = Value::from_iter(
        items(&actions["items"])
            .iter()
            .filter(|each| each["actor"] == "shop")
            .cloned(),
    );
    assert_shows_nothing_of_the_other_team(&by_shop.to_string(), &theirs);
}

#[test]
fn no_filter_or_search_reaches_past_the_labels() {
    let world = two_teams();
    let daemon = guarded(&world);
    let theirs = ids_of(&daemon, "other");
    for route in [
        "findings?label=team=other".to_owned(),
        "findings?state=other*".into(),
        format!("findings?q={}", theirs.finding),
        format!("events?finding={}", theirs.finding),
        format!("zones/{ZONE}/records?q={}", theirs.finding),
        format!("zones/{ZONE}/records?q=other"),
        "zones?label=team=other".into(),
        "sources?q=other".into(),
        "ignored?q=other".into(),
    ] {
        assert_eq!(
            call(&daemon, SHOP, Method::GET, &route, &json!({})).json()["total"],
            0,
            "{route}"
        );
        assert_ne!(daemon.api(&route)["total"], 0, "{route}");
    }
}

#[test]
fn every_page_shows_and_changes_only_what_has_the_labels() {
    let world = two_teams();
    let daemon = guarded(&world);
    let theirs = ids_of(&daemon, "other");
    let bearer = format!("Bearer {SHOP}");
    let headers = [("authorization", &*bearer), OWN_PAGE];

    let pages = crawl(&daemon, &headers);
    assert!(pages.len() > 15, "only {} pages", pages.len());
    for (_, page) in &pages {
        assert_contains(page, "Your token shows only team=shop");
        assert_shows_nothing_of_the_other_team(page, &theirs);
    }
    assert_shows_nothing_of_the_other_team(
        &visit(&daemon, "/findings.csv", &headers).body,
        &theirs,
    );

    let finding = format!("/findings/{}", theirs.finding);
    for path in [
        finding.clone(),
        format!("{finding}/undo"),
        format!("/certificates/{}", theirs.certificate),
        format!("/zones/{OTHER_ZONE}"),
        "/sources/retire?source=other.tfstate".into(),
    ] {
        assert_eq!(visit(&daemon, &path, &headers).status, 404, "{path}");
    }
    let source = [("source", "other.tfstate")];
    for (path, fields) in [
        (format!("{finding}/acknowledge"), &[][..]),
        (format!("{finding}/unacknowledge"), &[]),
        (
            format!("{finding}/silence"),
            &[("scope", "zone"), ("duration", "1h"), ("comment", "why")],
        ),
        (format!("/silences/{}/end", theirs.silence), &[]),
        ("/sources/poll".into(), &source),
        ("/sources/retire".into(), &source),
    ] {
        assert_eq!(
            submit(&daemon, &path, fields, &headers).status,
            404,
            "{path}"
        );
    }
    assert_eq!(
        daemon.api("actions")["total"],
        1,
        "only the admin's silence"
    );
}

#[test]
fn labels_that_would_not_limit_a_token_as_they_seem_to_are_refused() {
    let world = World::example();
    for (labels, message) in [
        ("{}", "would not limit the token"),
        ("{ team = 'sh*' }", "cannot be patterns"),
    ] {
        let token =
            format!("api.token = [{{ name = 'shop', secret.env = 'SHOP', labels = {labels} }}]");
        let serve = world
            .serve(&["main.tfstate"])
            .env("SHOP", SHOP)
            .config(&token);
        assert_contains(&serve.run().exits(2).stderr, message);
    }
}
