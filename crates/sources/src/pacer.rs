//! The one layer that paces and retries. The SDKs' own retries are off, so every attempt is counted.

use std::num::NonZeroU32;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::RwLock;
use tokio::time::sleep;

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

/// How many requests one service may be sent.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub per_second: NonZeroU32,
    pub burst: NonZeroU32,
}

impl Budget {
    /// Zero counts as one.
    pub fn new(per_second: u32, burst: u32) -> Self {
        let at_least_one = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        Self { per_second: at_least_one(per_second), burst: at_least_one(burst) }
    }
}

pub struct Pacer {
    limiter: DefaultDirectRateLimiter,
    /// Held while backing off, so that one throttled request quiets all of them.
    pause: RwLock<()>,
}

impl Pacer {
    pub fn new(budget: Budget) -> Self {
        let quota = Quota::per_second(budget.per_second).allow_burst(budget.burst);
        Self { limiter: RateLimiter::direct(quota), pause: RwLock::new(()) }
    }

    pub async fn call<T, F>(&self, request: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let (mut faults, mut throttles) = (FAULT_RETRIES.build(), THROTTLE_RETRIES.build());
        loop {
            drop(self.pause.read().await);
            self.limiter.until_ready().await;
            match request().await {
                Err(Failure::Throttled) => {
                    let delay = throttles.next().ok_or(Failure::Throttled)?;
                    // If another request is already pausing everyone, that pause is enough.
                    if let Ok(_pause) = self.pause.try_write() {
                        sleep(delay).await;
                    }
                }
                Err(failure @ (Failure::Transient(_) | Failure::Unreachable(_))) => {
                    sleep(faults.next().ok_or(failure)?).await;
                }
                outcome => return outcome,
            }
        }
    }
}
