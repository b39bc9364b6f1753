//! Writing to a cloud.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{FindingId, Placement, RecordData, RecordKey, Remark, Subject, ZoneId, digest};

/// The changes at one name, which the cloud makes together or not at all: routed siblings must
/// agree on their TTL, and a CNAME shares its name with nothing.
///
/// It is saved for undoing: members may be added, with a default, but never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub zone: ZoneId,
    pub placement: Placement,
    pub swaps: Vec<Swap>,
}

/// A compare-and-swap of one record set. `None` stands for no such set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap {
    pub finding: FindingId,
    pub key: RecordKey,
    /// Exactly as the cloud listed it.
    pub before: Option<RecordData>,
    pub after: Option<RecordData>,
    /// Its values may not be shown.
    pub sensitive: bool,
}

impl Repair {
    pub fn is_sensitive(&self) -> bool {
        self.swaps.iter().any(|swap| swap.sensitive)
    }

    pub fn deletes(&self) -> bool {
        self.swaps.iter().any(|swap| swap.after.is_none())
    }

    /// Tells one record from every other, whichever kind of finding it has. It is stored.
    pub fn subject(&self, swap: &Swap) -> String {
        digest(&[Subject::Record(self.zone.clone(), swap.key.clone())
            .identity()
            .as_bytes()])
    }
}

/// What came of a repair.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Written {
    Done,
    /// Somebody had changed a record since it was read, and their change stands.
    Raced,
    Failed(String),
    /// The answer was lost, and the change may yet arrive.
    InDoubt(String),
}

/// What the daemon has done about a record, or has decided not to do. Its name is stored.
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

    pub fn remark(self) -> Remark {
        match self {
            Self::Done => Remark::Reconciled,
            Self::InDoubt | Self::Failed => Remark::ReconcileFailed,
            Self::Stopped => Remark::ReconcileStopped,
            Self::Deferred => Remark::ReconcileDeferred,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PastRepair {
    /// From [`Repair::subject`].
    pub subject: String,
    pub at: Timestamp,
    pub outcome: RepairOutcome,
    /// Its finding has been open ever since.
    pub is_current: bool,
}

/// The content of an undo file: what some repairs replaced. Every later release reads it.
#[derive(Serialize, Deserialize)]
pub struct UndoFile {
    zonedrift_undo: u32,
    /// In the order in which they were made.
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
