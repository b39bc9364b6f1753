//! CloudTrail's event history, which every account has. Only one attribute can be looked up, so
//! all of an account's changes to records are listed.

use aws_config::{Region, SdkConfig};
use aws_sdk_cloudtrail::Client;
use aws_sdk_cloudtrail::primitives::DateTime;
use aws_sdk_cloudtrail::types::{Event, LookupAttribute, LookupAttributeKey};
use futures_util::TryFutureExt;
use jiff::Timestamp;
use serde_json::Value;
use zonedrift_model::routing::Routing;
use zonedrift_model::{Alias, AuditEvent, RecordData, RecordKey, ZoneId};

use super::{classify, text};
use crate::audit::{AuditPage, logged_text};
use crate::failure::Failure;
use crate::pacer::Pacer;

const PAGE_SIZE: i32 = 50;

pub struct CloudTrail {
    client: Client,
    pacer: Pacer,
}

impl CloudTrail {
    pub fn new(config: &SdkConfig, pacer: Pacer) -> Self {
        // Route 53 is global, and logs to one region of each partition.
        let region = super::Partition::of_config(config).global_region;
        let config = aws_sdk_cloudtrail::config::Builder::from(config).region(Region::new(region));
        Self {
            client: Client::from_conf(config.build()),
            pacer,
        }
    }

    pub async fn page(
        &self,
        until: Timestamp,
        token: Option<String>,
    ) -> Result<AuditPage, Failure> {
        let name = LookupAttribute::builder()
            .attribute_key(LookupAttributeKey::EventName)
            .attribute_value("ChangeResourceRecordSets");
        let request = (self.client.lookup_events())
            .lookup_attributes(
                name.build()
                    .map_err(|error| Failure::Refused(error.to_string()))?,
            )
            .end_time(DateTime::from_secs(until.as_second()))
            .max_results(PAGE_SIZE)
            .set_next_token(token);
        let page = self
            .pacer
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(classify("cloudtrail:LookupEvents"))
            })
            .await?;
        Ok(AuditPage {
            events: page.events().iter().filter_map(event).collect(),
            next: page.next_token,
        })
    }
}

fn event(event: &Event) -> Option<AuditEvent> {
    let entry: Value =
        serde_json::from_str(event.cloud_trail_event().unwrap_or_default()).unwrap_or_default();
    let (identity, request) = (&entry["userIdentity"], &entry["requestParameters"]);
    let changes = request["changeBatch"]["changes"].as_array();
    entry["errorCode"].is_null().then_some(AuditEvent {
        id: text(event.event_id()),
        at: Timestamp::from_second(event.event_time()?.secs()).ok()?,
        actor: logged_text(&identity["arn"]).or_else(|| logged_text(&identity["invokedBy"])),
        source_ip: logged_text(&entry["sourceIPAddress"]),
        user_agent: logged_text(&entry["userAgent"]),
        zone: request["hostedZoneId"].as_str().map(ZoneId::route53),
        edits: changes.and_then(|changes| changes.iter().map(edit).collect()),
    })
}

/// The log lowers the first letter of each member, hence `tTL` and `dNSName`.
fn edit(change: &Value) -> Option<(RecordKey, Option<RecordData>)> {
    let (set, target) = (
        &change["resourceRecordSet"],
        &change["resourceRecordSet"]["aliasTarget"],
    );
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
