//! Request budgets that all replicas draw on together.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep, sleep_until};
use zonedrift_sources::{Budget, Gate};
use zonedrift_store::Store;

use super::timeouts::with_short_timeout;
use crate::metrics::Metrics;

/// A turn that was missed by more than this is forfeited, or a replica that wakes from a freeze
/// would send all of its overdue requests at once.
const LATENESS_ALLOWED: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct SharedGate {
    pub store: Store,
    pub metrics: Arc<Metrics>,
}

#[async_trait]
impl Gate for SharedGate {
    /// Without the database nobody knows what the others have sent, so nothing is sent.
    async fn admit(&self, budget: &Budget) {
        let gap = Duration::from_secs(1) / budget.rate.per_second.get();
        loop {
            let Ok(wait) = with_short_timeout(self.store.book_turn(&name(budget), gap)).await
            else {
                sleep(RETRY_AFTER).await;
                continue;
            };
            let turn = Instant::now() + wait;
            sleep_until(turn).await;
            if turn.elapsed() <= LATENESS_ALLOWED {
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
