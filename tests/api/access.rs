//! Tokens, and which web pages may call.

use reqwest::Method;
use serde_json::json;

use super::{READER, WRITER, answer, assert_problem, listed, with_tokens};
use crate::support::{MAIN, Response, World, assert_contains, assert_lacks};

const GRAFANA: &str = "https://grafana.example.com";
const ALLOW_GRAFANA: &str = r#"api.cors_origins = ["https://grafana.example.com"]"#;

#[test]
fn a_token_must_be_exact_but_the_probes_need_none() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN]))
        .args(["--log-level", "debug"])
        .start();
    for path in ["/api/v1/findings", "/api/v1/other"] {
        for token in [
            None,
            Some("the-toke"),
            Some("the-token-too"),
            Some("deploy"),
            Some(""),
        ] {
            let response = daemon.request(Method::GET, path, token);
            assert_problem(&response, 401, "Authorization: Bearer");
            assert_eq!(response.headers["www-authenticate"], "Bearer");
        }
    }
    for (scheme, status) in [("Bearer", 200), ("bearer", 200), ("Basic", 401)] {
        let request = daemon.prepare(Method::GET, "/api/v1/findings");
        let response = Response::to(request.header("authorization", format!("{scheme} {READER}")));
        assert_eq!(response.status, status, "{scheme}");
    }
    for path in ["/healthz", "/readyz", "/metrics", "/api/v1/openapi.json"] {
        assert_eq!(
            daemon.request(Method::GET, path, None).status,
            200,
            "{path}"
        );
    }
    let output = daemon.stop().all();
    [READER, WRITER, "the-token"]
        .iter()
        .for_each(|secret| assert_lacks(&output, secret));
}

#[test]
fn every_documented_route_needs_a_token_and_every_write_one_that_may_write() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN])).start();
    let document = daemon.api("openapi.json");
    let operations = super::openapi::operations(&document);
    let guarded = Vec::from_iter(
        operations
            .iter()
            .filter(|each| each.2["security"].is_null()),
    );
    assert_eq!(guarded.len(), operations.len() - 5);
    for (method, path, _) in guarded {
        // The parameter keeps the stream from opening, and any write from happening.
        let path = format!("{}?unknown=1", path.replace("{id}", "1"));
        let with = |token| daemon.request(method.clone(), &path, token);
        assert_problem(&with(None), 401, "Authorization");
        assert_problem(&with(Some(WRITER)), 400, "`unknown`");
        if *method == Method::GET || path.contains("/impact?") {
            assert_problem(&with(Some(READER)), 400, "`unknown`");
        } else {
            assert_problem(&with(Some(READER)), 403, "may only read");
        }
    }
    assert_eq!(daemon.api("actions")["total"], 0);
}

#[test]
fn a_proxy_names_the_user_but_cannot_stand_in_for_a_token() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN]))
        .config("api.user_header = 'X-User'")
        .start();
    daemon.wait_until_complete();
    let poll = || {
        let request = daemon.prepare(Method::POST, "/api/v1/sources/poll");
        request
            .header("x-user", "on-call@example.com")
            .json(&json!({"source": MAIN}))
    };
    assert_eq!(Response::to(poll()).status, 401);
    answer(Response::to(poll().bearer_auth(WRITER)), 202);
    assert_eq!(
        listed(&daemon, "actions", &["/actor"]),
        ["on-call@example.com (deploy)"]
    );
}

#[test]
fn listening_beyond_loopback_without_a_token_is_refused() {
    let world = World::example();
    let output = world
        .serve(&[MAIN])
        .args(["--listen", "0.0.0.0:0"])
        .run()
        .exits(2);
    assert_contains(&output.stderr, "set ZONEDRIFT_API_TOKEN, or pass --no-auth");
}

#[test]
fn only_a_listed_origin_may_read_answers() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN]))
        .config(ALLOW_GRAFANA)
        .start();
    let from = |origin, method| {
        daemon
            .prepare(method, "/api/v1/silences")
            .header("origin", origin)
    };
    let preflight = |origin| {
        Response::to(from(origin, Method::OPTIONS).header("access-control-request-method", "POST"))
    };

    let allowed = preflight(GRAFANA);
    let header = |name| allowed.headers[name].to_str().expect(name);
    assert_eq!(
        (allowed.status, header("access-control-allow-origin")),
        (200, GRAFANA)
    );
    assert_contains(header("access-control-allow-methods"), "POST");
    assert_contains(header("access-control-allow-headers"), "authorization");
    assert!(
        !allowed
            .headers
            .contains_key("access-control-allow-credentials")
    );

    for (token, status) in [(READER, 200), ("wrong", 401)] {
        let Response {
            status: given,
            headers,
            ..
        } = Response::to(from(GRAFANA, Method::GET).bearer_auth(token));
        assert_eq!(given, status);
        assert_eq!(headers["access-control-allow-origin"], GRAFANA);
        assert_eq!(
            headers["access-control-expose-headers"],
            "zonedrift-complete,zonedrift-omitted"
        );
    }
    for origin in [
        "https://grafana.example.com.example.net",
        "http://grafana.example.com",
        "null",
    ] {
        let read = Response::to(from(origin, Method::GET).bearer_auth(READER));
        for response in [preflight(origin), read] {
            assert!(
                !response.headers.contains_key("access-control-allow-origin"),
                "{origin}"
            );
        }
    }
}

#[test]
fn with_no_token_foreign_hosts_and_origins_are_refused() {
    let world = World::example();
    let serve = world
        .serve(&[MAIN])
        .config("api.allowed_hosts = ['Drift.internal']");
    let daemon = serve
        .config("public_url = 'https://dns.example.com'")
        .config(ALLOW_GRAFANA)
        .start();
    let with =
        |path, name, value| Response::to(daemon.prepare(Method::GET, path).header(name, value));

    for host in [
        "localhost:8080",
        "[::1]:8080",
        "192.0.2.1",
        "drift.internal",
        "DNS.example.com.",
    ] {
        assert_eq!(with("/api/v1/findings", "host", host).status, 200, "{host}");
    }
    for host in [
        "example.net",
        "localhost.example.net",
        "127.0.0.1.example.net:8080",
    ] {
        assert_problem(
            &with("/api/v1/findings", "host", host),
            403,
            "api.allowed_hosts",
        );
        assert_eq!(with("/", "host", host).status, 403, "{host}");
        assert_eq!(with("/healthz", "host", host).status, 200, "{host}");
    }
    for origin in [GRAFANA, "https://dns.example.com"] {
        assert_eq!(
            with("/api/v1/findings", "origin", origin).status,
            200,
            "{origin}"
        );
    }
    for origin in ["https://example.net", "http://127.0.0.1:1", "null"] {
        assert_problem(
            &with("/api/v1/findings", "origin", origin),
            403,
            "api.cors_origins",
        );
    }

    daemon.wait_until_complete();
    let poll = |origin| {
        let request = daemon.prepare(Method::POST, "/api/v1/sources/poll");
        let request = request
            .header("host", "localhost:8080")
            .header("origin", origin);
        Response::to(request.json(&json!({"source": MAIN}))).status
    };
    assert_eq!(
        [poll("http://localhost:3000"), poll("http://localhost:8080")],
        [403, 202]
    );
    assert_eq!(
        listed(&daemon, "actions", &["/actor", "/action"]),
        ["anonymous poll"]
    );
}
