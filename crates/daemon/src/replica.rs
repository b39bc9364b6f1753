//! What one process keeps across reloads, so that a stream of them cannot keep work from ending.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedMutexGuard, SetOnce, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use zonedrift_engine::reconcile::ReconcileLimits;

use super::clock::Clock;
use super::stall_alerts::Announced;
use super::watchdog::{DATABASE, StalledJob};

#[derive(Default)]
pub struct Replica {
    /// Cancelled only when the daemon stops.
    pub shutdown: CancellationToken,
    /// The HTTP server, and messages on their way. One that goes unrecorded would be sent again.
    pub background_tasks: TaskTracker,
    /// Set once the database has been migrated. Until then only the watchdog works.
    pub migrated: SetOnce<()>,
    pub(super) clock: Clock,
    pub(super) stalls: watch::Sender<Vec<StalledJob>>,
    pub(super) announced_stalls: tokio::sync::Mutex<Announced>,
    /// That of the reconciler which a reload has stopped.
    pub(super) reconcile_limits: tokio::sync::Mutex<Option<ReconcileLimits>>,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    /// When each job began its latest round.
    rounds: Mutex<HashMap<String, Instant>>,
}

impl Replica {
    pub fn new(shutdown: CancellationToken) -> Self {
        Self {
            shutdown,
            ..Self::default()
        }
    }

    /// The work that has not been getting done for longer than a takeover takes.
    pub fn stalls(&self) -> Vec<StalledJob> {
        self.stalls
            .borrow()
            .iter()
            .filter(|stall| stall.outlasts_a_takeover())
            .cloned()
            .collect()
    }

    /// Why this replica cannot use the database, if that has lasted.
    pub fn database_fault(&self) -> Option<String> {
        self.stalls()
            .into_iter()
            .find(|stall| stall.job == DATABASE)
            .map(|stall| stall.cause)
    }

    pub(super) fn begin_round(&self, job: &str) {
        self.rounds
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(job.to_owned(), Instant::now());
    }

    pub(super) fn time_in_round(&self, job: &str) -> Duration {
        let rounds = self.rounds.lock().unwrap_or_else(PoisonError::into_inner);
        rounds.get(job).map(Instant::elapsed).unwrap_or_default()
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
