use jiff::Timestamp;
use serde_json::json;

use crate::client::{Harness, send};

const ARN: &str = "arn:aws:acm:eu-west-1:123456789012:certificate/1";

async fn start() -> Harness {
    let certificate = json!({"CertificateArn": ARN, "NotAfter": "+2d", "Tags": {"env": "prod"}});
    Harness::start(json!({"acm": [certificate]})).await
}

#[tokio::test]
async fn a_certificate_has_epoch_times_and_separate_tags() {
    let earliest = Timestamp::now().as_second();
    let harness = start().await;
    let latest = Timestamp::now().as_second();

    let described = send(harness.acm("eu-west-1", "DescribeCertificate", ARN))
        .await
        .json();
    let not_after = described["Certificate"]["NotAfter"].as_i64().unwrap();
    assert!((earliest..=latest).contains(&(not_after - 2 * 86_400)));
    assert_eq!(
        described,
        json!({"Certificate": {"CertificateArn": ARN, "NotAfter": not_after}})
    );

    let tags = send(harness.acm("eu-west-1", "ListTagsForCertificate", ARN))
        .await
        .json();
    assert_eq!(tags, json!({"Tags": [{"Key": "env", "Value": "prod"}]}));
}

#[tokio::test]
async fn refusals_carry_acm_codes() {
    let harness = start().await;
    let (describe, denied) = ("DescribeCertificate", "AccessDeniedException");
    for (faults, region, operation, code) in [
        (
            json!({"deny_regions": ["eu-west-1"]}),
            "us-east-1",
            describe,
            "ResourceNotFoundException",
        ),
        (
            json!({"deny_regions": ["eu-west-1"]}),
            "eu-west-1",
            describe,
            denied,
        ),
        (json!({"deny_acm": true}), "eu-west-1", describe, denied),
        (
            json!({"deny_actions": ["acm:DescribeCertificate"]}),
            "eu-west-1",
            describe,
            denied,
        ),
        (
            json!({}),
            "eu-west-1",
            "DeleteCertificate",
            "UnknownOperationException",
        ),
    ] {
        harness
            .cloud
            .edit(|estate| estate.faults = serde_json::from_value(faults).unwrap());
        send(harness.acm(region, operation, ARN))
            .await
            .assert_error(400, code);
    }
}
