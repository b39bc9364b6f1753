//! Working under a lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{debug, warn};
use zonedrift_store::{Lease, StoreError};

use super::Scheduler;
use super::deadline::promptly;

/// How long a job stays undone after its holder dies.
pub const TERM: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Does `work` whenever this replica holds the lease on `job`, until the workers stop.
    pub(super) async fn hold<F>(self: Arc<Self>, job: String, work: impl Fn(Arc<Self>, Lease) -> F)
    where
        F: Future<Output = anyhow::Result<()>>,
    {
        let mut failures = Failures::default();
        loop {
            let outcome = match promptly(self.store.acquire(&job, TERM)).await {
                Ok(None) => Ok(()),
                Ok(Some(lease)) => {
                    debug!(job, "took the lease");
                    self.under(&lease, work(self.clone(), lease.clone())).await
                }
                Err(error) => Err(error),
            };
            failures.note(&job, outcome);
            if !self.pause(RETRY_AFTER).await {
                return;
            }
        }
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
        let mut deadline = Instant::now() + TERM;
        loop {
            let renewal = async {
                sleep(RENEW_EVERY).await;
                (Instant::now(), self.store.renew(lease, TERM).await)
            };
            match timeout_at(deadline, renewal).await {
                Ok((asked, Ok(()))) => deadline = asked + TERM,
                Ok((_, Err(error @ StoreError::LeaseLost))) => return error.into(),
                Ok((_, Err(_))) => {}
                Err(_) => return anyhow!("the database did not renew the lease in time"),
            }
        }
    }
}

/// Logs a job's failure once, however often it repeats.
#[derive(Default)]
pub struct Failures(HashMap<String, String>);

impl Failures {
    pub fn note(&mut self, job: &str, outcome: anyhow::Result<()>) {
        let before = self.0.remove(job);
        let Err(error) = outcome.map_err(|error| format!("{error:#}")) else { return };
        if before.as_ref() != Some(&error) {
            warn!(job, error, "a job failed, and will be tried again");
        }
        self.0.insert(job.to_owned(), error);
    }
}
