//! S3, with its two sorts of lock.

use std::net::SocketAddr;

use axum::Json;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::contract::{Backend, contract, serve, wait_for_state};
use super::fake::{Fake, LOCK_INFO, MODIFIED, Protocol, Request, Store, listed, xml_error};
use super::{KEY, TOKEN, assert_fails, clean_state, scan, state_with, states_read};
use crate::support::{World, assert_contains, assert_lacks};

const CUSTOMER_KEY: &str = "x-amz-server-side-encryption-customer-key";

struct S3;

contract!(Fake<S3>);

fn key(workspace: &str) -> String {
    match workspace {
        "default" => "dns.tfstate".into(),
        _ => format!("env:/{workspace}/dns.tfstate"),
    }
}

fn config(address: SocketAddr, from: &str, more: &str) -> String {
    let endpoints = format!(r#"{{ s3 = "http://{address}", dynamodb = "http://{address}" }}"#);
    format!(r#"from = "{from}", backend = {{ endpoints = {endpoints}, {more} }}"#)
}

impl Protocol for S3 {
    const DENIED: &str = "s3:GetObject";
    const ABSENT: &str = "no such object";

    fn config(address: SocketAddr) -> String {
        let keys = format!(r#"access_key = "AKIDBLOCK", secret_key = "{KEY}", token = "{TOKEN}""#);
        config(address, "s3://states/dns.tfstate", &keys)
    }

    fn name(_: SocketAddr, workspace: &str) -> String {
        format!("s3://states/{}", key(workspace))
    }

    fn answer(store: &mut Store, request: &Request) -> Response {
        let lock_file = |workspace: &str| key(workspace) + ".tflock";
        if request.method == Method::POST {
            return get_item(store, request);
        }
        if store.denied {
            return xml_error(StatusCode::FORBIDDEN, "AccessDenied", request);
        }
        let Some(path) = request.path.strip_prefix("/states") else {
            return xml_error(StatusCode::NOT_FOUND, "NoSuchBucket", request);
        };
        let path = path.trim_start_matches('/');
        if request.query.contains_key("list-type") {
            let locks = store.locked.iter().map(|name| lock_file(name));
            let keys = listed(
                request,
                store.states.keys().map(|name| key(name)).chain(locks),
            );
            return listing(request.page("continuation-token", keys));
        }
        if store.is_lock(path, lock_file) {
            return ([("etag", "\"1\""), ("last-modified", MODIFIED)], LOCK_INFO).into_response();
        }
        match store.find(path, key) {
            Some(state) => store.send(state, request),
            None => xml_error(StatusCode::NOT_FOUND, "NoSuchKey", request),
        }
    }
}

fn listing((keys, next): (Vec<String>, Option<usize>)) -> Response {
    let details = "<Size>1</Size><LastModified>2026-12-01T10:00:00Z</LastModified>";
    let contents = keys
        .iter()
        .map(|key| format!("<Contents><Key>{key}</Key>{details}</Contents>"));
    let next = next.map(|next| format!("<NextContinuationToken>{next}</NextContinuationToken>"));
    let inside: String = contents.chain(next).collect();
    format!("<ListBucketResult>{inside}</ListBucketResult>").into_response()
}

fn get_item(store: &Store, request: &Request) -> Response {
    let query: Value = serde_json::from_slice(&request.body).expect("JSON");
    let id = query["Key"]["LockID"]["S"].as_str().expect("a lock id");
    let signed = request
        .header("authorization")
        .contains("/eu-west-1/dynamodb/aws4_request");
    if !signed || query["TableName"] != "locks" {
        let refusal = json!({"__type": "x#AccessDeniedException", "Message": request.quoted()});
        return (StatusCode::BAD_REQUEST, Json(refusal)).into_response();
    }
    Json(
        if store.is_lock(id, |workspace| format!("states/{}", key(workspace))) {
            json!({"Item": {"LockID": {"S": id}, "Info": {"S": LOCK_INFO}}})
        } else {
            json!({})
        },
    )
    .into_response()
}

#[test]
fn a_lock_in_dynamodb_is_noticed() {
    let (world, mut fake) = (World::example(), Fake::<S3>::holding(&clean_state()));
    let table = r#"region = "eu-west-1", dynamodb_table = "locks""#;
    let daemon = serve(&world, &config(fake.address, &fake.name("default"), table));

    fake.lock("default");
    wait_for_state(&daemon, &fake.name("default"), true);
    fake.unlock("default");
    wait_for_state(&daemon, &fake.name("default"), false);
    assert!(
        fake.store()
            .requests
            .iter()
            .all(|request| !request.path.ends_with(".tflock"))
    );
    assert_eq!(fake.writes(), [""; 0]);
}

#[test]
fn patterns_stay_within_a_folder_unless_doubled() {
    let (world, fake) = (
        World::example(),
        Fake::<S3>::holding(&state_with("default")),
    );
    fake.put("prod", &state_with("prod"));
    for (pattern, wanted) in [
        ("s3://states/*.tfstate", &["default"][..]),
        ("tfstate+s3://states/env:/p?od/*", &["prod"]),
        ("s3://states/**/dns.tfstate", &["default", "prod"]),
    ] {
        let output = scan(&world, &config(fake.address, pattern, "")).json();
        let names: Vec<_> = wanted
            .iter()
            .map(|workspace| fake.name(workspace))
            .collect();
        assert_eq!(states_read(&output), names, "{pattern}");
    }
}

#[test]
fn a_missing_bucket_and_a_denied_listing_are_named() {
    let (world, fake) = (World::example(), Fake::<S3>::start());
    let scan_of = |from| scan(&world, &config(fake.address, from, ""));
    assert_fails(scan_of("s3://other/dns.tfstate"), "no such bucket");
    fake.deny();
    assert_fails(scan_of("s3://states/*"), "s3:ListBucket");
}

#[test]
fn the_keys_of_a_block_and_a_customer_key_are_sent() {
    let (world, fake) = (World::example(), Fake::<S3>::holding(&clean_state()));
    scan(&world, &fake.config())
        .env("AWS_SSE_CUSTOMER_KEY", KEY)
        .run()
        .exits(0);
    assert_eq!(fake.seen(CUSTOMER_KEY), [KEY.to_owned()].into());
    assert_eq!(fake.seen("x-amz-security-token"), [TOKEN.to_owned()].into());
    fake.seen("authorization")
        .iter()
        .for_each(|each| assert_contains(each, "=AKIDBLOCK/"));

    assert_fails(
        scan(&world, &fake.config()).env("AWS_SSE_CUSTOMER_KEY", TOKEN),
        "32 bytes",
    );
}

#[test]
fn the_variables_of_driftctl_apply_to_states_only() {
    let (world, fake) = (World::example(), Fake::<S3>::holding(&clean_state()));
    (world.scan(&["tfstate+s3://states/dns.tfstate"]))
        .env("DCTL_S3_ENDPOINT_URL", format!("http://{}", fake.address))
        .env("DCTL_S3_REGION", "ap-south-1")
        .env("DCTL_S3_ACCESS_KEY_ID", "AKIDDCTL")
        .env("DCTL_S3_SECRET_ACCESS_KEY", KEY)
        .run()
        .exits(0);
    assert_eq!(fake.downloads(), 1);
    for signature in fake.seen("authorization") {
        assert_contains(&signature, "=AKIDDCTL/");
        assert_contains(&signature, "/ap-south-1/s3/");
        assert_lacks(&signature, "route53");
    }
}
