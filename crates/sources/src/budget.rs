//! Rate limiting. A cloud's API limits are shared with the owner's deploys, so every request is
//! paced.
use std::num::NonZeroU32;
use std::time::Duration;

use async_trait::async_trait;

/// A number of requests per second, and how many may be sent at once after a quiet period.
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

    /// The time between two requests.
    pub fn gap(self) -> Duration {
        Duration::from_secs(1) / self.per_second.get()
    }

    /// A rate that the user has set is never exceeded, not even by a burst.
    pub fn configured_or(configured: Option<NonZeroU32>, default: Self) -> Self {
        configured.map_or(default, |rate| Self::new(rate.get(), 1))
    }
}

/// Whether this is a single scan or a daemon, which decides the default request rate.
#[derive(Clone, Copy)]
pub enum Usage {
    /// A scan is short, so it may use more of the rate limit.
    OneOff,
    /// A daemon never ends, so it leaves most of the rate limit to deploys.
    Continuous,
}

/// The request rate allowed for one service in one account or project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Budget {
    pub service: &'static str,
    pub owner: String,
    pub rate: Rate,
}

/// Enforces request budgets, either within one process or across replicas.
#[async_trait]
pub trait Gate: Send + Sync {
    /// Returns when one request may be sent.
    async fn admit(&self, budget: &Budget);

    /// Pauses all requests on this budget, because the service has throttled one.
    async fn back_off(&self, budget: &Budget, pause: Duration);
}
