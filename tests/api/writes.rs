//! Acknowledging, silencing, polling and retiring, each on record.

use std::sync::mpsc;

use axum::Router;
use axum::routing::get;
use jiff::Timestamp;
use reqwest::Method;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use zonedrift_fakecloud::Service;

use super::{
    GOOGLE, answer, assert_problem, call, delete, drifted, id_of, lines, listed, one_by_one, post,
    watch_drifted, with_tokens,
};
use crate::support::{
    Daemon, MAIN, Record, Response, World, assert_lacks, block_on, eventually, items, state, text,
};

/// The oldest first.
fn actions(daemon: &Daemon<'_>) -> Vec<String> {
    let newest_first = lines(
        &one_by_one(daemon, "actions"),
        &["/actor", "/action", "/subject"],
    );
    newest_first.into_iter().rev().collect()
}

#[test]
fn an_acknowledgement_lasts_until_it_is_withdrawn_or_the_finding_gets_worse() {
    let world = drifted();
    let daemon = watch_drifted(with_tokens(world.serve(&[])));
    let id = id_of(&daemon, "mail");
    let (finding, route) = (
        format!("findings/{id}"),
        format!("findings/{id}/acknowledge"),
    );

    answer(
        post(&daemon, &route, json!({"comment": "<b>On it</b>"})),
        200,
    );
    let acknowledged = listed(
        &daemon,
        "findings?acknowledged=true",
        &["/id", "/acknowledged_by"],
    );
    assert_eq!(acknowledged, [format!("{id} deploy")]);
    assert_eq!(daemon.api("findings?acknowledged=false")["total"], 3);
    assert_eq!(daemon.api("summary")["open"], 4);

    let withdrawn = answer(delete(&daemon, &route), 200);
    assert_eq!(withdrawn["acknowledged_by"], json!(null));
    assert_eq!(
        lines(&withdrawn["history"], &["/event", "/actor", "/note"]),
        [
            "opened - -",
            "acknowledged deploy <b>On it</b>",
            "unacknowledged deploy -"
        ]
    );

    let without_body = Response::to(call(&daemon, Method::POST, &route));
    assert_eq!(answer(without_body, 200)["acknowledged_by"], "deploy");
    world.edit_record(Record::a("mail.example.com", "203.0.113.25"));
    daemon.wait_for("it to lapse", &finding, |now| {
        now["acknowledged_at"].is_null()
    });

    world.edit_record(Record::a("mail.example.com", "192.0.2.25"));
    daemon.wait_for("its end", &finding, |now| now["status"] == "resolved");
    assert_problem(&post(&daemon, &route, json!({})), 409, "not open");
    assert_problem(
        &post(&daemon, "findings/0123/acknowledge", json!({})),
        404,
        "no finding",
    );
    let done = ["acknowledge", "unacknowledge", "acknowledge"];
    assert_eq!(
        actions(&daemon),
        done.map(|action| format!("deploy {action} {id}"))
    );
}

#[test]
fn a_silenced_finding_is_listed_but_alerted_only_when_the_silence_ends() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN])).start();
    daemon.wait_until_complete();
    let new = json!({"matcher": {"name": "www.*"}, "comment": " Moving ", "duration": "2h"});
    let silence = answer(post(&daemon, "silences", new), 201);
    let [began, ends] = ["created_at", "expires_at"]
        .map(|member| text(&silence[member]).parse::<Timestamp>().expect(member));
    assert_eq!(
        (began.duration_until(ends).as_secs_f64() / 3600.0).round(),
        2.0,
        "{silence}"
    );
    assert_eq!(
        listed(&daemon, "silences", &["/comment", "/created_by"]),
        ["Moving deploy"]
    );
    daemon.wait_for_polls();

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let page = daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_eq!(page["items"][0]["silenced_until"], silence["expires_at"]);
    assert_lacks(&world.flush_slack().concat(), "www.example.com");
    assert_eq!(
        listed(&daemon, "findings?silenced=true", &["/name"]),
        ["www.example.com"]
    );
    assert_eq!(
        listed(&daemon, "findings?silenced=false", &["/name"]),
        ["marker.example.com"]
    );

    let route = format!("silences/{}", silence["id"]);
    assert_eq!(delete(&daemon, &route).status, 204);
    assert_problem(&delete(&daemon, &route), 404, "No silence");
    assert_eq!(daemon.api("silences")["total"], 0);
    world.wait_for_slack("www.example.com");
    assert_eq!(
        actions(&daemon),
        ["deploy silence 1", "deploy end_silence 1"]
    );
}

#[test]
fn polling_a_state_reads_it_and_what_it_manages_and_nothing_else() {
    let world = drifted();
    let serve = with_tokens(world.serve(&[])).args(["--interval", "1h", "--confirm-after", "1h"]);
    let daemon = serve.args(["--from", MAIN, "--from", GOOGLE]).start();
    daemon.wait_until_complete();
    let google_requests = world.cloud.requests(Service::CloudDns);

    world.edit_record(Record::a("new.example.com", "203.0.113.8"));
    let polled = answer(post(&daemon, "sources/poll", json!({"source": MAIN})), 202);
    daemon.wait_for("the new record", "findings?q=new", |page| {
        page["total"] == 1
    });
    let sources = daemon.api("sources");
    let is_polled = |source: &&serde_json::Value| items(&polled["sources"]).contains(&source["id"]);
    let sources = items(&sources["items"]).iter().filter(is_polled);
    let mut kinds = Vec::from_iter(sources.map(|source| text(&source["kind"])));
    kinds.sort();
    assert_eq!(kinds, ["acm_certificates", "route53_zone", "state"]);
    assert_eq!(world.cloud.requests(Service::CloudDns), google_requests);
    assert_eq!(actions(&daemon), ["deploy poll main.tfstate"]);
}

#[test]
fn polls_that_arrive_during_a_read_share_the_next_one() {
    let world = World::example();
    let state = world.read(MAIN);
    // Its server holds each read until the test lets go of it.
    let (arrived, arrivals) = mpsc::channel();
    let hold = move || {
        let (release, released) = oneshot::channel::<()>();
        arrived.send(release).expect("a running test");
        let state = state.clone();
        async move {
            let _ = released.await;
            state
        }
    };
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).expect("a free port");
    let url = format!(
        "http://{}/state",
        listener.local_addr().expect("an address")
    );
    let server = axum::serve(listener, Router::new().route("/state", get(hold)));
    block_on(async { drop(tokio::spawn(server.into_future())) });
    let next_read = || eventually("a read", || arrivals.try_recv().map_err(|_| "none".into()));

    let daemon = world
        .serve(&[&url])
        .args(["--interval", "1h", "--confirm-after", "1h"])
        .start();
    let under_way = next_read();
    for _ in 0..10 {
        answer(post(&daemon, "sources/poll", json!({"source": url})), 202);
    }
    drop(under_way);
    let shared = next_read();
    daemon.wait_until_complete();
    drop(shared);

    // The zone's reads show that the collector has had its turns to read the state again.
    let zone = daemon.api("zones/Z0EXAMPLECOM")["source"].clone();
    for count in 1..=2 {
        world.edit_record(Record::a(
            &format!("host{count}.example.com"),
            "203.0.113.7",
        ));
        answer(post(&daemon, "sources/poll", json!({"source": zone})), 202);
        daemon.wait_for("a finding", "findings", |page| page["total"] == count);
    }
    assert_eq!(arrivals.try_iter().count(), 0);
    assert_eq!(daemon.api("actions")["total"], 12);
}

#[test]
fn only_an_unhealthy_state_can_be_retired() {
    let world = drifted();
    let daemon = watch_drifted(with_tokens(world.serve(&[])));
    let retire = || post(&daemon, "sources/retire", json!({"source": GOOGLE}));
    assert_problem(&retire(), 404, "not an unhealthy state");

    world.write(GOOGLE, &state(Vec::new()));
    daemon.wait_for("a doubt", "sources", |page| {
        page["items"][0]["doubted"] == true
    });
    assert_eq!(retire().status, 204);
    daemon.wait_for("one zone", "zones", |page| {
        page["total"] == 1 && page["complete"] == true
    });
    assert_eq!(actions(&daemon), ["deploy retire google.tfstate"]);
}
