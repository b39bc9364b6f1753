//! What is done with a job's error, since the job itself is only tried again.

use std::collections::HashMap;
use std::time::Duration;

use tracing::warn;
use zonedrift_store::StoreError;

use super::Scheduler;
use super::timeouts::{LONG_TIMEOUT, with_short_timeout};

/// A failed job is tried again within a few seconds, by one replica or another.
const RETRIED_WITHIN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Failures(HashMap<String, String>);

impl Failures {
    /// Logs an error once, however often it repeats, and stores it for the watchdog every time. `took`
    /// is the time of the round that failed, and not of those that went well before it.
    pub fn note(
        &mut self,
        scheduler: &Scheduler,
        job: &str,
        outcome: anyhow::Result<()>,
        took: Duration,
    ) {
        let before = self.0.remove(job);
        let Err(error) = outcome else { return };
        let is_takeover = matches!(error.downcast_ref(), Some(StoreError::LeaseLost));
        // The watchdog sees an outage for itself. This failure could be stored only once the outage
        // is over, and would then make a job that has recovered look stalled.
        let is_outage = error.downcast_ref().is_some_and(StoreError::is_outage);
        let (job, error) = (job.to_owned(), format!("{error:#}"));
        if before.as_ref() != Some(&error) {
            warn!(job, error, "a job failed, and will be tried again");
        }
        self.0.insert(job.clone(), error.clone());
        if !is_takeover && !is_outage {
            let store = scheduler.store.clone();
            let next_within = RETRIED_WITHIN + 2 * took.min(LONG_TIMEOUT);
            tokio::spawn(async move {
                with_short_timeout(store.note_failure(&job, &error, next_within)).await
            });
        }
    }
}
