//! Detects jumps of the database's clock by comparing it with the monotonic clock.

use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tracing::warn;
use zonedrift_store::{DatabaseStatus, Store};

use super::lease::LEASE_DURATION;
use super::timeouts::with_short_timeout;

const MIN_JUMP: SignedDuration = SignedDuration::from_secs(2);

pub struct Clock {
    started: Instant,
    readings: Mutex<Readings>,
}

struct Readings {
    /// The database time that corresponds to `started`. It is a range because the query takes time.
    origin: Option<RangeInclusive<Timestamp>>,
    last: Instant,
    watching_since: Instant,
}

impl Default for Clock {
    fn default() -> Self {
        let now = Instant::now();
        let readings = Readings {
            origin: None,
            last: now,
            watching_since: now,
        };
        Self {
            started: now,
            readings: Mutex::new(readings),
        }
    }
}

impl Clock {
    /// Fetches the database's status, and records a clock jump if there was one.
    pub async fn read(&self, store: &Store) -> anyhow::Result<DatabaseStatus> {
        let asked = self.started.elapsed();
        let mut status = with_short_timeout(store.status()).await?;
        let origin = status.now - self.started.elapsed()..=status.now - asked;
        let earlier = self.readings().origin.clone();
        let jump = earlier.and_then(|earlier| jump(&earlier, &origin));
        if let Some(jump) = jump {
            // If this fails, the next reading notices the jump again.
            with_short_timeout(store.record_clock_jump()).await?;
            warn!(
                seconds = jump.as_secs(),
                "the database's clock has jumped, so waits begin again"
            );
            status.clock_jumped_at = Some(status.now);
        }
        let mut readings = self.readings();
        if jump.is_some() || readings.last.elapsed() > LEASE_DURATION {
            readings.watching_since = Instant::now();
        }
        readings.origin = Some(origin);
        readings.last = Instant::now();
        Ok(status)
    }

    /// When uninterrupted polling began: at startup, after a clock jump, or after a database
    /// outage. Each of those leaves every source overdue.
    pub fn watching_since(&self) -> Instant {
        self.readings().watching_since
    }

    pub fn watching_for(&self) -> Duration {
        self.watching_since().elapsed()
    }

    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.readings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The smallest jump that explains the two readings, if it is at least [`MIN_JUMP`].
fn jump(
    old: &RangeInclusive<Timestamp>,
    new: &RangeInclusive<Timestamp>,
) -> Option<SignedDuration> {
    let forward = new.start().duration_since(*old.end());
    let back = old.start().duration_since(*new.end());
    if forward >= MIN_JUMP {
        Some(forward)
    } else if back >= MIN_JUMP {
        Some(-back)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_answer_is_no_jump() {
        let between = |from, to| Timestamp::constant(from, 0)..=Timestamp::constant(to, 0);
        let seconds = |new| jump(&between(100, 101), &new).map(|jump| jump.as_secs());
        assert_eq!(seconds(between(90, 110)), None);
        assert_eq!(seconds(between(102, 103)), None);
        assert_eq!(seconds(between(3701, 3702)), Some(3600));
        assert_eq!(seconds(between(39, 40)), Some(-60));
    }
}
