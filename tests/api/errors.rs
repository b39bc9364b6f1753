//! Bad requests, limits, and a database that is away.

use reqwest::Method;
use serde_json::{Value, json};

use super::{answer, assert_problem, call, drifted, post, watch_drifted};
use crate::support::{MAIN, Postgres, Response, World, text};

#[test]
fn what_is_not_there_is_a_problem_document() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    for (route, detail) in [
        ("nowhere", "no such route"),
        ("findings/0123456789abcdef", "no finding"),
        ("zones/Z0", "No zone"),
        ("zones/Z0/records", "No zone"),
        ("certificates/0123456789abcdef", "No certificate"),
    ] {
        assert_problem(&daemon.get(&format!("/api/v1/{route}")), 404, detail);
    }
    for path in ["/api/v1/findings", "/api/v1/openapi.json", "/healthz"] {
        let response = daemon.request(Method::DELETE, path, None);
        assert_problem(&response, 405, "method");
        assert_eq!(response.headers["allow"], "GET,HEAD");
    }
}

#[test]
fn a_bad_parameter_is_named() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    let refuses = |route: &str, query: &str| {
        let name = query.split('=').next().expect("a name");
        let response = daemon.get(&format!("/api/v1/{route}?{query}"));
        assert_problem(&response, 400, &format!("`{name}`: "));
    };
    for query in [
        "staus=open",
        "status=closed",
        "status=open,pending",
        "status=open&status=",
        "status",
        "kind=Changed",
        "severity=0",
        "provider=other",
        "zone=",
        "state=a%00b",
        "q=%00",
        "q=a&q=b",
        "since=yesterday",
        "since=2026-01-01T00:00:00",
        "until=2026-13-01T00:00:00Z",
        "acknowledged=yes",
        "silenced=1",
        "sort=size",
        "sort=name&sort=oldest",
    ] {
        refuses("findings", query);
        refuses("findings.csv", query);
    }
    let paged = "findings findings.csv zones zones/Z0EXAMPLECOM/records certificates equivalences \
                 ignored events actions";
    for route in paged.split(' ') {
        for limit in ["0", "1001", "-1", "1.5", "ten", "99999999999999999999"] {
            refuses(route, &format!("limit={limit}"));
        }
        // Not Base64, not text, a NUL, and text that no list made.
        for cursor in ["!", "_w", "AA", "aGVsbG8"] {
            refuses(route, &format!("cursor={cursor}"));
        }
        assert_eq!(
            daemon.get(&format!("/api/v1/{route}?limit=1000")).status,
            200,
            "{route}"
        );
    }
    refuses("certificates", "health=good");
    refuses("equivalences", "rule=no-such-rule");
    refuses("ignored", "ignored_by=me");
    refuses("events", "sort=name");
    refuses("events/stream", "after=last");
    refuses("timeseries", "since=7d");

    for route in ["findings/%00", "zones/%FF", "certificates/%00"] {
        assert_problem(&daemon.get(&format!("/api/v1/{route}")), 400, "`id`: ");
    }
    assert_problem(&super::delete(&daemon, "silences/first"), 400, "`id`: ");
    let resume = call(&daemon, Method::GET, "events/stream").header("last-event-id", "x");
    assert_problem(&Response::to(resume), 400, "`Last-Event-ID`: ");

    for time in ["0000-01-01T00:00:00Z", "9999-01-01T00:00:00Z"] {
        for route in ["findings?since", "findings?until", "timeseries?since"] {
            answer(daemon.get(&format!("/api/v1/{route}={time}")), 200);
        }
    }
}

#[test]
fn a_cursor_is_refused_by_any_other_list_or_order() {
    let world = drifted();
    let daemon = watch_drifted(world.serve(&[]));
    let lists = [
        "findings?sort=oldest&",
        "findings?sort=name&",
        "events?sort=oldest&",
        "events?sort=newest&",
        "zones?",
        "zones/Z0EXAMPLECOM/records?",
    ];
    for maker in lists {
        let cursor = daemon.api(&format!("{maker}limit=1"))["next_cursor"].clone();
        for taker in lists.into_iter().chain(["actions?", "certificates?"]) {
            let response = daemon.get(&format!("/api/v1/{taker}cursor={}", text(&cursor)));
            assert_eq!(
                response.status,
                if taker == maker { 200 } else { 400 },
                "{maker} {taker}"
            );
        }
    }
}

#[test]
fn a_bad_body_is_named_and_changes_nothing() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    for (member, value, detail) in [
        ("matcher", json!({}), "`matcher`: is empty"),
        ("matcher", json!(["www"]), "`matcher`: "),
        ("matcher", json!({"nmae": "www"}), "`nmae`"),
        ("matcher", json!({"kind": "gone"}), "`matcher`: kind"),
        ("matcher", json!({"zone": []}), "the list is empty"),
        ("comment", json!(" "), "`comment`: "),
        ("comment", json!(7), "`comment`: "),
        ("comment", json!("a\0b"), "NUL"),
        ("duration", json!("soon"), "`duration`: "),
        ("duration", json!("0s"), "`duration`: "),
        ("duration", json!("400d"), "`duration`: "),
        ("duration", Value::Null, "`expires_at`"),
        ("expires_at", json!("2100-01-01T00:00:00Z"), "either"),
        ("author", json!("me"), "`author`: "),
    ] {
        let mut body = json!({"matcher": {"name": "www"}, "comment": "Moving", "duration": "1h"});
        body[member] = value;
        assert_problem(&post(&daemon, "silences", body), 400, detail);
    }
    let past =
        json!({"matcher": {"id": "1"}, "comment": "x", "expires_at": "2020-01-01T00:00:00Z"});
    assert_problem(&post(&daemon, "silences", past), 400, "`expires_at`: ");
    assert_problem(&post(&daemon, "sources/poll", json!({})), 400, "`source`");

    let huge = json!({"source": "x".repeat(64 << 10)}).to_string();
    for (media_type, body, status, detail) in [
        ("application/json", "{", 400, "`body`: "),
        ("application/json", "[]", 400, "not an object"),
        ("application/json", &huge, 413, "limit"),
        ("text/plain", "{}", 415, "application/json"),
        ("application/json-seq", "{}", 415, "application/json"),
        (
            "Application/JSON; charset=utf-8",
            r#"{"source": "other"}"#,
            404,
            "no such `source`",
        ),
    ] {
        let request =
            call(&daemon, Method::POST, "sources/poll").header("content-type", media_type);
        assert_problem(&Response::to(request.body(body.to_owned())), status, detail);
    }
    assert_eq!(
        [
            &daemon.api("actions")["total"],
            &daemon.api("silences")["total"]
        ],
        [0, 0]
    );
}

#[test]
fn without_its_database_the_api_says_so() {
    let (world, mut postgres) = (World::example(), Postgres::running());
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start();
    postgres.stop();
    for route in ["findings", "findings.csv", "summary", "events/stream"] {
        assert_problem(&daemon.get(&format!("/api/v1/{route}")), 503, "database");
    }
}
