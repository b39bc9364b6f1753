//! The one layer that paces and retries. The SDKs' own retries are off, so every attempt is counted.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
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
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(30)
    .with_jitter();

pub struct Pacer {
    gate: Arc<dyn Gate>,
    budget: Budget,
}

impl Pacer {
    pub fn new(gate: Arc<dyn Gate>, budget: Budget) -> Self {
        Self { gate, budget }
    }

    pub async fn call<T, F>(&self, request: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let (mut faults, mut throttles) = (FAULT_RETRIES.build(), THROTTLE_RETRIES.build());
        loop {
            self.gate.admit(&self.budget).await;
            match request().await {
                Err(Failure::Throttled) => {
                    let pause = throttles.next().ok_or(Failure::Throttled)?;
                    self.gate.back_off(&self.budget, pause).await;
                }
                Err(failure @ (Failure::Transient(_) | Failure::Unreachable(_))) => {
                    sleep(faults.next().ok_or(failure)?).await;
                }
                outcome => return outcome,
            }
        }
    }
}
