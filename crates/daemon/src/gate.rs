//! Rate-limits cloud API requests across all replicas.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, sleep_until};
use zonedrift_sources::{Budget, Gate};
use zonedrift_store::Store;

use super::timeouts::with_short_timeout;
use crate::metrics::Metrics;

/// A slot that was missed by more than this is discarded. Otherwise a replica that resumes after a
/// freeze would send all its overdue requests at once.
const MAX_LATENESS: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The queues in which requests wait for a budget. They take turns, so none starves, and none waits for
/// the backlog of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Queue {
    Polls,
    /// Reads of whole sources that have changed, or that a finding waits for.
    Urgent,
    Names,
}

tokio::task_local! {
    static QUEUE: Queue;
}

impl Queue {
    /// Runs `work` with its requests in this queue. Any other request is in that of polls.
    pub async fn run<T>(self, work: impl Future<Output = T>) -> T {
        QUEUE.scope(self, work).await
    }
}

/// Held by the one request of a queue that may reserve a slot.
type Turn = Arc<Mutex<()>>;

/// A rate limiter whose state is in Postgres.
pub struct SharedGate {
    store: Store,
    metrics: Arc<Metrics>,
    turns: Mutex<HashMap<(String, Queue), Turn>>,
}

impl SharedGate {
    pub fn new(store: Store, metrics: Arc<Metrics>) -> Self {
        Self {
            store,
            metrics,
            turns: Mutex::default(),
        }
    }
}

#[async_trait]
impl Gate for SharedGate {
    /// Waits for a request slot. While the database is down the shared rate is unknown, so no
    /// request is sent.
    async fn admit(&self, budget: &Budget) {
        let (gap, queue) = (budget.rate.gap(), QUEUE.try_get().unwrap_or(Queue::Polls));
        let turn = self
            .turns
            .lock()
            .await
            .entry((name(budget), queue))
            .or_default()
            .clone();
        let _turn = turn.lock().await;
        loop {
            let Ok(wait) =
                with_short_timeout(self.store.reserve_request_slot(&name(budget), gap)).await
            else {
                sleep(RETRY_AFTER).await;
                continue;
            };
            let slot = Instant::now() + wait;
            if !wait.is_zero() {
                sleep_until(slot).await;
            }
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
