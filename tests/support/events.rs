//! Events as the clouds send them.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};
use zonedrift_fakecloud::Service;

use super::{Record, World};

/// An API call to Route 53, as EventBridge passes it on from CloudTrail.
pub fn route53_call(user: &str, name: &str, parameters: Value) -> Value {
    let time = format!("{:.0}", Timestamp::now());
    json!({
        "id": format!("{:032x}", fastrand::u128(..)),
        "detail-type": "AWS API Call via CloudTrail",
        "source": "aws.route53",
        "account": "123456789012",
        "time": time,
        "detail": {
            "eventID": format!("{:032x}", fastrand::u128(..)),
            "eventName": name,
            "eventTime": time,
            "userIdentity": {"arn": format!("arn:aws:iam::123456789012:user/{user}")},
            "sourceIPAddress": "198.51.100.9",
            "requestParameters": parameters,
        },
    })
}

/// `set` is in the shape of Route 53's API, and has one value.
pub fn record_change(user: &str, zone: &str, action: &str, set: &Value) -> Value {
    let name = set["Name"].as_str().expect("a name").trim_end_matches('.');
    let records = json!([{"value": set["ResourceRecords"][0]["Value"]}]);
    let set =
        json!({"name": name, "type": set["Type"], "tTL": set["TTL"], "resourceRecords": records});
    let batch = json!({"changes": [{"action": action, "resourceRecordSet": set}]});
    route53_call(
        user,
        "ChangeResourceRecordSets",
        json!({"hostedZoneId": zone, "changeBatch": batch}),
    )
}

/// For `bucket/key`.
pub fn object_created(path: &str) -> Value {
    let (bucket, key) = path.split_once('/').expect("a bucket and a key");
    json!({"source": "aws.s3", "detail-type": "Object Created", "detail": {"bucket": {"name": bucket}, "object": {"key": key}}})
}

impl World {
    pub fn send_to_sqs(&self, event: &Value) {
        self.cloud
            .send_event(Service::Sqs, event.to_string().into());
    }

    /// As a log sink does.
    pub fn publish(&self, entry: &Value) {
        self.cloud.send_event(
            Service::PubSub,
            json!({"data": BASE64_STANDARD.encode(entry.to_string())}),
        );
    }

    /// Changes a record behind Terraform's back, and sends the event.
    pub fn edit_and_announce(&self, user: &str, zone: &str, record: &Record) {
        self.cloud.upsert_record(zone, record.live());
        self.send_to_sqs(&record_change(user, zone, "UPSERT", &record.live()));
    }
}
