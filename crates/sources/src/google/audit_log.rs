//! The Admin Activity audit log, which every project has.

use futures_util::TryFutureExt;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zonedrift_model::{AuditEvent, DnsName, Escapes, RecordData, RecordKey, ZoneId};

use super::Project;
use crate::audit::{AuditPage, logged_text};
use crate::failure::Failure;
use crate::pacer::Pacer;
use crate::{Budget, Rate};

const PAGE_SIZE: i32 = 500;
/// As far back as CloudTrail goes.
const LOOKBACK: SignedDuration = SignedDuration::from_hours(90 * 24);
const FILTER: &str = r#"log_id("cloudaudit.googleapis.com/activity") AND resource.type="dns_managed_zone"
    AND protoPayload.methodName:("dns.changes." OR "dns.resourceRecordSets.")"#;

type Edit = (RecordKey, Option<RecordData>);

impl Project<'_> {
    pub(crate) async fn audit_page(
        &self,
        until: Timestamp,
        token: Option<String>,
    ) -> Result<AuditPage, Failure> {
        let since = until.saturating_sub(LOOKBACK).unwrap_or(until);
        let request = (self.clients().await?.logging.list_log_entries())
            .set_resource_names([format!("projects/{}", self.id)])
            .set_filter(format!(
                r#"{FILTER} AND timestamp>="{since}" AND timestamp<="{until}""#
            ))
            .set_order_by("timestamp desc")
            .set_page_size(PAGE_SIZE)
            .set_page_token(token.unwrap_or_default());
        let budget = Budget {
            service: "google-logging",
            owner: self.id.to_owned(),
            rate: Rate::new(1, 1),
        };
        let page = Pacer::new(self.gate.clone(), budget)
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(self.classify("logging.logEntries.list"))
            })
            .await?;
        let entries = page
            .entries
            .iter()
            .map(|entry| serde_json::to_value(entry).unwrap_or_default());
        Ok(AuditPage {
            events: entries.filter_map(|entry| event(self.id, &entry)).collect(),
            next: Some(page.next_page_token).filter(|token| !token.is_empty()),
        })
    }
}

fn event(project: &str, entry: &Value) -> Option<AuditEvent> {
    let (payload, zone) = (
        &entry["protoPayload"],
        entry["resource"]["labels"]["zone_name"].as_str(),
    );
    let (caller, metadata) = (&payload["authenticationInfo"], &payload["requestMetadata"]);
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
        zone: zone.map(|name| ZoneId::CloudDns {
            project: project.to_owned(),
            name: name.to_owned(),
        }),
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

/// The log has `rrdata` where the API has `rrdatas`.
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
