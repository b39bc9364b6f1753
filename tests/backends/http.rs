//! A state behind a URL, as GitLab serves it.

use std::net::SocketAddr;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::contract::{Backend, assert_not_downloaded_again, contract, serve};
use super::fake::{Fake, Protocol, Request, Store};
use super::{
    TOKEN, assert_discreet, assert_fails, clean_state, scan, scan_block, state_with, states_read,
};
use crate::support::World;

const PATH: &str = "/api/v4/projects/7/terraform/state/dns";

struct Http;

contract!(Fake<Http>:
    reading_writes_nothing_and_takes_no_lock,
    failures_say_what_to_do_and_keep_secrets,
    a_state_past_the_limit_is_refused
);

impl Protocol for Http {
    const DENIED: &str = "access denied";
    const ABSENT: &str = "no state at this address";

    fn config(address: SocketAddr) -> String {
        format!(r#"from = "http://ana:{TOKEN}@{address}{PATH}?signature=planted-signature""#)
    }

    fn name(address: SocketAddr, _: &str) -> String {
        format!("http://{address}{PATH}")
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("ana:{TOKEN}")));
        let proofs = [request.header("private-token"), request.parameter("token")];
        if request.header("authorization") != basic && !proofs.contains(&TOKEN) {
            return (StatusCode::UNAUTHORIZED, request.quoted()).into_response();
        }
        match store.states.get("default").cloned() {
            _ if store.denied => (StatusCode::FORBIDDEN, request.quoted()).into_response(),
            _ if request.path == "/moved" => Redirect::to(request.parameter("to")).into_response(),
            Some(state) => store.send(state, request),
            None => StatusCode::NO_CONTENT.into_response(),
        }
    }
}

#[test]
fn a_daemon_downloads_the_state_again_only_when_it_changes() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&clean_state()));
    let daemon = serve(&world, &fake.config());
    assert_not_downloaded_again(&daemon, &fake);

    fake.put("default", &state_with("gone"));
    daemon.wait_for_findings("open", &["missing gone.example.com"]);
    assert_discreet(&daemon.api("sources").to_string());
    assert_discreet(&daemon.stop().all());
    assert_eq!(fake.writes(), [""; 0]);
}

#[test]
fn credentials_come_from_variables_or_headers() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&clean_state()));
    let scan = || world.scan(&[&format!("tfstate+{}", fake.name("default"))]);
    assert_fails(scan(), "TF_HTTP_PASSWORD");
    scan()
        .env("TF_HTTP_USERNAME", "ana")
        .env("TF_HTTP_PASSWORD", TOKEN)
        .run()
        .exits(0);
    scan()
        .args(["--headers", &format!("PRIVATE-TOKEN={TOKEN}")])
        .run()
        .exits(0);
}

#[test]
fn a_states_own_header_outweighs_the_flag() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&state_with("gone")));
    let url = fake.name("default");
    let state = format!(r#"from = "{url}", backend.headers.Private-Token = "{TOKEN}""#);
    let scan = super::scan(&world, &state).args(["-H", "Private-Token=for-another-server"]);
    assert_eq!(states_read(&scan.json()), [url]);
}

#[test]
fn a_redirect_takes_credentials_along_only_to_the_same_server() {
    let world = World::example();
    let [first, second] = [(); 2].map(|()| Fake::<Http>::holding(&clean_state()));
    for target in [
        PATH.to_owned(),
        format!("{}?token={TOKEN}", second.name("default")),
    ] {
        let from = format!("http://ana:{TOKEN}@{}/moved?to={target}", first.address);
        world
            .scan(&[&from])
            .args(["--headers", "Private-Token=planted-other"])
            .run()
            .exits(0);
    }
    assert_eq!([first.downloads(), second.downloads()], [1, 1]);
    for header in ["authorization", "private-token", "referer"] {
        assert_eq!(second.seen(header), [String::new()].into(), "{header}");
    }
}

#[test]
fn a_fragment_tells_apart_states_that_differ_in_their_query() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&state_with("gone")));
    let url = fake.name("default");
    let [a, b] = ["a", "b"].map(|env| format!("{url}?token={TOKEN}&env={env}#{env}"));
    assert_eq!(
        states_read(&world.scan(&[&a, &b]).json()),
        [format!("{url}#a"), format!("{url}#b")]
    );
}

#[test]
fn throttling_is_retried_until_it_lasts() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&clean_state()));
    fake.store().throttled = 2;
    scan(&world, &fake.config()).run().exits(0);
    fake.store().throttled = usize::MAX;
    assert_fails(scan(&world, &fake.config()), "HTTP 429");
}

#[test]
fn a_malformed_url_and_a_failed_connection_are_not_quoted() {
    let (world, fake) = (World::example(), Fake::<Http>::start());
    let malformed = format!("http://ana:planted-a/b@{}/", fake.address);
    assert_fails(world.scan(&[&malformed]), "percent-encode");
    // The fake speaks no TLS.
    let url = format!("https://ana:{TOKEN}@{}/?token={TOKEN}", fake.address);
    assert_fails(world.scan(&[&url]), "cannot reach the state server");
}

#[test]
fn an_empty_block_is_completed_from_variables_as_in_gitlab_ci() {
    let (world, fake) = (World::example(), Fake::<Http>::holding(&state_with("gone")));
    let output = scan_block(&world, r#"backend "http" {}"#)
        .env("TF_HTTP_ADDRESS", fake.name("default"))
        .env("TF_HTTP_LOCK_ADDRESS", fake.name("default") + "/lock")
        .env("TF_HTTP_USERNAME", "ana")
        .env("TF_HTTP_PASSWORD", TOKEN)
        .json();
    assert_eq!(states_read(&output), [fake.name("default")]);
    assert_eq!(fake.store().requests.len(), 1);
}
