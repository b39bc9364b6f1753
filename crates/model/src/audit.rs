//! Who changed a record, according to its cloud's audit log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{RecordData, RecordKey, ZoneId};

/// One successful API request that changed records.
#[derive(Clone, Debug, PartialEq)]
pub struct AuditEvent {
    pub id: String,
    pub at: Timestamp,
    pub actor: Option<String>,
    pub source_ip: Option<String>,
    pub user_agent: Option<String>,
    /// `None` if the log entry does not include it. The same goes for `edits`.
    pub zone: Option<ZoneId>,
    /// Each record's new value in request order, or `None` for a deletion. Weights are the only
    /// routing policy that is parsed. A value with nothing set is one that the entry does not show.
    pub edits: Option<Vec<(RecordKey, Option<RecordData>)>>,
}

/// Who last wrote or deleted a record. This is public JSON, and is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Attribution {
    pub status: AttributionStatus,
    /// The caller, as the cloud identifies it: an ARN or an email address.
    pub actor: Option<String>,
    pub at: Option<Timestamp>,
    pub source_ip: Option<String>,
    pub user_agent: Option<String>,
    /// The id of the entry in the audit log.
    pub event_id: Option<String>,
    /// Why the caller is unknown.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AttributionStatus {
    /// The audit log may not have the change yet.
    #[default]
    Pending,
    Found,
    Unknown,
}

impl AuditEvent {
    /// `None` if the entry names no caller.
    pub fn attribution(&self) -> Option<Attribution> {
        Some(Attribution {
            status: AttributionStatus::Found,
            actor: Some(self.actor.clone()?),
            at: Some(self.at),
            source_ip: self.source_ip.clone(),
            user_agent: self.user_agent.clone(),
            event_id: Some(self.id.clone()),
            reason: None,
        })
    }
}

impl Attribution {
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self {
            status: AttributionStatus::Unknown,
            reason: Some(reason.into()),
            ..Self::default()
        }
    }

    /// The text that is displayed after "Changed by".
    pub fn summary(&self) -> String {
        let Some((actor, at)) = self.actor.as_ref().zip(self.at) else {
            return match (self.status, &self.reason) {
                (AttributionStatus::Unknown, Some(reason)) => format!("unknown: {reason}"),
                _ => "not known yet: the audit log lags".into(),
            };
        };
        let from = self
            .source_ip
            .as_ref()
            .map_or(String::new(), |ip| format!(", from {ip}"));
        format!("{actor} at {}{from}", at.strftime("%Y-%m-%d %H:%M:%S UTC"))
    }
}
