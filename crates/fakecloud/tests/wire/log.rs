use reqwest::Method;
use serde_json::json;
use zonedrift_fakecloud::Service;

use crate::client::{Harness, send};

#[tokio::test]
async fn the_log_says_who_asked_what_and_how_it_went() {
    let mut harness = Harness::start(json!({"access_keys": {"other": "2"}, "account": "1"})).await;
    send(harness.route53("hostedzone/Z1/rrset")).await;
    harness.access_key = "other".into();
    send(harness.sts("GetCallerIdentity")).await;
    send(harness.acm("us-east-1", "DescribeCertificate", "none")).await;
    send(harness.s3(Method::GET, "bucket?list-type=2")).await;
    send(harness.google("dns/v1/projects/p/managedZones/z")).await;
    send(harness.http.post(harness.cloud.webhook_url())).await;

    let log = harness.cloud.log();
    let rows = log.iter().map(|row| {
        (
            row.service,
            row.account.as_deref(),
            &*row.action,
            row.status,
        )
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            (
                Service::Route53,
                Some("1"),
                "ListResourceRecordSets",
                Some(404)
            ),
            (Service::Sts, Some("2"), "GetCallerIdentity", Some(200)),
            (Service::Acm, Some("2"), "DescribeCertificate", Some(400)),
            (Service::S3, Some("2"), "ListObjectsV2", Some(200)),
            (Service::CloudDns, Some("p"), "GET", Some(404)),
            (Service::Webhook, None, "POST", Some(204)),
        ]
    );
}

#[tokio::test]
async fn only_a_body_that_was_sent_counts_as_a_download() {
    let harness = Harness::start(json!({"objects": {"b/state": "1", "b/other": "2"}})).await;
    let etag = &send(harness.s3(Method::GET, "b/state")).await.headers["etag"];
    send(
        harness
            .s3(Method::GET, "b/state")
            .header("if-none-match", etag),
    )
    .await;
    send(harness.s3(Method::HEAD, "b/state")).await;
    send(harness.s3(Method::GET, "b/other")).await;
    assert_eq!(harness.cloud.downloads("b/state"), 1);
}
