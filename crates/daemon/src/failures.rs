//! Logs and records job errors. The jobs themselves are simply retried.

use std::collections::HashMap;
use std::time::Duration;

use tracing::warn;
use zonedrift_store::StoreError;

use super::Scheduler;
use super::timeouts::{LONG_TIMEOUT, with_short_timeout};

/// A failed job is tried again within a few seconds, by one replica or another.
const RETRIED_WITHIN: Duration = Duration::from_secs(10);

/// The last error of each job that is currently failing.
#[derive(Default)]
pub struct Failures(HashMap<String, String>);

impl Failures {
    /// Logs an error only when it changes, and stores it for the watchdog every time. `took` is the
    /// duration of the failed round alone.
    pub fn record(
        &mut self,
        scheduler: &Scheduler,
        job: &str,
        outcome: anyhow::Result<()>,
        took: Duration,
    ) {
        let before = self.0.remove(job);
        let Err(error) = outcome else { return };
        let is_takeover = matches!(error.downcast_ref(), Some(StoreError::LeaseLost));
        // The watchdog detects outages itself. This failure could be stored only after the outage,
        // and would then make a recovered job look stalled.
        let is_outage = error.downcast_ref().is_some_and(StoreError::is_outage);
        let job = job.to_owned();
        let error = format!("{error:#}");
        if before.as_ref() != Some(&error) {
            warn!(job, error, "a job failed, and will be tried again");
        }
        self.0.insert(job.clone(), error.clone());
        if !is_takeover && !is_outage {
            let store = scheduler.store.clone();
            let next_within = RETRIED_WITHIN + 2 * took.min(LONG_TIMEOUT);
            tokio::spawn(async move {
                with_short_timeout(store.record_failure(&job, &error, next_within)).await
            });
        }
    }
}
