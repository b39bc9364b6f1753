//! How one read of one source went.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Snapshot;

pub struct Outcome {
    pub result: ReadResult,
    pub lock: Option<Lock>,
    /// Why it is not known whether the state is locked.
    pub lock_error: Option<String>,
    pub memo: Memo,
}

impl Outcome {
    /// For a source that has no lock.
    pub fn new(result: ReadResult, memo: Memo) -> Self {
        Self {
            result,
            lock: None,
            lock_error: None,
            memo,
        }
    }
}

pub enum ReadResult {
    /// Parts of it may be unreadable.
    Taken(Snapshot),
    /// The backend says that the last snapshot still holds.
    Unchanged,
    /// The last snapshot is kept, as one that no longer speaks for today.
    Failed(String),
}

impl ReadResult {
    pub fn error(&self) -> Option<String> {
        match self {
            Self::Taken(snapshot) => snapshot.error(),
            Self::Unchanged => None,
            Self::Failed(cause) => Some(cause.clone()),
        }
    }
}

/// A state's lock, in the form in which Terraform writes it. Empty where a backend does not say.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Lock {
    /// Tells one stuck lock from many in a row.
    #[serde(rename = "ID")]
    pub id: String,
    #[serde(rename = "Who")]
    pub who: String,
}

/// What one read of a source leaves for the next, whichever replica makes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// A mark of the state, or of the files, that the snapshot was taken from.
    pub version: Option<String>,
    /// For a Terraform folder, the files and folders that were looked at.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub paths: BTreeSet<PathBuf>,
    /// The account in which each zone or health check was found. They never move.
    pub homes: BTreeMap<String, String>,
}
