//! Paces the requests of a process that shares its budgets with no other, such as a scan.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::{Budget, Gate};

/// Throttling means that somebody else, such as a deploy, needs the account's limit too. Each time, the
/// rate is halved, up to this many times.
const MAX_HALVINGS: u32 = 3;
/// After each such period without throttling, the rate doubles again.
const RECOVERY: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct LocalGate(Mutex<HashMap<Budget, Arc<BudgetLimiter>>>);

struct BudgetLimiter {
    limiter: DefaultDirectRateLimiter,
    slowdown: Mutex<Slowdown>,
}

struct Slowdown {
    /// As of `throttled_at`.
    halvings: u32,
    throttled_at: Instant,
    /// No request is sent before this.
    next_at: Instant,
}

impl Slowdown {
    fn halvings_at(&self, now: Instant) -> u32 {
        let recoveries = (now - self.throttled_at).as_secs() / RECOVERY.as_secs();
        self.halvings
            .saturating_sub(recoveries.try_into().unwrap_or(u32::MAX))
    }

    /// When the next request may be sent. `gap` is the time between requests at the full rate.
    fn reserve(&mut self, gap: Duration, now: Instant) -> Instant {
        let slot = self.next_at.max(now);
        self.next_at = match self.halvings_at(now) {
            0 => slot,
            halvings => slot + gap * (1 << halvings),
        };
        slot
    }

    fn throttled(&mut self, pause: Duration, now: Instant) {
        self.halvings = (self.halvings_at(now) + 1).min(MAX_HALVINGS);
        self.throttled_at = now;
        self.next_at = self.next_at.max(now + pause);
    }
}

impl LocalGate {
    async fn budget_limiter(&self, budget: &Budget) -> Arc<BudgetLimiter> {
        let make = || {
            let quota = Quota::per_second(budget.rate.per_second).allow_burst(budget.rate.burst);
            let now = Instant::now();
            Arc::new(BudgetLimiter {
                limiter: RateLimiter::direct(quota),
                slowdown: Mutex::new(Slowdown {
                    halvings: 0,
                    throttled_at: now,
                    next_at: now,
                }),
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
        let BudgetLimiter { limiter, slowdown } = &*self.budget_limiter(budget).await;
        limiter.until_ready().await;
        let now = Instant::now();
        let slot = slowdown.lock().await.reserve(budget.rate.gap(), now);
        if slot > now {
            sleep_until(slot).await;
        }
    }

    async fn back_off(&self, budget: &Budget, pause: Duration) {
        let budget_limiter = self.budget_limiter(budget).await;
        budget_limiter
            .slowdown
            .lock()
            .await
            .throttled(pause, Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: Duration = Duration::from_millis(100);

    fn spacing(slowdown: &mut Slowdown, now: Instant) -> Duration {
        let first = slowdown.reserve(GAP, now);
        slowdown.reserve(GAP, now) - first
    }

    #[test]
    fn throttling_halves_the_rate_down_to_an_eighth_and_quiet_restores_it() {
        let start = Instant::now();
        let mut slowdown = Slowdown {
            halvings: 0,
            throttled_at: start,
            next_at: start,
        };
        assert_eq!(spacing(&mut slowdown, start), Duration::ZERO);
        for factor in [2, 4, 8, 8] {
            slowdown.throttled(Duration::ZERO, start);
            assert_eq!(spacing(&mut slowdown, start), GAP * factor);
        }
        for (periods, factor) in [(1, 4), (2, 2), (3, 0)] {
            assert_eq!(
                spacing(&mut slowdown, start + RECOVERY * periods),
                GAP * factor
            );
        }
    }
}
