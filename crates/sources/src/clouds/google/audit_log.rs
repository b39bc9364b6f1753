//! The Admin Activity audit log, which every project has.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::{Value, json};
use zonedrift_model::providers::google;
use zonedrift_model::{AuditEvent, DnsName, Escapes, RecordData, RecordKey};

use super::rest::Route;
use super::{Google, origin};
use crate::budget::{Budget, Rate};
use crate::cloud::{AuditLog, AuditPage, LOOKBACK, logged_text};
use crate::failure::Failure;
use crate::pacer::Pacer;

const PAGE_SIZE: i32 = 500;
const FILTER: &str = r#"log_id("cloudaudit.googleapis.com/activity") AND resource.type="dns_managed_zone"
    AND protoPayload.methodName:("dns.changes." OR "dns.resourceRecordSets.")"#;

type Edit = (RecordKey, Option<RecordData>);

pub struct ActivityLog {
    google: Arc<Google>,
    project: String,
    pacer: Pacer,
}

impl ActivityLog {
    pub fn new(google: Arc<Google>, project: &str) -> Self {
        let budget = Budget {
            service: "google-logging",
            owner: project.to_owned(),
            rate: Rate::new(1, 1),
        };
        Self {
            pacer: Pacer::new(google.gate.clone(), budget),
            project: project.to_owned(),
            google,
        }
    }
}

#[async_trait]
impl AuditLog for ActivityLog {
    /// Kept low, since everyone who reads a project's logs shares 60 requests a minute.
    fn max_pages(&self) -> usize {
        10
    }

    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure> {
        let since = until.saturating_sub(LOOKBACK).unwrap_or(until);
        let input = json!({
            "resourceNames": [format!("projects/{}", self.project)],
            "filter": format!(r#"{FILTER} AND timestamp>="{since}" AND timestamp<="{until}""#),
            "orderBy": "timestamp desc",
            "pageSize": PAGE_SIZE,
            "pageToken": token.unwrap_or_default(),
        });
        let route = Route {
            permission: "logging.logEntries.list",
            service: "logging",
            origin: origin(self.google.access.logging_endpoint.as_deref(), "/v2"),
            path: "/v2/entries:list",
            timeout: None,
        };
        let project = self.google.project(&self.project);
        let page = self.pacer.call(|| project.post(&route, &input)).await?;
        let entries = page["entries"].as_array().into_iter().flatten();
        let next = page["nextPageToken"]
            .as_str()
            .filter(|token| !token.is_empty());
        Ok(AuditPage {
            events: entries
                .filter_map(|entry| event(&self.project, entry))
                .collect(),
            next: next.map(str::to_owned),
        })
    }
}

/// `None` if the call failed.
pub fn event(project: &str, entry: &Value) -> Option<AuditEvent> {
    let payload = &entry["protoPayload"];
    let zone = entry["resource"]["labels"]["zone_name"].as_str();
    let caller = &payload["authenticationInfo"];
    let metadata = &payload["requestMetadata"];
    let has_failed = payload["status"]["code"]
        .as_i64()
        .is_some_and(|code| code != 0);
    (!has_failed).then_some(AuditEvent {
        id: logged_text(&entry["insertId"]).unwrap_or_default(),
        at: entry["timestamp"].as_str()?.parse().ok()?,
        actor: logged_text(&caller["principalEmail"])
            .or_else(|| logged_text(&caller["principalSubject"])),
        source_ip: logged_text(&metadata["callerIp"]),
        user_agent: logged_text(&metadata["callerSuppliedUserAgent"]),
        zone: zone.map(|name| google::zone_id(project, name)),
        edits: edits(payload),
    })
}

fn edits(payload: &Value) -> Option<Vec<Edit>> {
    let request = &payload["request"];
    match payload["methodName"].as_str()? {
        "dns.changes.create" => {
            let change = request.get("change")?;
            let sets = |list: &str| change[list].as_array().into_iter().flatten();
            sets("deletions")
                .map(deleted)
                .chain(sets("additions").map(written))
                .collect()
        }
        "dns.resourceRecordSets.delete" => Some(vec![deleted(request)?]),
        _ => Some(vec![written(
            request.get("resourceRecordSet").or(request.get("rrset"))?,
        )?]),
    }
}

fn deleted(set: &Value) -> Option<Edit> {
    let name = DnsName::parse(set["name"].as_str()?, Escapes::Decimal).ok()?;
    Some((RecordKey::new(name, set["type"].as_str()?, None), None))
}

/// The log uses the field name `rrdata` where the API uses `rrdatas`.
fn written(set: &Value) -> Option<Edit> {
    let values = set["rrdata"]
        .as_array()
        .or(set["rrdatas"].as_array())
        .into_iter()
        .flatten();
    let data = RecordData {
        ttl: Some(set["ttl"].as_f64().unwrap_or(0.0) as i64),
        values: values.filter_map(Value::as_str).map(Into::into).collect(),
        ..RecordData::default()
    };
    Some((deleted(set)?.0, Some(data)))
}
