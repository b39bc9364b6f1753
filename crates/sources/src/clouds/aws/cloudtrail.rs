//! Reads CloudTrail's event history, which every account has. A lookup can filter on only one
//! attribute, so it lists the record changes of the whole account.

use std::sync::atomic::{AtomicI64, Ordering};

use aws_config::SdkConfig;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zonedrift_model::providers::aws;
use zonedrift_model::{Alias, AuditEvent, RecordData, RecordKey, Routing};

use super::error::from_service;
use super::signed::{Operation, configured_endpoint, error_code};
use super::{CA_BUNDLE, CredentialsCache, Partition, SKEWED_CLOCK, text};
use crate::cloud::{AuditPage, logged_text};
use crate::failure::Failure;
use crate::json_request::{JsonClient, JsonResponse};
use crate::pacer::Pacer;

const PAGE_SIZE: i32 = 50;
/// AWS accepts a signature that is five minutes off, so a smaller change in skew explains no error.
const SIGNIFICANT_SKEW_SECONDS: u64 = 240;

const PERMISSION: &str = "cloudtrail:LookupEvents";
const LOOKUP_EVENTS: Operation = Operation {
    service: "cloudtrail",
    content_type: "application/x-amz-json-1.1",
    target: "CloudTrail_20131101.LookupEvents",
};

pub struct CloudTrail {
    client: JsonClient,
    endpoint: String,
    region: &'static str,
    credentials: CredentialsCache,
    pacer: Pacer,
    /// How far AWS's clock is ahead of ours. Signatures are corrected by it, as in the SDKs.
    skew_seconds: AtomicI64,
}

impl CloudTrail {
    pub fn new(config: &SdkConfig, pacer: Pacer) -> Result<Self, Failure> {
        let partition = Partition::of_config(config);
        let default = || {
            default_endpoint(
                partition,
                config.use_fips() == Some(true),
                config.use_dual_stack() == Some(true),
            )
        };
        Ok(Self {
            client: JsonClient::new(
                "AWS",
                "the network, AWS_ENDPOINT_URL and AWS_CA_BUNDLE",
                CA_BUNDLE.as_deref(),
            )?,
            endpoint: configured_endpoint(config, "CloudTrail").unwrap_or_else(default),
            // Route 53 is global, and logs to one region of each partition.
            region: partition.global_region,
            credentials: CredentialsCache::new(config),
            pacer,
            skew_seconds: AtomicI64::new(0),
        })
    }

    pub async fn page(
        &self,
        until: Timestamp,
        token: Option<String>,
    ) -> Result<AuditPage, Failure> {
        let mut input = json!({
            "LookupAttributes": [{"AttributeKey": "EventName", "AttributeValue": "ChangeResourceRecordSets"}],
            "EndTime": until.as_second(),
            "MaxResults": PAGE_SIZE,
        });
        if let Some(token) = token {
            input["NextToken"] = token.into();
        }
        let page = self.pacer.call(|| self.lookup_events(&input)).await?;
        let events = page["Events"].as_array().into_iter().flatten();
        Ok(AuditPage {
            events: events.filter_map(event).collect(),
            next: page["NextToken"].as_str().map(str::to_owned),
        })
    }

    async fn lookup_events(&self, input: &Value) -> Result<Value, Failure> {
        let credentials = self.credentials.current().await?;
        let assumed_skew = self.skew_seconds.load(Ordering::Relaxed);
        let now = Timestamp::now().checked_add(SignedDuration::from_secs(assumed_skew));
        let now = now.unwrap_or_else(|_| Timestamp::now()).into();
        let request = LOOKUP_EVENTS.request(&self.endpoint, self.region, input, credentials, now);
        let request = request.ok_or_else(|| {
            let advice = "check the credentials and AWS_ENDPOINT_URL";
            Failure::Refused(format!("cannot sign a request to CloudTrail; {advice}"))
        })?;
        let JsonResponse { status, body, date } = self.client.send(PERMISSION, request).await?;
        let skew = date.map_or(assumed_skew, |date| {
            date.duration_since(Timestamp::now()).as_secs()
        });
        self.skew_seconds.store(skew, Ordering::Relaxed);
        if status == 200 {
            return Ok(body);
        }
        if skew.abs_diff(assumed_skew) > SIGNIFICANT_SKEW_SECONDS {
            return Err(Failure::Transient(SKEWED_CLOCK.into()));
        }
        let message = body["message"].as_str().or(body["Message"].as_str());
        let code = error_code(&body).unwrap_or("no code");
        Err(from_service(
            PERMISSION,
            code,
            message.unwrap_or_default(),
            status,
        ))
    }
}

fn default_endpoint(partition: &Partition, fips: bool, dual_stack: bool) -> String {
    // GovCloud's default endpoint is already its FIPS endpoint.
    let is_fips_anyway = partition.name == "aws-us-gov" && !dual_stack;
    let service = if fips && !is_fips_anyway {
        "cloudtrail-fips"
    } else {
        "cloudtrail"
    };
    let domain = if dual_stack {
        partition.dual_stack_domain
    } else {
        partition.domain
    };
    format!("https://{service}.{}.{domain}", partition.global_region)
}

fn event(event: &Value) -> Option<AuditEvent> {
    let entry: Value = serde_json::from_str(event["CloudTrailEvent"].as_str().unwrap_or_default())
        .unwrap_or_default();
    let identity = &entry["userIdentity"];
    let request = &entry["requestParameters"];
    let changes = request["changeBatch"]["changes"].as_array();
    entry["errorCode"].is_null().then_some(AuditEvent {
        id: text(event["EventId"].as_str()),
        at: Timestamp::from_second(event["EventTime"].as_f64()? as i64).ok()?,
        actor: logged_text(&identity["arn"]).or_else(|| logged_text(&identity["invokedBy"])),
        source_ip: logged_text(&entry["sourceIPAddress"]),
        user_agent: logged_text(&entry["userAgent"]),
        zone: request["hostedZoneId"].as_str().map(aws::zone_id),
        edits: changes.and_then(|changes| changes.iter().map(edit).collect()),
    })
}

/// CloudTrail lowercases the first letter of each field name, hence `tTL` and `dNSName`.
fn edit(change: &Value) -> Option<(RecordKey, Option<RecordData>)> {
    let set = &change["resourceRecordSet"];
    let target = &change["resourceRecordSet"]["aliasTarget"];
    let key = RecordKey::new(
        set["name"].as_str()?.parse().ok()?,
        set["type"].as_str()?,
        set["setIdentifier"].as_str(),
    );
    let values = set["resourceRecords"].as_array().into_iter().flatten();
    let data = RecordData {
        ttl: set["tTL"].as_i64(),
        values: values
            .map(|record| text(record["value"].as_str()).into())
            .collect(),
        alias: target["dNSName"].as_str().map(|name| {
            Box::new(Alias {
                name: name.to_owned(),
                zone_id: text(target["hostedZoneId"].as_str()),
                evaluate_target_health: target["evaluateTargetHealth"] == true,
            })
        }),
        health_check_id: set["healthCheckId"].as_str().map(|id| id.to_owned().into()),
        routing: set["weight"]
            .as_i64()
            .map(|weight| Box::new(Routing::Weighted { weight })),
    };
    Some((key, (change["action"] != "DELETE").then_some(data)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_endpoint_follows_the_partition_and_the_fips_and_dual_stack_settings() {
        for (region, fips, dual_stack, host) in [
            (
                "eu-west-1",
                false,
                false,
                "cloudtrail.us-east-1.amazonaws.com",
            ),
            (
                "eu-west-1",
                true,
                false,
                "cloudtrail-fips.us-east-1.amazonaws.com",
            ),
            ("eu-west-1", false, true, "cloudtrail.us-east-1.api.aws"),
            (
                "us-gov-east-1",
                true,
                false,
                "cloudtrail.us-gov-west-1.amazonaws.com",
            ),
            (
                "us-gov-east-1",
                true,
                true,
                "cloudtrail-fips.us-gov-west-1.api.aws",
            ),
            (
                "cn-north-1",
                false,
                false,
                "cloudtrail.cn-northwest-1.amazonaws.com.cn",
            ),
        ] {
            let endpoint = default_endpoint(Partition::of_region(region), fips, dual_stack);
            assert_eq!(endpoint, format!("https://{host}"));
        }
    }
}
