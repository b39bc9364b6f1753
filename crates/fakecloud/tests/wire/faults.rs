use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::json;
use zonedrift_fakecloud::{Faults, Service};

use crate::client::{Harness, send};

/// Checks the answers to bad credentials, an internal error and throttling, in that order.
async fn assert_dialect(
    service: Service,
    request: fn(&Harness) -> RequestBuilder,
    errors: [(u16, &str); 3],
) {
    let faults = json!({"bad_credentials": true, "fail_next": 1, "throttle_next": 1});
    let harness = Harness::start(json!({"faults": faults})).await;
    for (status, code) in errors {
        send(request(&harness)).await.assert_error(status, code);
        harness
            .cloud
            .edit(|estate| estate.faults.bad_credentials = false);
    }
    send(request(&harness)).await;
    assert_eq!(
        (harness.cloud.requests(service), harness.cloud.throttled()),
        (4, 1)
    );
}

#[tokio::test]
async fn each_service_fails_in_its_own_words() {
    let xml = [
        (403, "InvalidClientTokenId"),
        (500, "InternalFailure"),
        (400, "Throttling"),
    ];
    assert_dialect(
        Service::Route53,
        |harness| harness.route53("hostedzone"),
        xml,
    )
    .await;
    assert_dialect(
        Service::Sts,
        |harness| harness.sts("GetCallerIdentity"),
        xml,
    )
    .await;
    let s3 = [
        (403, "InvalidAccessKeyId"),
        (500, "InternalError"),
        (503, "SlowDown"),
    ];
    assert_dialect(
        Service::S3,
        |harness| harness.s3(Method::GET, "bucket/key"),
        s3,
    )
    .await;
    let acm = [
        (400, "UnrecognizedClientException"),
        (500, "InternalFailure"),
        (400, "ThrottlingException"),
    ];
    assert_dialect(
        Service::Acm,
        |harness| harness.acm("us-east-1", "Any", ""),
        acm,
    )
    .await;
    let google = [
        (401, "authError"),
        (500, "internalError"),
        (403, "rateLimitExceeded"),
    ];
    assert_dialect(
        Service::CloudDns,
        |harness| harness.google("dns/v1/"),
        google,
    )
    .await;
    assert_dialect(
        Service::Compute,
        |harness| harness.google("compute/v1/"),
        google,
    )
    .await;
    assert_dialect(
        Service::CertificateManager,
        |harness| harness.google("v1/"),
        google,
    )
    .await;
}

#[tokio::test]
async fn the_rate_limit_is_route53s_alone() {
    let harness = Harness::start(json!({"faults": {"rate": 0.001, "burst": 2}})).await;
    for status in [200, 200, 400] {
        assert_eq!(send(harness.route53("hostedzone")).await.status, status);
    }
    assert_eq!(
        send(harness.sts("GetCallerIdentity"))
            .await
            .elements("Account"),
        ["123456789012"]
    );
    assert_eq!(harness.cloud.throttled(), 1);
}

#[tokio::test]
async fn a_hanging_cloud_leaves_slack_working() {
    let harness = Harness::start(json!({"faults": {"hang": true}})).await;
    let hung = harness
        .route53("hostedzone")
        .timeout(Duration::from_millis(200))
        .send()
        .await;
    assert!(hung.unwrap_err().is_timeout());
    let post = harness
        .http
        .post(harness.cloud.slack_url())
        .json(&json!({"text": "hello"}));
    assert_eq!(send(post).await.body, "ok");
}

#[tokio::test]
async fn dropping_the_cloud_releases_hanging_requests() {
    let harness = Harness::start(json!({"faults": {"hang": true}})).await;
    let hanging = tokio::spawn(send(harness.route53("hostedzone")));
    while harness.cloud.requests(Service::Route53) == 0 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    drop(harness);
    assert_eq!(hanging.await.unwrap().status, 503);
}

#[tokio::test]
async fn what_is_not_implemented_is_an_error() {
    let harness = Harness::start(json!({})).await;
    send(harness.sts("GetSessionToken"))
        .await
        .assert_error(400, "InvalidAction");
    assert_eq!(
        send(harness.aws("us-east-1/dynamodb", Method::POST, ""))
            .await
            .status,
        400
    );
    assert_eq!(
        send(harness.http.get(harness.cloud.url())).await.status,
        400
    );
}

#[tokio::test]
async fn writes_are_counted_in_every_cloud() {
    let harness = Harness::start(json!({})).await;
    let route53 = |path| {
        harness.aws(
            "us-east-1/route53",
            Method::POST,
            &format!("2013-04-01/{path}"),
        )
    };
    let cloud_dns = format!(
        "{}/dns/v1/projects/p/managedZones/z/changes",
        harness.cloud.url()
    );
    for (request, writes) in [
        (harness.route53("hostedzone"), 0),
        (route53("tags/hostedzone"), 0),
        (harness.acm("us-east-1", "DescribeCertificate", ""), 0),
        (route53("tags/hostedzone/Z1"), 1),
        (route53("hostedzone/Z1/rrset"), 2),
        (harness.acm("us-east-1", "DeleteCertificate", ""), 3),
        (harness.http.post(cloud_dns).bearer_auth("test"), 4),
    ] {
        send(request).await;
        assert_eq!(harness.cloud.writes(), writes);
    }
}

#[test]
fn a_misspelt_fault_is_rejected() {
    let error = serde_json::from_value::<Faults>(json!({"deny_zone": ["Z1"]})).unwrap_err();
    assert!(
        error.to_string().contains("unknown field `deny_zone`"),
        "{error}"
    );
}
