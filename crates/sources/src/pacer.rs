//! Rate limits and retries cloud requests. The SDKs' own retries are off, so every attempt counts
//! against the budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::api_client::ApiResponse;
use crate::budget::{Budget, Gate};
use crate::failure::Failure;

const TRANSIENT_RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_times(3)
    .with_jitter();

/// Throttling is temporary and says nothing about the resource, so retry for a minute or more.
const THROTTLE_RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_factor(1.25)
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(36)
    .with_jitter();

/// Sends requests within one [`Budget`], and retries them.
pub struct Pacer {
    gate: Arc<dyn Gate>,
    budget: Budget,
    /// Throttled requests retry one at a time, and new requests wait behind them. If they competed,
    /// some would use up their retries without ever getting through.
    retry_queue: Mutex<()>,
    /// Retries since the last request that was not throttled. It is shared so that all queued
    /// requests give up together.
    throttled_retries: AtomicUsize,
}

impl Pacer {
    pub fn new(gate: Arc<dyn Gate>, budget: Budget) -> Self {
        Self {
            gate,
            budget,
            retry_queue: Mutex::new(()),
            throttled_retries: AtomicUsize::new(0),
        }
    }

    /// Sends a request, retrying throttling and temporary failures.
    pub async fn call<T, F>(&self, request: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut delays = TRANSIENT_RETRIES.build();
        loop {
            match self.retry_if_throttled(&request).await {
                Err(failure @ (Failure::Transient(_) | Failure::Unreachable(_))) => {
                    sleep(delays.next().ok_or(failure)?).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Holds back every request on the budget for as long as a throttled response asks.
    pub async fn obey(&self, response: &ApiResponse) {
        if let Some(pause) = response.retry_after() {
            self.gate.back_off(&self.budget, pause).await;
        }
    }

    /// Retries only throttling. For writes, which must not be repeated if they may have been
    /// applied.
    pub async fn retry_if_throttled<T, F>(&self, request: &impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        // Wait behind any requests that are already retrying.
        drop(self.retry_queue.lock().await);
        let mut queue_guard = None;
        loop {
            self.gate.admit(&self.budget).await;
            match request().await {
                Err(Failure::Throttled) => {}
                outcome => {
                    self.throttled_retries.store(0, Ordering::Relaxed);
                    return outcome;
                }
            }
            if queue_guard.is_none() {
                queue_guard = Some(self.retry_queue.lock().await);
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
    struct UnlimitedGate;

    #[async_trait]
    impl Gate for UnlimitedGate {
        async fn admit(&self, _: &Budget) {
            yield_now().await;
        }

        async fn back_off(&self, _: &Budget, _: Duration) {}
    }

    /// Makes 100 concurrent calls to a service that throttles every attempt that `allows` rejects.
    /// Returns how many calls succeeded, and how many attempts were made.
    async fn call_concurrently(allows: impl Fn(usize) -> bool) -> (usize, usize) {
        let budget = Budget {
            service: "test",
            owner: String::new(),
            rate: Rate::new(1, 1),
        };
        let pacer = Pacer::new(Arc::new(UnlimitedGate), budget);
        let attempts = AtomicUsize::new(0);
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
        assert_eq!(call_concurrently(|attempt| attempt % 10 == 0).await.0, 100);
    }

    #[tokio::test]
    async fn throttling_without_end_is_waited_out_once_for_all() {
        assert_eq!(
            call_concurrently(|_| false).await,
            (0, 100 + THROTTLE_RETRIES.build().count())
        );
    }
}
