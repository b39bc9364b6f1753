//! An account's audit log.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zonedrift_model::providers::cloudflare::zone_id;
use zonedrift_model::{AuditEvent, DnsName, RecordData, RecordKey};

use super::Cloudflare;
use super::api::Call;
use super::records::record;
use crate::api_client::items;
use crate::cloud::{AuditLog, AuditPage, LOOKBACK, logged_text};
use crate::failure::Failure;

type Edit = (RecordKey, Option<RecordData>);

pub(super) struct AccountLog {
    pub cloudflare: Arc<Cloudflare>,
    pub account: String,
}

#[async_trait]
impl AuditLog for AccountLog {
    fn max_pages(&self) -> usize {
        10
    }

    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure> {
        let since = until.saturating_sub(LOOKBACK).unwrap_or(until);
        // The bound is exclusive, and is cut to whole seconds.
        let before = until
            .saturating_add(SignedDuration::from_secs(1))
            .unwrap_or(until);
        let [since, before] = [since, before].map(|time| format!("{time:.0}"));
        let mut query = vec![
            ("since", &*since),
            ("before", &*before),
            ("direction", "desc"),
            ("limit", "1000"),
        ];
        query.extend(token.as_deref().map(|cursor| ("cursor", cursor)));
        let path = ["accounts", &self.account, "logs", "audit"];
        let page = self
            .cloudflare
            .get(Call {
                query: &query,
                ..Call::new("Account Settings Read", &path)
            })
            .await?;
        let entries = items(&page["result"]);
        let cursor = page["result_info"]["cursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty() && !entries.is_empty());
        Ok(AuditPage {
            events: entries.iter().filter_map(event).collect(),
            next: cursor.map(str::to_owned),
        })
    }
}

/// `None` for a view, a failure, and anything outside a zone.
fn event(entry: &Value) -> Option<AuditEvent> {
    let (action, actor) = (&entry["action"], &entry["actor"]);
    if action["type"] == "view" || action["result"] != "success" {
        return None;
    }
    let token = logged_text(&actor["token_name"]);
    Some(AuditEvent {
        id: logged_text(&entry["id"]).unwrap_or_default(),
        at: action["time"].as_str()?.parse().ok()?,
        actor: match (logged_text(&actor["email"]), token) {
            (Some(email), Some(token)) => Some(format!("{email} (token {token})")),
            (email, token) => email.or(token.map(|token| format!("token {token}"))),
        },
        source_ip: logged_text(&actor["ip_address"]),
        user_agent: logged_text(&entry["raw"]["user_agent"]),
        zone: Some(zone_id(entry["zone"]["id"].as_str()?)),
        edits: edits(&entry["resource"], action["type"] == "delete"),
    })
}

/// `None` if a batch creates a record and does not say with which id. A resource that is no record has an
/// id that no record has.
fn edits(resource: &Value, is_deletion: bool) -> Option<Vec<Edit>> {
    let response = resource["response"]
        .get("result")
        .unwrap_or(&resource["response"]);
    let lists = ["deletes", "patches", "puts", "posts"];
    let is_batch = |body: &&Value| lists.iter().any(|list| body[list].is_array());
    let Some(batch) = [response, &resource["request"]].into_iter().find(is_batch) else {
        return Some(Vec::from_iter(edit(&resource["id"], response, is_deletion)));
    };
    let listed = lists.iter().flat_map(|list| {
        items(&batch[list])
            .iter()
            .map(|each| edit(&each["id"], each, *list == "deletes"))
    });
    listed.collect()
}

fn edit(id: &Value, written: &Value, is_deletion: bool) -> Option<Edit> {
    let key = RecordKey::new(
        DnsName::root(),
        "",
        Some(id.as_str().or(written["id"].as_str())?),
    );
    let data = || record(written).map(|set| set.data).unwrap_or_default();
    Some((key, (!is_deletion).then(data)))
}
