//! Works out what to read from an EventBridge event or an S3 notification.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use zonedrift_model::providers::aws::{AcmArn, zone_id};
use zonedrift_model::{AuditEvent, CloudListing, Listable, Notice, ObjectId, Provider, SourceKind};

use super::cloudtrail;

/// `None` if the message is neither.
pub fn notices(body: &str) -> Option<Vec<Notice>> {
    let event: Value = serde_json::from_str(body).ok()?;
    if let Some(records) = event["Records"].as_array() {
        return Some(
            records
                .iter()
                .flat_map(|record| object(&record["s3"]))
                .collect(),
        );
    }
    if event["Event"] == "s3:TestEvent" {
        return Some(Vec::new());
    }
    let (source, call) = (event["source"].as_str()?, &event["detail"]);
    let name = call["eventName"].as_str().unwrap_or_default();
    // A rule may also match reads, and ours would then cause more of them.
    let is_read = ["Describe", "Get", "List", "Search", "Test"]
        .iter()
        .any(|verb| name.starts_with(verb));
    Some(match source {
        _ if is_read || !call["errorCode"].is_null() => Vec::new(),
        "aws.route53" => route53(&event, name),
        "aws.acm" => acm(&event),
        "aws.s3" => object(call),
        _ => Vec::new(),
    })
}

fn route53(event: &Value, name: &str) -> Vec<Notice> {
    let (call, request) = (&event["detail"], &event["detail"]["requestParameters"]);
    if name.contains("HealthCheck") || request["resourceType"] == "healthcheck" {
        return vec![Notice::AnyOf(SourceKind::Route53HealthChecks)];
    }
    let has_zone_as_id = name.contains("HostedZone");
    let zone = [&request["hostedZoneId"], &request["resourceId"]]
        .into_iter()
        .chain(has_zone_as_id.then_some(&request["id"]));
    let zone = zone.filter_map(Value::as_str).next().map(zone_id);
    let written = |zone| {
        let time = [&call["eventTime"], &event["time"]]
            .into_iter()
            .find_map(|time| time.as_str()?.parse().ok());
        let id = call["eventID"]
            .as_str()
            .or(event["id"].as_str())
            .unwrap_or_default();
        let entry = cloudtrail::entry(call, id, time.unwrap_or_else(jiff::Timestamp::now));
        Notice::Records(Provider::Aws, AuditEvent { zone, ..entry })
    };
    let listing = || zone_listing(event);
    match (name, zone) {
        // CloudTrail leaves out the parameters of a large request.
        ("ChangeResourceRecordSets", None) => {
            vec![written(None), Notice::AnyOf(SourceKind::Route53Zone)]
        }
        ("ChangeResourceRecordSets", zone) => vec![written(zone)],
        ("CreateHostedZone", _) => Vec::from_iter(listing()),
        ("DeleteHostedZone", Some(zone)) => {
            [written(Some(zone))].into_iter().chain(listing()).collect()
        }
        (_, Some(zone)) => vec![Notice::Source(zone.source())],
        (_, None) => Vec::new(),
    }
}

/// An API call, or one of ACM's own events.
fn acm(event: &Value) -> Vec<Notice> {
    let call = &event["detail"];
    let arns = [
        &event["resources"][0],
        &call["requestParameters"]["certificateArn"],
        &call["responseElements"]["certificateArn"],
    ];
    let Some(arn) = arns
        .into_iter()
        .find_map(|arn| AcmArn::parse(arn.as_str()?))
    else {
        return vec![Notice::AnyOf(SourceKind::AcmCertificates)];
    };
    let listing = CloudListing::new(
        Provider::Aws,
        Some(&arn.account),
        Some(&arn.region),
        Listable::Certificates,
    );
    [ObjectId::AcmCertificate(arn).source(), listing.source()]
        .map(Notice::Source)
        .into()
}

fn zone_listing(event: &Value) -> Option<Notice> {
    let account = event["account"]
        .as_str()
        .or(event["detail"]["recipientAccountId"].as_str())?;
    Some(Notice::Source(
        CloudListing::new(Provider::Aws, Some(account), None, Listable::Zones).source(),
    ))
}

/// A notification's key is form-encoded. AWS does not say whether an event's is, so both spellings count.
fn object(detail: &Value) -> Vec<Notice> {
    let Some((bucket, key)) = detail["bucket"]["name"]
        .as_str()
        .zip(detail["object"]["key"].as_str())
    else {
        return Vec::new();
    };
    let with_spaces = key.replace('+', " ");
    let decoded = percent_decode_str(&with_spaces).decode_utf8_lossy();
    let keys = [key]
        .into_iter()
        .chain((decoded != key).then_some(&*decoded));
    keys.filter_map(|key| Notice::of_object("s3", bucket, key))
        .collect()
}
