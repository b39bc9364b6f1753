//! What people are told, and what keeps them from being told.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Event, Finding, Matcher};

/// One piece of news for one destination, as the outbox keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    Finding {
        event: Event,
        finding: Box<Finding>,
        /// It was there before its state or zone was watched.
        existing: bool,
    },
    TroubleBegan(Trouble),
    TroubleEnded(Trouble),
    Remark {
        remark: Remark,
        finding: Box<Finding>,
        note: String,
    },
}

/// An event that changes nothing about its finding, the most pressing first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Remark {
    ReconcileStopped,
    ReconcileFailed,
    Reconciled,
    ReconcileDeferred,
    Attributed,
}

/// Something that keeps zonedrift from doing its work. It is no finding: a scan cannot see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub source: String,
    pub since: Timestamp,
    pub message: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TroubleKind {
    Blind,
    StuckLock,
    /// One of the daemon's own jobs, which `source` names, is not getting done.
    Stalled,
}

/// One of the daemon's own jobs that is not getting done. This is public JSON.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Stall {
    /// `database`, `evaluate`, `collect`, `prune`, `attribute`, `read:SOURCE`, `notify:DESTINATION` or
    /// `deliver:DESTINATION`. More may be added.
    pub job: String,
    /// When this replica first noticed.
    pub since: Timestamp,
    pub cause: String,
}

/// The alerts of one message, the oldest first, each with its time.
pub struct Batch {
    /// The same for every attempt.
    pub id: String,
    pub alerts: Vec<(Timestamp, Alert)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrackedTrouble {
    pub trouble: Trouble,
    /// The destinations that were told of it, and so must hear of its end.
    pub announced: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TroubleChange {
    pub tracked: TrackedTrouble,
    pub ended: bool,
    pub notify: Vec<String>,
}

/// Keeps alerts about the findings that it matches from being sent. They are still detected.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Silence {
    pub id: i64,
    pub matcher: Matcher,
    pub comment: String,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}
