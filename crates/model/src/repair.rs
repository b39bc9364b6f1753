//! The changes that `reconcile` writes to a cloud.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{FindingId, Placement, RecordData, RecordKey, Remark, Subject, ZoneId, digest};

/// The changes to one name, applied atomically: record sets with a routing policy must share a TTL,
/// and a CNAME cannot share its name with another record.
///
/// This is saved in undo files: fields may be added, with a default, but never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub zone: ZoneId,
    pub placement: Placement,
    pub swaps: Vec<Swap>,
}

/// A compare-and-swap of one record set. `None` means that the set does not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap {
    pub finding: FindingId,
    pub key: RecordKey,
    /// Exactly as the cloud listed it.
    pub before: Option<RecordData>,
    pub after: Option<RecordData>,
    /// Its values must not be displayed.
    pub sensitive: bool,
}

impl Repair {
    pub fn is_sensitive(&self) -> bool {
        self.swaps.iter().any(|swap| swap.sensitive)
    }

    pub fn deletes(&self) -> bool {
        self.swaps.iter().any(|swap| swap.after.is_none())
    }

    /// A key for the swap's record that does not depend on the kind of finding. It is stored.
    pub fn subject(&self, swap: &Swap) -> String {
        digest(&[Subject::Record(self.zone.clone(), swap.key.clone())
            .identity()
            .as_bytes()])
    }
}

/// The result of sending a repair to the cloud.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum WriteResult {
    Done,
    /// A record was changed by someone else after it was read, so nothing was written.
    Raced,
    Failed(String),
    /// The response was lost, so the change may or may not have been applied.
    InDoubt(String),
}

/// What the daemon did, or decided not to do, about a record. Variant names are stored.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum RepairOutcome {
    Done,
    InDoubt,
    Failed,
    Stopped,
    Deferred,
}

impl RepairOutcome {
    /// Whether the cloud was, or may have been, changed.
    pub fn may_have_written(self) -> bool {
        matches!(self, Self::Done | Self::InDoubt)
    }

    /// The event to record for this outcome.
    pub fn remark(self) -> Remark {
        match self {
            Self::Done => Remark::Reconciled,
            Self::InDoubt | Self::Failed => Remark::ReconcileFailed,
            Self::Stopped => Remark::ReconcileStopped,
            Self::Deferred => Remark::ReconcileDeferred,
        }
    }
}

/// An entry in a record's reconcile history.
#[derive(Clone, Debug, PartialEq)]
pub struct PastRepair {
    /// From [`Repair::subject`].
    pub subject: String,
    pub at: Timestamp,
    pub outcome: RepairOutcome,
    /// The finding has stayed open since this entry was made.
    pub is_current: bool,
}

/// The contents of an undo file: what some repairs replaced. Later releases must be able to read
/// it.
#[derive(Serialize, Deserialize)]
pub struct UndoFile {
    zonedrift_undo: u32,
    /// In the order in which they were applied.
    pub repairs: Vec<Repair>,
}

impl UndoFile {
    const VERSION: u32 = 1;

    pub fn of(repairs: Vec<Repair>) -> Self {
        Self {
            zonedrift_undo: Self::VERSION,
            repairs,
        }
    }

    pub fn has_known_version(&self) -> bool {
        self.zonedrift_undo == Self::VERSION
    }
}
