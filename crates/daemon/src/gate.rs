//! Rate-limits cloud API requests across all replicas.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep, sleep_until};
use zonedrift_sources::{Budget, Gate};
use zonedrift_store::Store;

use super::timeouts::with_short_timeout;
use crate::metrics::Metrics;

/// A slot that was missed by more than this is discarded. Otherwise a replica that resumes after a
/// freeze would send all its overdue requests at once.
const MAX_LATENESS: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A rate limiter whose state is in Postgres.
pub struct SharedGate {
    pub store: Store,
    pub metrics: Arc<Metrics>,
}

#[async_trait]
impl Gate for SharedGate {
    /// Waits for a request slot. While the database is down the shared rate is unknown, so no
    /// request is sent.
    async fn admit(&self, budget: &Budget) {
        let gap = Duration::from_secs(1) / budget.rate.per_second.get();
        loop {
            let Ok(wait) =
                with_short_timeout(self.store.reserve_request_slot(&name(budget), gap)).await
            else {
                sleep(RETRY_AFTER).await;
                continue;
            };
            let slot = Instant::now() + wait;
            sleep_until(slot).await;
            if slot.elapsed() <= MAX_LATENESS {
                return self.metrics.requested(budget);
            }
        }
    }

    async fn back_off(&self, budget: &Budget, pause: Duration) {
        self.metrics.throttled(budget);
        if with_short_timeout(self.store.pause_budget(&name(budget), pause))
            .await
            .is_err()
        {
            sleep(pause).await;
        }
    }
}

fn name(budget: &Budget) -> String {
    format!("{} {}", budget.service, budget.owner)
}
