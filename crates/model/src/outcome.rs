//! The result of reading one source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{DnsName, Snapshot};

/// The result of one read, with the state's lock and the data to keep for the next read.
pub struct Outcome {
    pub result: ReadResult,
    pub lock: Option<Lock>,
    /// Why the state's lock could not be checked.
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
    /// A new snapshot. Some of its parts may be unreadable.
    Taken(Snapshot),
    /// The backend reports no change since the last snapshot.
    Unchanged,
    /// The read failed. The last snapshot is kept, but is now stale.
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

/// A state's lock, in Terraform's format. Fields that the backend does not report are empty.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Lock {
    /// Distinguishes one long-held lock from a series of short ones.
    #[serde(rename = "ID")]
    pub id: String,
    #[serde(rename = "Who")]
    pub who: String,
}

/// Data that is saved after a read for use by the next one, on any replica.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// Identifies the version of the state or files that the snapshot was taken from.
    pub version: Option<String>,
    /// For a Terraform folder, the files and folders that were looked at.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub paths: BTreeSet<PathBuf>,
    /// The account in which each zone or health check was found. They cannot move between accounts.
    pub homes: BTreeMap<String, String>,
    /// For a listing of hosts, those that it has had, the most recently seen last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<DnsName>,
}
