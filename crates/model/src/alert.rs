//! Alerts, and the silences that suppress them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Attribution, DnsName, Event, Finding, FindingId, Matcher, digest, with_zone_name};

/// One notification for one destination, as stored in the outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    Finding {
        event: Event,
        finding: Box<Finding>,
        /// The finding existed before its state or zone was first watched.
        existing: bool,
        /// Who an event says made the change.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        attribution: Option<Box<Attribution>>,
    },
    TroubleBegan(Trouble),
    TroubleEnded(Trouble),
    Remark {
        remark: Remark,
        finding: Box<Finding>,
        note: String,
    },
}

impl Alert {
    /// Identifies the finding or trouble that the alert is about. It is stored, and sent to PagerDuty.
    pub fn key(&self) -> String {
        match self {
            Self::Finding { finding, .. } | Self::Remark { finding, .. } => finding.id.to_string(),
            Self::TroubleBegan(trouble) | Self::TroubleEnded(trouble) => digest(&[
                <&str>::from(trouble.kind).as_bytes(),
                trouble.source.as_bytes(),
            ]),
        }
    }

    /// The key of the finding that causes this alert's finding.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Finding { finding, .. } => finding.caused_by.as_ref().map(FindingId::as_str),
            Self::Remark { .. } | Self::TroubleBegan(_) | Self::TroubleEnded(_) => None,
        }
    }
}

/// An informational event that does not change the finding's status. The most urgent is first.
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
    Acknowledged,
    Unacknowledged,
}

/// An operational problem, such as an unreadable source. Only the daemon reports these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub source: String,
    /// The name of the zone, if the source is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone_name: Option<DnsName>,
    pub since: Timestamp,
    pub message: String,
}

impl Trouble {
    pub fn summary(&self) -> String {
        match self.kind {
            TroubleKind::Blind => format!("{} cannot be read", self.title()),
            TroubleKind::StuckLock => format!("{} is still locked", self.title()),
            TroubleKind::Stalled => format!("the job {} is stalled", self.title()),
        }
    }

    /// The source, with its zone's name if it has one.
    pub fn title(&self) -> String {
        with_zone_name(&self.source, self.zone_name.as_ref())
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TroubleKind {
    /// A source has been unreadable for too long.
    Blind,
    /// A state's lock has been held for too long.
    StuckLock,
    /// The background job named by `source` has stopped making progress.
    Stalled,
}

/// A background job that has stopped making progress. This is public JSON.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Stall {
    /// `database`, `evaluate`, `collect`, `prune`, `attribute`, `check-zones`, `read:SOURCE`, `read-names:SOURCE`,
    /// `listen:QUEUE`, `notify:DESTINATION` or `deliver:DESTINATION`. More may be added.
    pub job: String,
    /// When this replica first noticed.
    pub since: Timestamp,
    pub cause: String,
}

/// The alerts that are sent in one message, oldest first, each with its time.
pub struct Batch {
    /// Stays the same across retries.
    pub id: String,
    pub alerts: Vec<(Timestamp, Alert)>,
    /// The outbox row of each alert. Empty if the alerts bypass the outbox.
    pub rows: Vec<i64>,
}

/// An ongoing [`Trouble`], as stored between evaluations.
#[derive(Clone, Debug, PartialEq)]
pub struct TrackedTrouble {
    pub trouble: Trouble,
    /// The destinations that were alerted, and so must be notified when it ends.
    pub announced: BTreeSet<String>,
}

/// A trouble to save or remove, and the destinations to notify.
#[derive(Clone, Debug, PartialEq)]
pub struct TroubleChange {
    pub tracked: TrackedTrouble,
    pub ended: bool,
    pub notify: Vec<String>,
}

/// Suppresses alerts for matching findings. The findings are still detected.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Silence {
    pub id: i64,
    pub matcher: Matcher,
    pub comment: String,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}
