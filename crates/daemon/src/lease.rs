//! Working under a lease.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::debug;
use zonedrift_store::{Lease, StoreError};

use super::Scheduler;
use super::failures::Failures;
use super::timeouts::with_short_timeout;

/// How long a job stays undone after its holder dies.
pub const LEASE_DURATION: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Does `work` whenever this replica holds the lease on `job`, until the workers stop.
    pub(super) async fn hold<F>(self: Arc<Self>, job: String, work: impl Fn(Arc<Self>, Lease) -> F)
    where
        F: Future<Output = anyhow::Result<()>>,
    {
        let turn = async {
            (
                self.replica.migrated.wait().await,
                self.replica.turn_at(&job).await,
            )
        };
        let Some(_turn) = self.stop.run_until_cancelled(turn).await else {
            return;
        };
        let mut failures = Failures::default();
        loop {
            self.replica.begin_round(&job);
            let outcome = match with_short_timeout(self.store.acquire(&job, LEASE_DURATION)).await {
                Ok(None) => Ok(()),
                Ok(Some(lease)) => {
                    debug!(job, "took the lease");
                    self.under(&lease, work(self.clone(), lease.clone())).await
                }
                Err(error) => Err(error),
            };
            failures.note(&self, &job, outcome, self.replica.time_in_round(&job));
            if !self.pause(RETRY_AFTER).await {
                return;
            }
        }
    }

    /// The pause between two rounds of a job. Returns `false`, early, once the workers are stopping.
    pub(super) async fn rest(&self, lease: &Lease, duration: Duration) -> bool {
        let goes_on = self.pause(duration).await;
        self.replica.begin_round(lease.name());
        goes_on
    }

    /// Drops `work` if the lease is lost, and hands the lease back afterwards.
    pub(super) async fn under<T>(
        &self,
        lease: &Lease,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let outcome = tokio::select! {
            biased;
            loss = self.keep(lease) => Err(loss),
            outcome = work => outcome,
        };
        // If handing over fails too, the lease lapses by itself.
        let _ = timeout(RETRY_AFTER, self.store.release(lease)).await;
        outcome
    }

    /// A database that is away for less than a term does not cost a long read its work.
    async fn keep(&self, lease: &Lease) -> anyhow::Error {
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
