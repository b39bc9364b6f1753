//! State that one process keeps across config reloads, so that frequent reloads cannot stop work
//! from finishing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedMutexGuard, SetOnce, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use zonedrift_engine::reconcile::ReconcileLimits;

use super::clock::Clock;
use super::stall_alerts::StallAnnouncements;
use super::watchdog::{DATABASE, StalledJob};

/// The state that all generations of this process's workers share.
#[derive(Default)]
pub struct Replica {
    /// Cancelled only when the daemon stops.
    pub shutdown: CancellationToken,
    /// The HTTP server and in-flight deliveries. These outlive a reload, because an unrecorded
    /// delivery would be sent again.
    pub background_tasks: TaskTracker,
    /// Set once the database has been migrated. Until then only the watchdog works.
    pub migrated: SetOnce<()>,
    pub(super) clock: Clock,
    /// These three wake a worker of this replica early. Other replicas notice at their next tick.
    pub(super) read_requested: Notify,
    pub(super) urgent_read_stored: Notify,
    pub(super) alert_queued: Notify,
    pub(super) stalls: watch::Sender<Vec<StalledJob>>,
    pub(super) announced_stalls: tokio::sync::Mutex<StallAnnouncements>,
    /// The limits of the reconciler that a reload stopped, for its successor to continue with.
    pub(super) reconcile_limits: tokio::sync::Mutex<Option<ReconcileLimits>>,
    job_locks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    /// When each job began its latest round.
    round_starts: Mutex<HashMap<String, Instant>>,
}

impl Replica {
    pub fn new(shutdown: CancellationToken) -> Self {
        Self {
            shutdown,
            ..Self::default()
        }
    }

    /// The jobs that have been stalled for longer than a lease takeover takes.
    pub fn stalls(&self) -> Vec<StalledJob> {
        self.stalls
            .borrow()
            .iter()
            .filter(|stall| stall.is_reportable())
            .cloned()
            .collect()
    }

    /// Why this replica cannot use the database, if the outage has lasted long enough to count as a
    /// stall.
    pub fn database_fault(&self) -> Option<String> {
        self.stalls()
            .into_iter()
            .find(|stall| stall.job == DATABASE)
            .map(|stall| stall.cause)
    }

    pub(super) fn begin_round(&self, job: &str) {
        self.round_starts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(job.to_owned(), Instant::now());
    }

    pub(super) fn time_in_round(&self, job: &str) -> Duration {
        let round_starts = self
            .round_starts
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        round_starts
            .get(job)
            .map(Instant::elapsed)
            .unwrap_or_default()
    }

    /// Waits until the worker that had `job` under an earlier config has ended.
    pub(super) async fn lock_job(&self, job: &str) -> OwnedMutexGuard<()> {
        let lock = {
            let mut job_locks = self
                .job_locks
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            job_locks.entry(job.to_owned()).or_default().clone()
        };
        lock.lock_owned().await
    }
}
