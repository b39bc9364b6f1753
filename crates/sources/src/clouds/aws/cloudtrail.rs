//! Reads CloudTrail's event history, which every account has. A lookup can filter on only one
//! attribute, so it lists the record changes of the whole account.
use jiff::Timestamp;
use serde_json::{Value, json};
use zonedrift_model::providers::aws;
use zonedrift_model::{Alias, AuditEvent, RecordData, RecordKey, Routing};

use super::api::{Api, Route};
use super::signed::Operation;
use super::text;
use crate::cloud::{AuditPage, logged_text};
use crate::failure::Failure;
use crate::pacer::Pacer;

const PAGE_SIZE: i32 = 50;

const LOOKUP_EVENTS: Operation = Operation {
    service: "cloudtrail",
    content_type: "application/x-amz-json-1.1",
    target: "CloudTrail_20131101.LookupEvents",
};

pub async fn page(
    api: &Api,
    pacer: &Pacer,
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
    let call = LOOKUP_EVENTS.call(&input);
    // Route 53 is global, and logs to one region of each partition.
    let route = Route {
        permission: "cloudtrail:LookupEvents",
        service_id: "CloudTrail",
        region: api.global_region(),
    };
    let page = pacer.call(|| api.json(&route, &call)).await?;
    let events = page["Events"].as_array().into_iter().flatten();
    Ok(AuditPage {
        events: events.filter_map(event).collect(),
        next: page["NextToken"].as_str().map(str::to_owned),
    })
}

fn event(event: &Value) -> Option<AuditEvent> {
    let call: Value = serde_json::from_str(event["CloudTrailEvent"].as_str().unwrap_or_default())
        .unwrap_or_default();
    let at = Timestamp::from_second(event["EventTime"].as_f64()? as i64).ok()?;
    call["errorCode"]
        .is_null()
        .then(|| entry(&call, event["EventId"].as_str().unwrap_or_default(), at))
}

/// Converts a CloudTrail record.
pub fn entry(call: &Value, id: &str, at: Timestamp) -> AuditEvent {
    let identity = &call["userIdentity"];
    let request = &call["requestParameters"];
    let changes = request["changeBatch"]["changes"].as_array();
    AuditEvent {
        id: logged_text(&id.into()).unwrap_or_default(),
        at,
        actor: logged_text(&identity["arn"]).or_else(|| logged_text(&identity["invokedBy"])),
        source_ip: logged_text(&call["sourceIPAddress"]),
        user_agent: logged_text(&call["userAgent"]),
        zone: request["hostedZoneId"].as_str().map(aws::zone_id),
        edits: changes.and_then(|changes| changes.iter().map(edit).collect()),
    }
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
        details: None,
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
