//! What one process keeps across reloads, so that a stream of them cannot keep work from ending.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OwnedMutexGuard, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use zonedrift_engine::reconcile::Restraint;

use super::clock::Clock;
use super::stall_alerts::Announced;
use super::watchdog::Stall;

#[derive(Default)]
pub struct Replica {
    /// Cancelled only when the daemon stops.
    pub shutdown: CancellationToken,
    /// The HTTP server, and messages on their way. One that goes unrecorded would be sent again.
    pub errands: TaskTracker,
    pub(super) clock: Clock,
    pub(super) stalls: watch::Sender<Vec<Stall>>,
    pub(super) announced_stalls: tokio::sync::Mutex<Announced>,
    /// That of the reconciler which a reload has stopped.
    pub(super) restraint: tokio::sync::Mutex<Option<Restraint>>,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Replica {
    pub fn new(shutdown: CancellationToken) -> Self {
        Self { shutdown, ..Self::default() }
    }

    /// The work that has not been getting done for longer than a takeover takes.
    pub fn stalls(&self) -> Vec<Stall> {
        self.stalls.borrow().iter().filter(|stall| stall.is_lasting()).cloned().collect()
    }

    /// Waits until the worker that had `job` under an earlier config has ended.
    pub(super) async fn turn_at(&self, job: &str) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
            turns.entry(job.to_owned()).or_default().clone()
        };
        turn.lock_owned().await
    }
}
