//! A finding over time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{DnsName, Finding, FindingId, ObjectId, Part, RecordKey, Severity, Shared, ZoneId};

/// Something that must be readable before a finding may open or resolve.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// "No state owns this" can only be said after reading every state that might.
    AllStates,
    Part(Part),
}

/// The thing in a cloud that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Record(ZoneId, RecordKey),
    Object(ObjectId),
    VpcAssociation(ZoneId, String),
    Delegation(DnsName),
}

impl Subject {
    /// Finding ids are made from this spelling, so it can never change.
    pub fn identity(&self) -> String {
        match self {
            Self::Record(
                zone,
                RecordKey {
                    name,
                    record_type,
                    set_identifier,
                },
            ) => {
                format!(
                    "{zone} {name} {record_type} {}",
                    set_identifier.as_deref().unwrap_or_default()
                )
            }
            Self::Object(id) => id.to_string(),
            Self::VpcAssociation(zone, vpc_id) => format!("{zone} {vpc_id}"),
            Self::Delegation(name) => name.to_string(),
        }
    }
}

/// What a finding rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The same for most findings of a zone.
    pub needs: Shared<BTreeSet<Need>>,
    pub subject: Subject,
    /// A digest of what the states declare for the subject, which later tells which side moved.
    pub declaration: Option<String>,
}

/// A finding as one evaluation saw it.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    pub finding: Finding,
    pub evidence: Evidence,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pending,
    Open,
    Resolved,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Resolution {
    CloudRestored,
    StateUpdated,
    ConditionCleared,
    Ignored,
    OutOfScope,
}

/// A pending or open finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Tracked {
    pub detection: Arc<Detection>,
    /// The worst severity that fresh reads have confirmed; `None` while pending.
    pub confirmed: Option<Severity>,
    /// When something worse than `confirmed` was first seen.
    pub suspected_at: Option<Timestamp>,
    /// When an open finding was first seen to have cleared.
    pub clearing_since: Option<Timestamp>,
    /// How many times in a row it has come back soon after being resolved.
    pub flaps: u32,
    /// A source that it needs cannot be read, so it stands as it last was.
    pub stale: bool,
    pub silenced_until: Option<Timestamp>,
    /// Somebody has said that they are on it. An evaluation only reads this.
    pub acknowledged: bool,
    /// The destinations that were told of it, and so must hear of its end.
    pub announced: Shared<BTreeMap<String, Told>>,
}

/// The last that a destination heard of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Told {
    pub severity: Severity,
    pub at: Timestamp,
}

impl Tracked {
    pub fn finding(&self) -> &Finding {
        &self.detection.finding
    }

    pub fn status(&self) -> Status {
        if self.confirmed.is_some() {
            Status::Open
        } else {
            Status::Pending
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Opened,
    Updated,
    Worsened,
    /// Only ever in an alert, never in a finding's history.
    Reminder,
    Resolved(Resolution),
}

impl Event {
    pub fn resolution(self) -> Option<Resolution> {
        match self {
            Self::Resolved(resolution) => Some(resolution),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Save {
        tracked: Box<Tracked>,
        event: Option<Event>,
        /// The destinations to tell, and what. One that never heard of it is told that it opened.
        notify: Vec<(String, Event)>,
        /// It was there before its state or zone was watched.
        existing: bool,
    },
    /// A pending finding cleared. Nobody was told of it, so nobody hears of this.
    Withdraw(FindingId),
}
