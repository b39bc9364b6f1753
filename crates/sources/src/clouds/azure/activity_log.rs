//! The activity log of one resource group.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zonedrift_model::providers::azure::ResourcePath;
use zonedrift_model::{AuditEvent, ZoneId};

use super::Azure;
use super::api::{Call, member};
use super::records::record_data;
use crate::cloud::{AuditLog, AuditPage, LOOKBACK, logged_text};
use crate::failure::Failure;

/// Azure refuses a search that starts before its oldest entries.
const MARGIN: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct GroupLog {
    pub azure: Arc<Azure>,
    pub subscription: String,
    pub group: String,
}

#[async_trait]
impl AuditLog for GroupLog {
    fn max_pages(&self) -> usize {
        20
    }

    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure> {
        let since = until.saturating_sub(LOOKBACK - MARGIN).unwrap_or(until);
        let group = self.group.replace('\'', "''");
        let filter = format!(
            "eventTimestamp ge '{since:.3}' and eventTimestamp le '{until:.3}' and resourceGroupName eq '{group}'"
        );
        let path = [
            "subscriptions",
            &self.subscription,
            "providers",
            "Microsoft.Insights",
            "eventtypes",
            "management",
            "values",
        ];
        let mut url = self.azure.url(path, "2015-04-01")?;
        url.query_pairs_mut().append_pair("$filter", &filter);
        let call = Call {
            subscription: &self.subscription,
            action: "Microsoft.Insights/eventtypes/values/read".into(),
            url,
        };
        let (entries, next) = self.azure.page(&call, token, &[]).await?;
        Ok(AuditPage {
            events: entries
                .iter()
                .filter_map(|entry| event(entry, &entries))
                .collect(),
            next,
        })
    }
}

/// `None` for anything but a change to a record set that succeeded.
fn event(entry: &Value, page: &[Value]) -> Option<AuditEvent> {
    let path = ResourcePath::parse(entry["resourceId"].as_str()?)
        .filter(|_| entry["status"]["value"] == "Succeeded")?;
    let key = path.record()?;
    let written = match &*entry["operationName"]["value"]
        .as_str()?
        .rsplit('/')
        .next()?
        .to_ascii_lowercase()
    {
        "delete" => None,
        "write" => {
            // The entry for the start of the same request may have its body.
            let same = |other: &&Value| {
                ["correlationId", "resourceId"]
                    .iter()
                    .all(|name| other[name].is_string() && other[name] == entry[name])
            };
            let body = [entry]
                .into_iter()
                .chain(page.iter().filter(same))
                .find_map(body_in);
            Some(
                body.map(|body| record_data(&path.zone, &key, &body["properties"]))
                    .unwrap_or_default(),
            )
        }
        _ => return None,
    };
    Some(AuditEvent {
        id: logged_text(&entry["eventDataId"]).unwrap_or_default(),
        at: entry["eventTimestamp"].as_str()?.parse().ok()?,
        actor: logged_text(&entry["caller"]),
        source_ip: logged_text(&entry["httpRequest"]["clientIpAddress"]),
        user_agent: None,
        zone: Some(ZoneId::Azure(path.zone)),
        edits: Some(vec![(key, written)]),
    })
}

fn body_in(entry: &Value) -> Option<Value> {
    let parse =
        |name| serde_json::from_str::<Value>(member(&entry["properties"], name).as_str()?).ok();
    ["responseBody", "requestBody"]
        .into_iter()
        .filter_map(parse)
        .find(|body| body["properties"].is_object())
}
