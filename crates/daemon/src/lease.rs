//! Runs jobs under a lease, and renews it meanwhile.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::debug;
use zonedrift_store::{Lease, StoreError};

use super::Scheduler;
use super::failures::Failures;
use super::timeouts::with_short_timeout;

/// The longest that a job waits for a takeover after its holder dies.
pub const LEASE_DURATION: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Runs `work` whenever this replica can acquire the lease on `job`, until the workers stop.
    pub(super) async fn run_leased_job<F>(
        self: Arc<Self>,
        job: String,
        work: impl Fn(Arc<Self>, Lease) -> F,
    ) where
        F: Future<Output = anyhow::Result<()>>,
    {
        let job_lock = async {
            (
                self.replica.migrated.wait().await,
                self.replica.lock_job(&job).await,
            )
        };
        let Some(_job_lock) = self.stop.run_until_cancelled(job_lock).await else {
            return;
        };
        let mut failures = Failures::default();
        loop {
            self.replica.begin_round(&job);
            let outcome = match with_short_timeout(self.store.acquire(&job, LEASE_DURATION)).await {
                Ok(None) => Ok(()),
                Ok(Some(lease)) => {
                    debug!(job, "took the lease");
                    self.run_with_lease(&lease, work(self.clone(), lease.clone()))
                        .await
                }
                Err(error) => Err(error),
            };
            failures.record(&self, &job, outcome, self.replica.time_in_round(&job));
            if !self.pause(RETRY_AFTER).await {
                return;
            }
        }
    }

    /// The pause between two rounds of a job. Returns `false`, early, once the workers are stopping.
    pub(super) async fn pause_between_rounds(&self, lease: &Lease, duration: Duration) -> bool {
        let is_running = self.pause(duration).await;
        self.replica.begin_round(lease.name());
        is_running
    }

    /// The same, but `wake` ends the pause early.
    pub(super) async fn pause_until_woken(
        &self,
        lease: &Lease,
        duration: Duration,
        wake: &Notify,
    ) -> bool {
        let _ = self
            .stop
            .run_until_cancelled(timeout(duration, wake.notified()))
            .await;
        self.replica.begin_round(lease.name());
        !self.stop.is_cancelled()
    }

    /// Runs `work` while renewing the lease, cancels it if the lease is lost, and releases the
    /// lease afterwards.
    pub(super) async fn run_with_lease<T>(
        &self,
        lease: &Lease,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let outcome = tokio::select! {
            biased;
            loss = self.renew_until_lost(lease) => Err(loss),
            outcome = work => outcome,
        };
        // If the release fails, the lease expires by itself.
        let _ = timeout(RETRY_AFTER, self.store.release(lease)).await;
        outcome
    }

    /// Renews the lease until it is lost. Errors are tolerated until it expires, so that a brief
    /// database outage does not cancel a long read.
    async fn renew_until_lost(&self, lease: &Lease) -> anyhow::Error {
        let mut deadline = Instant::now() + LEASE_DURATION;
        loop {
            let renewal = async {
                sleep(RENEW_EVERY).await;
                (
                    Instant::now(),
                    self.store.renew(lease, LEASE_DURATION).await,
                )
            };
            match timeout_at(deadline, renewal).await {
                Ok((asked, Ok(()))) => deadline = asked + LEASE_DURATION,
                Ok((_, Err(error @ StoreError::LeaseLost))) => return error.into(),
                Ok((_, Err(_))) => {}
                Err(_) => {
                    return anyhow!(StoreError::LeaseLost)
                        .context("the lease was not renewed in time");
                }
            }
        }
    }
}
