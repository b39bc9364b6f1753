use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Harness, Reply, send};

const HOME: &str = "123456789012";
const OTHER: &str = "222222222222";
const ROLE: &str = "arn:aws:iam::222222222222:role/reader";
const CERTIFICATE: &str = "arn:aws:acm:us-east-1:222222222222:certificate/1";

async fn two_accounts(role: Value) -> Harness {
    Harness::start(json!({
        "access_keys": {"other": OTHER},
        "roles": [role],
        "route53": [
            {"Id": "Z1", "Name": "a.test.", "RecordSets": []},
            {"Id": "Z2", "Name": "b.test.", "RecordSets": [], "Account": OTHER},
        ],
        "health_checks": [{"Id": "h2", "HealthCheckConfig": {}, "Account": OTHER}],
        "acm": [{"CertificateArn": CERTIFICATE}],
    }))
    .await
}

async fn assume(harness: &Harness, arn: &str, external_id: &str) -> Reply {
    let arn = arn.replace(':', "%3A").replace('/', "%2F");
    send(harness.sts(&format!(
        "AssumeRole&RoleArn={arn}&RoleSessionName=s{external_id}"
    )))
    .await
}

#[tokio::test]
async fn a_key_sees_only_its_own_account() {
    let mut harness = two_accounts(json!({})).await;
    for (key, account, zone, status) in [("test", HOME, "Z1", 404), ("other", OTHER, "Z2", 200)] {
        harness.access_key = key.into();
        assert_eq!(
            send(harness.sts("GetCallerIdentity"))
                .await
                .elements("Account"),
            [account]
        );
        assert_eq!(
            send(harness.route53("hostedzone"))
                .await
                .elements("CallerReference"),
            [zone]
        );
        for path in [
            "hostedzone/Z2",
            "hostedzone/Z2/rrset",
            "tags/hostedzone/Z2",
            "healthcheck/h2",
            "tags/healthcheck/h2",
        ] {
            assert_eq!(
                send(harness.route53(path)).await.status,
                status,
                "{key}: {path}"
            );
        }
        let described = send(harness.acm("us-east-1", "DescribeCertificate", CERTIFICATE)).await;
        assert_eq!(
            described.error().1 == "ResourceNotFoundException",
            key == "test"
        );
    }
}

#[tokio::test]
async fn a_foreign_zone_can_be_denied_instead() {
    let harness = two_accounts(json!({})).await;
    send(harness.route53("hostedzone/Z2"))
        .await
        .assert_error(404, "NoSuchHostedZone");
    harness
        .cloud
        .edit(|estate| estate.faults.deny_foreign_zones = true);
    send(harness.route53("hostedzone/Z2"))
        .await
        .assert_error(403, "AccessDenied");
    send(harness.route53("hostedzone/Z3"))
        .await
        .assert_error(404, "NoSuchHostedZone");
}

#[tokio::test]
async fn each_account_has_its_own_rate_limit() {
    let mut harness = two_accounts(json!({})).await;
    harness
        .cloud
        .edit(|estate| estate.faults.rate = Some(0.001));
    for (key, status) in [("test", 200), ("test", 400), ("other", 200), ("other", 400)] {
        harness.access_key = key.into();
        assert_eq!(send(harness.route53("hostedzone")).await.status, status);
    }
}

#[tokio::test]
async fn a_role_demands_its_external_id_and_a_trusted_caller() {
    let mut harness =
        two_accounts(json!({"arn": ROLE, "external_id": "a b", "trusts": HOME})).await;
    let right = "&ExternalId=a%20b";
    assume(&harness, ROLE, "")
        .await
        .assert_error(403, "AccessDenied");
    assume(&harness, ROLE, "&ExternalId=a")
        .await
        .assert_error(403, "AccessDenied");
    assume(&harness, &format!("{ROLE}2"), right)
        .await
        .assert_error(403, "AccessDenied");
    send(harness.sts("AssumeRole"))
        .await
        .assert_error(400, "ValidationError");
    let granted = assume(&harness, ROLE, right).await;

    harness.access_key = "other".into();
    assume(&harness, ROLE, right)
        .await
        .assert_error(403, "AccessDenied");

    harness.access_key = granted.elements("AccessKeyId").concat();
    let zone = || harness.route53("hostedzone/Z2");
    send(zone()).await.assert_error(403, "InvalidClientTokenId");
    let token = granted.elements("SessionToken").concat();
    assert_eq!(
        send(zone().header("x-amz-security-token", token))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn a_session_runs_out() {
    let mut harness = two_accounts(json!({"arn": ROLE, "session_seconds": 0})).await;
    harness.access_key = assume(&harness, ROLE, "")
        .await
        .elements("AccessKeyId")
        .concat();
    for (request, status, code) in [
        (harness.route53("hostedzone/Z2"), 403, "ExpiredToken"),
        (harness.s3(Method::GET, "bucket/key"), 400, "ExpiredToken"),
        (
            harness.acm("us-east-1", "DescribeCertificate", CERTIFICATE),
            400,
            "ExpiredTokenException",
        ),
    ] {
        send(request.header("x-amz-security-token", "any"))
            .await
            .assert_error(status, code);
    }
}

#[tokio::test]
async fn a_listed_google_token_reads_only_its_projects() {
    let zones = ["p", "q"].map(|project| json!({"project": project, "name": "z"}));
    let harness =
        Harness::start(json!({"google_tokens": {"test": ["p"]}, "cloud_dns": zones})).await;
    assert_eq!(
        send(harness.google("dns/v1/projects/p/managedZones/z"))
            .await
            .status,
        200
    );
    send(harness.google("dns/v1/projects/q/managedZones/z"))
        .await
        .assert_error(403, "forbidden");
}
