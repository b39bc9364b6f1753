//! The one layer that paces and retries. The SDKs' own retries are off, so every attempt is counted.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::budget::{Budget, Gate};
use crate::failure::Failure;

const FAULT_RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_times(3)
    .with_jitter();

/// Throttling says nothing about the estate, so it is waited out for a minute or more.
const THROTTLE_RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_factor(1.25)
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(36)
    .with_jitter();

pub struct Pacer {
    gate: Arc<dyn Gate>,
    budget: Budget,
    /// Throttled requests retry one at a time, and new ones wait behind them. Were they to race
    /// for the little that the service allows, the unlucky would run out of retries.
    line: Mutex<()>,
    /// Retries since the service last let any request through, so that the whole line gives up
    /// together.
    throttled_retries: AtomicUsize,
}

impl Pacer {
    pub fn new(gate: Arc<dyn Gate>, budget: Budget) -> Self {
        Self {
            gate,
            budget,
            line: Mutex::new(()),
            throttled_retries: AtomicUsize::new(0),
        }
    }

    pub async fn call<T, F>(&self, request: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut faults = FAULT_RETRIES.build();
        loop {
            match self.outlast_throttling(&request).await {
                Err(failure @ (Failure::Transient(_) | Failure::Unreachable(_))) => {
                    sleep(faults.next().ok_or(failure)?).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// For a request that must not be repeated if it may have arrived.
    pub async fn outlast_throttling<T, F>(&self, request: &impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        drop(self.line.lock().await);
        let mut turn = None;
        loop {
            self.gate.admit(&self.budget).await;
            match request().await {
                Err(Failure::Throttled) => {}
                outcome => {
                    self.throttled_retries.store(0, Ordering::Relaxed);
                    return outcome;
                }
            }
            if turn.is_none() {
                turn = Some(self.line.lock().await);
            }
            let retries = self.throttled_retries.fetch_add(1, Ordering::Relaxed);
            let pause = THROTTLE_RETRIES
                .build()
                .nth(retries)
                .ok_or(Failure::Throttled)?;
            self.gate.back_off(&self.budget, pause).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use async_trait::async_trait;
    use futures_util::future::join_all;
    use tokio::task::yield_now;

    use super::*;
    use crate::budget::Rate;

    /// Lets other requests run, but takes no time.
    struct Open;

    #[async_trait]
    impl Gate for Open {
        async fn admit(&self, _: &Budget) {
            yield_now().await;
        }

        async fn back_off(&self, _: &Budget, _: Duration) {}
    }

    /// Makes 100 calls at once to a service that lets through the attempts that `allows` picks.
    /// Gives how many calls succeeded, and how many attempts were made.
    async fn crowd(allows: impl Fn(usize) -> bool) -> (usize, usize) {
        let budget = Budget {
            service: "test",
            owner: String::new(),
            rate: Rate::new(1, 1),
        };
        let (pacer, attempts) = (Pacer::new(Arc::new(Open), budget), AtomicUsize::new(0));
        let request = || async {
            allows(attempts.fetch_add(1, Ordering::Relaxed))
                .then_some(())
                .ok_or(Failure::Throttled)
        };
        let outcomes = join_all((0..100).map(|_| pacer.call(request))).await;
        (outcomes.iter().flatten().count(), attempts.into_inner())
    }

    #[tokio::test]
    async fn no_request_starves_while_the_service_lets_some_through() {
        assert_eq!(crowd(|attempt| attempt % 10 == 0).await.0, 100);
    }

    #[tokio::test]
    async fn throttling_without_end_is_waited_out_once_for_all() {
        assert_eq!(
            crowd(|_| false).await,
            (0, 100 + THROTTLE_RETRIES.build().count())
        );
    }
}
