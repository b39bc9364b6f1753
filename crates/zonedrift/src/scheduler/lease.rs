use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};
use zonedrift_store::Lease;

use super::Scheduler;

/// How long a job stays undone after its holder dies.
const TERM: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Does `work` whenever this replica holds the lease on `job`, until the daemon stops.
    pub(super) async fn hold<F>(self: Arc<Self>, job: String, work: impl Fn(Arc<Self>, Lease) -> F)
    where
        F: Future<Output = anyhow::Result<()>>,
    {
        let mut last_failure = String::new();
        loop {
            let outcome = match self.store.acquire(&job, TERM).await {
                Ok(None) => Ok(()),
                Ok(Some(lease)) => {
                    debug!(job, "took the lease");
                    let outcome = tokio::select! {
                        outcome = work(self.clone(), lease.clone()) => outcome,
                        outcome = self.keep(&lease) => outcome,
                    };
                    // If handing over fails too, the lease lapses by itself.
                    let _ = timeout(RETRY_AFTER, self.store.renew(&lease, Duration::ZERO)).await;
                    outcome
                }
                Err(error) => Err(error.into()),
            };
            let failure = outcome.err().map_or(String::new(), |error| format!("{error:#}"));
            if !failure.is_empty() && failure != last_failure {
                warn!(job, error = failure, "a job failed, and will be tried again");
            }
            last_failure = failure;
            if !self.pause(RETRY_AFTER).await {
                return;
            }
        }
    }

    /// Ends only with an error, and before the lease can have lapsed unnoticed.
    async fn keep(&self, lease: &Lease) -> anyhow::Result<()> {
        loop {
            sleep(RENEW_EVERY).await;
            let renewal = timeout(TERM - 2 * RENEW_EVERY, self.store.renew(lease, TERM));
            renewal.await.context("the database did not renew the lease in time")??;
        }
    }
}
