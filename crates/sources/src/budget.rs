//! A cloud's rate limits are shared with its owner's deploys, so every request waits for its turn.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, RwLock};
use tokio::time::sleep;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    pub per_second: NonZeroU32,
    pub burst: NonZeroU32,
}

impl Rate {
    /// Zero counts as one.
    pub fn new(per_second: u32, burst: u32) -> Self {
        let at_least_one = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        Self {
            per_second: at_least_one(per_second),
            burst: at_least_one(burst),
        }
    }

    /// A rate that the user has set is never exceeded, not even by a burst.
    pub fn configured_or(configured: Option<NonZeroU32>, default: Self) -> Self {
        configured.map_or(default, |rate| Self::new(rate.get(), 1))
    }
}

/// How long the reading goes on, which decides how much of a rate limit it may take by default.
#[derive(Clone, Copy)]
pub enum Usage {
    /// A scan is short, so it may use more of the rate limit.
    OneOff,
    /// A daemon never ends, so it leaves most of the rate limit to deploys.
    Continuous,
}

/// How many requests one service may be sent on behalf of one account or project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    pub service: &'static str,
    pub owner: String,
    pub rate: Rate,
}

#[async_trait]
pub trait Gate: Send + Sync {
    /// Returns when one request may be sent.
    async fn admit(&self, budget: &Budget);

    /// The service has throttled a request, so no other is to be admitted for a while.
    async fn back_off(&self, budget: &Budget, pause: Duration);
}

/// For a process that has the budgets to itself.
#[derive(Default)]
pub struct LocalGate(Mutex<HashMap<Budget, Arc<Turnstile>>>);

struct Turnstile {
    limiter: DefaultDirectRateLimiter,
    pause: RwLock<()>,
}

impl LocalGate {
    async fn turnstile(&self, budget: &Budget) -> Arc<Turnstile> {
        let make = || {
            let quota = Quota::per_second(budget.rate.per_second).allow_burst(budget.rate.burst);
            Arc::new(Turnstile {
                limiter: RateLimiter::direct(quota),
                pause: RwLock::new(()),
            })
        };
        self.0
            .lock()
            .await
            .entry(budget.clone())
            .or_insert_with(make)
            .clone()
    }
}

#[async_trait]
impl Gate for LocalGate {
    async fn admit(&self, budget: &Budget) {
        let turnstile = self.turnstile(budget).await;
        drop(turnstile.pause.read().await);
        turnstile.limiter.until_ready().await;
    }

    async fn back_off(&self, budget: &Budget, pause: Duration) {
        // If another request is already pausing everyone, that pause is enough.
        if let Ok(_pause) = self.turnstile(budget).await.pause.try_write() {
            sleep(pause).await;
        }
    }
}
