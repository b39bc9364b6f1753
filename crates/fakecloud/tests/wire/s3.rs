use reqwest::Method;
use serde_json::json;

use crate::client::{Harness, Reply, send};

/// The bucket's name is also the start of Cloud DNS paths.
const OBJECT: &str = "dns/v1/env:/a b.tfstate";

#[tokio::test]
async fn the_etag_follows_the_content() {
    let harness = Harness::start(json!({"objects": {OBJECT: "first"}})).await;
    let head = send(harness.s3(Method::HEAD, OBJECT)).await;
    assert_eq!((head.status, head.body.as_str()), (200, ""));
    assert_eq!(head.headers["content-length"], "5");
    assert!(
        head.headers["last-modified"]
            .to_str()
            .unwrap()
            .ends_with(" GMT")
    );

    let etag = &head.headers["etag"];
    let if_changed = || {
        send(
            harness
                .s3(Method::GET, OBJECT)
                .header("if-none-match", etag),
        )
    };
    assert_eq!(if_changed().await.status, 304);
    harness
        .cloud
        .edit(|estate| estate.objects.extend([(OBJECT.into(), "second".into())]));
    assert_eq!(if_changed().await.body, "second");
}

#[tokio::test]
async fn only_plain_reads_succeed() {
    let harness = Harness::start(json!({"objects": {OBJECT: "first"}})).await;
    send(harness.s3(Method::GET, "dns/other"))
        .await
        .assert_error(404, "NoSuchKey");
    send(harness.s3(Method::GET, "dns?versions"))
        .await
        .assert_error(400, "InvalidRequest");
    assert_eq!(harness.cloud.writes(), 0);

    send(harness.s3(Method::PUT, OBJECT).body("second"))
        .await
        .assert_error(403, "AccessDenied");
    send(harness.s3(Method::DELETE, OBJECT))
        .await
        .assert_error(403, "AccessDenied");
    assert_eq!(harness.cloud.writes(), 2);
    assert_eq!(send(harness.s3(Method::GET, OBJECT)).await.body, "first");

    harness
        .cloud
        .edit(|estate| estate.faults.deny_actions = vec!["s3:GetObject".into()]);
    send(harness.s3(Method::GET, OBJECT))
        .await
        .assert_error(403, "AccessDenied");
}

async fn bucket_of_states(faults: serde_json::Value) -> Harness {
    let keys = [
        "b/a.tfstate",
        "b/env/x/s",
        "b/env/x/t",
        "b/env/y/s",
        "b/env/z&z",
        "bb/other",
    ];
    let objects: serde_json::Value = keys.into_iter().map(|key| (key, key)).collect();
    Harness::start(json!({"objects": objects, "faults": faults})).await
}

async fn list(harness: &Harness, query: &[(&str, &str)]) -> Reply {
    send(harness.s3(Method::GET, "b?list-type=2").query(query)).await
}

#[tokio::test]
async fn a_listing_heeds_prefix_and_delimiter() {
    let harness = bucket_of_states(json!({})).await;
    let all = ["a.tfstate", "env/x/s", "env/x/t", "env/y/s", "env/z&amp;z"];
    assert_eq!(list(&harness, &[]).await.elements("Key"), all);
    assert_eq!(
        list(&harness, &[("prefix", "env/x")]).await.elements("Key"),
        all[1..3]
    );
    assert_eq!(
        list(&harness, &[("start-after", "env/x/t")])
            .await
            .elements("Key"),
        all[3..]
    );
    assert_eq!(
        list(&harness, &[("prefix", "none")])
            .await
            .elements("KeyCount"),
        ["0"]
    );

    let folded = list(&harness, &[("prefix", "env/"), ("delimiter", "/")]).await;
    assert_eq!(folded.elements("Key"), all[4..]);
    let folders = ["<Prefix>env/x/</Prefix>", "<Prefix>env/y/</Prefix>"];
    assert_eq!(folded.elements("CommonPrefixes"), folders);
    let head = send(harness.s3(Method::HEAD, "b/env/z&z")).await;
    assert_eq!(
        folded.elements("ETag"),
        [head.headers["etag"].to_str().unwrap()]
    );
}

#[tokio::test]
async fn a_common_prefix_fills_one_place_on_one_page() {
    let harness = bucket_of_states(json!({"page_size": 2})).await;
    let first = list(&harness, &[("prefix", "env/"), ("delimiter", "/")]).await;
    assert_eq!(
        (
            first.elements("CommonPrefixes").len(),
            first.elements("Key").len()
        ),
        (2, 0)
    );
    assert_eq!(first.elements("IsTruncated"), ["true"]);

    let token = first
        .elements("NextContinuationToken")
        .concat()
        .replace("&amp;", "&");
    let query = [
        ("prefix", "env/"),
        ("delimiter", "/"),
        ("continuation-token", &token),
    ];
    let second = list(&harness, &query).await;
    assert_eq!(second.elements("Key"), ["env/z&amp;z"]);
    assert_eq!(
        (second.elements("KeyCount"), second.elements("IsTruncated")),
        (vec!["1"], vec!["false"])
    );

    harness
        .cloud
        .edit(|estate| estate.faults.fail_later_pages = true);
    list(&harness, &query)
        .await
        .assert_error(500, "InternalError");
}

#[tokio::test]
async fn without_the_right_to_list_an_absent_key_is_denied() {
    let harness = bucket_of_states(json!({"deny_actions": ["s3:ListBucket"]})).await;
    list(&harness, &[]).await.assert_error(403, "AccessDenied");
    send(harness.s3(Method::GET, "b/a.tfstate.tflock"))
        .await
        .assert_error(403, "AccessDenied");
    assert_eq!(
        send(harness.s3(Method::GET, "b/a.tfstate")).await.status,
        200
    );
}
