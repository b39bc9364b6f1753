//! The lifecycle data that the daemon keeps for each finding.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    DnsName, Finding, FindingId, Kind, ObjectId, Part, RecordKey, Severity, Shared, ZoneId,
};

/// Something that must be readable before a finding may open or resolve.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Every state that might own the subject. Needed to conclude that nothing manages it.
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
    /// Finding ids are derived from this string, so it must never change.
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

/// The data that a finding depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// Interned, since most findings in a zone need the same reads.
    pub needs: Shared<BTreeSet<Need>>,
    pub subject: Subject,
    /// A digest of what the states declare for the subject. It shows later whether it was the state
    /// or the cloud that changed.
    pub declaration: Option<String>,
}

/// A finding and its evidence, as produced by one evaluation.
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

/// Why a finding was resolved.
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
    /// It is still wrong, in another way. The finding's `replaced_by` names its successor.
    Replaced,
}

impl Resolution {
    /// Whether what was wrong is known to be right now.
    pub fn is_fixed(self) -> bool {
        matches!(
            self,
            Self::CloudRestored | Self::StateUpdated | Self::ConditionCleared
        )
    }
}

/// How an open finding that the latest reads no longer show is going to resolve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Resolving {
    pub resolution: Resolution,
    /// It resolves once reads that begin after this time agree or, if it is `replaced`, once its
    /// successor opens.
    pub not_before: Timestamp,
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
    /// Set together with `clearing_since`.
    pub resolving: Option<Resolving>,
    /// How many times in a row it has come back soon after being resolved.
    pub flaps: u32,
    /// A source that it needs cannot be read, so it is kept unchanged.
    pub stale: bool,
    pub silenced_until: Option<Timestamp>,
    /// A user has acknowledged it. Evaluations never change this.
    pub acknowledged: bool,
    /// The destinations that were alerted, and so are notified when it resolves.
    pub announced: Shared<BTreeMap<String, LastAlert>>,
}

/// The last alert about a finding that was sent to one destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LastAlert {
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

/// A step in a finding's lifecycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Opened,
    Updated,
    Worsened,
    /// Used only in alerts, never in a finding's history.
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

/// An update to the stored findings.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Save {
        tracked: Box<Tracked>,
        event: Option<Event>,
        /// The destinations to notify, each with its event. One that was never alerted gets
        /// `Opened`.
        notify: Vec<(String, Event)>,
        /// The finding existed before its state or zone was first watched.
        existing: bool,
    },
    /// Deletes a pending finding that cleared. It was never announced, so no alert is sent.
    Withdraw(FindingId),
}

impl Detection {
    /// The zone and the name, if the finding depends on no other live record. An `unmanaged` one does,
    /// since a record of another name may mark its owner.
    pub fn only_name(&self) -> Option<(&ZoneId, &DnsName)> {
        match (&self.evidence.subject, self.finding.kind) {
            (Subject::Record(zone, key), Kind::Changed | Kind::Missing) => Some((zone, &key.name)),
            _ => None,
        }
    }
}
