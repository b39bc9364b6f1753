//! `serve` as a process, and as an HTTP server.

use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::Value;
use zonedrift_fakecloud::Service;

use crate::support::{MAIN, Record, World, assert_contains, eventually, headings, items, text};

#[test]
fn the_api_needs_the_token_but_the_probes_do_not() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).env("ZONEDRIFT_API_TOKEN", "the-token").start();
    for path in ["/api/v1/findings", "/api/v1/findings/0123", "/api/v1/sources", "/api/v1/other"] {
        for token in [None, Some("the-toke"), Some("the-token-too"), Some("")] {
            let response = daemon.request(Method::GET, path, token);
            assert_eq!(response.status, 401, "{path} with {token:?}");
            assert_eq!(response.headers["www-authenticate"], "Bearer");
            assert_eq!(response.headers["content-type"], "application/problem+json");
        }
    }
    assert_eq!(daemon.request(Method::GET, "/api/v1/findings", Some("the-token")).status, 200);
    assert_eq!(daemon.request(Method::GET, "/healthz", None).status, 200);
    assert_ne!(daemon.request(Method::GET, "/readyz", None).status, 401);
}

#[test]
fn listening_beyond_loopback_without_a_token_is_refused() {
    let world = World::example();
    let output = world.serve(&[MAIN]).args(["--listen", "0.0.0.0:0"]).run().exits(2);
    assert_contains(&output.stderr, "set ZONEDRIFT_API_TOKEN, or pass --no-auth");
}

#[test]
fn every_error_is_a_problem_document() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    for (method, path, status) in [
        (Method::GET, "/nowhere", 404),
        (Method::GET, "/api/v1/nowhere", 404),
        (Method::GET, "/api/v1/findings/0123456789abcdef", 404),
        (Method::GET, "/api/v1/findings?status=closed", 400),
        (Method::GET, "/api/v1/findings?staus=open", 400),
        (Method::GET, "/api/v1/findings?limit=0", 400),
        (Method::GET, "/api/v1/findings?cursor=next", 400),
        (Method::DELETE, "/api/v1/findings", 405),
    ] {
        let response = daemon.request(method, path, None);
        assert_eq!(response.status, status, "{path}");
        assert_eq!(response.headers["content-type"], "application/problem+json", "{path}");
        assert_eq!(response.json()["status"], status, "{path}");
        assert_ne!(text(&response.json()["detail"]), "", "{path}");
    }
}

#[test]
fn paging_through_findings_neither_skips_nor_repeats() {
    let world = World::example();
    for label in ["a", "b", "c"] {
        world.edit_record(Record::a(&format!("{label}.example.com"), "203.0.113.7"));
    }
    let daemon = world.serve(&[MAIN]).start();
    let wanted = ["unmanaged a.example.com", "unmanaged b.example.com", "unmanaged c.example.com"];
    daemon.wait_for_findings("open", &wanted);
    let first = daemon.api("findings?limit=2");
    assert_eq!((items(&first["items"]).len(), first["total"].as_u64()), (2, Some(3)));
    let last = daemon.api(&format!("findings?limit=2&cursor={}", text(&first["next_cursor"])));
    assert_eq!(last["next_cursor"], Value::Null);
    let all = [items(&first["items"]), items(&last["items"])].concat();
    assert_eq!(headings(&all.into()), wanted);
}

#[test]
fn json_logs_are_one_object_a_line() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN, "absent.tfstate"]).args(["--log-format", "json"]).start();
    daemon.wait_for_log("finding opened");
    let output = daemon.signal(Signal::SIGINT).exits(0);
    assert_eq!(output.stdout, "");

    let lines: Vec<Value> =
        output.stderr.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    for line in &lines {
        assert!(
            ["timestamp", "level", "message"].iter().all(|key| line[key].is_string()),
            "{line}"
        );
    }
    let about = |message| lines.iter().find(|line| line["message"] == message).expect(message);
    assert_eq!(about("finding opened")["about"], "www.example.com A");
    assert_eq!(about("cannot read a source")["source"], "absent.tfstate");
}

#[test]
fn a_cloud_that_hangs_is_not_called_clean_and_does_not_hold_up_sigterm() {
    let world = World::example();
    world.faults(|faults| faults.hang = true);
    let daemon = world.serve(&[MAIN]).start();
    eventually("a request to Route 53", || {
        (world.cloud.requests(Service::Route53) > 0).then_some(()).ok_or("none".into())
    });
    assert_eq!(daemon.api("findings?status=open")["complete"], false);
    assert_eq!(daemon.get("/healthz").status, 200);
    daemon.signal(Signal::SIGTERM).exits(0);
}
