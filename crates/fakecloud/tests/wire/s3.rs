use reqwest::Method;
use serde_json::json;

use crate::client::{Harness, send};

/// The bucket's name is also the start of Cloud DNS paths.
const OBJECT: &str = "dns/v1/env:/a b.tfstate";

#[tokio::test]
async fn the_etag_follows_the_content() {
    let harness = Harness::start(json!({"objects": {OBJECT: "first"}})).await;
    let head = send(harness.s3(Method::HEAD, OBJECT)).await;
    assert_eq!((head.status, head.body.as_str()), (200, ""));
    assert_eq!(head.headers["content-length"], "5");
    assert!(head.headers["last-modified"].to_str().unwrap().ends_with(" GMT"));

    let etag = &head.headers["etag"];
    let if_changed = || send(harness.s3(Method::GET, OBJECT).header("if-none-match", etag));
    assert_eq!(if_changed().await.status, 304);
    harness.cloud.edit(|estate| estate.objects.extend([(OBJECT.into(), "second".into())]));
    assert_eq!(if_changed().await.body, "second");
}

#[tokio::test]
async fn only_plain_reads_succeed() {
    let harness = Harness::start(json!({"objects": {OBJECT: "first"}})).await;
    send(harness.s3(Method::GET, "dns/other")).await.assert_error(404, "NoSuchKey");
    send(harness.s3(Method::GET, "dns?list-type=2")).await.assert_error(400, "InvalidRequest");
    assert_eq!(harness.cloud.writes(), 0);

    send(harness.s3(Method::PUT, OBJECT).body("second")).await.assert_error(403, "AccessDenied");
    send(harness.s3(Method::DELETE, OBJECT)).await.assert_error(403, "AccessDenied");
    assert_eq!(harness.cloud.writes(), 2);
    assert_eq!(send(harness.s3(Method::GET, OBJECT)).await.body, "first");

    harness.cloud.edit(|estate| estate.faults.deny_actions = vec!["s3:GetObject".into()]);
    send(harness.s3(Method::GET, OBJECT)).await.assert_error(403, "AccessDenied");
}
