//! A cloud's rate limit.

use std::time::Instant;

/// Counts the tokens that are missing, so that it starts full whatever its size, and the limits
/// can change between requests.
pub(crate) struct TokenBucket {
    spent: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    pub fn full(now: Instant) -> Self {
        Self {
            spent: 0.0,
            refilled_at: now,
        }
    }

    /// Takes a token if there is one.
    pub fn take(&mut self, rate: f64, burst: f64, now: Instant) -> bool {
        let earned = now.duration_since(self.refilled_at).as_secs_f64() * rate;
        self.spent = (self.spent - earned).max(0.0);
        self.refilled_at = now;
        let available = self.spent + 1.0 <= burst;
        if available {
            self.spent += 1.0;
        }
        available
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn refills_at_the_rate_and_only_up_to_the_burst() {
        let start = Instant::now();
        let mut bucket = TokenBucket::full(start);
        for (millis, granted) in [(0, 3), (250, 0), (500, 1), (60_000, 3)] {
            let now = start + Duration::from_millis(millis);
            let taken = (0..10).filter(|_| bucket.take(2.0, 3.0, now)).count();
            assert_eq!(taken, granted, "after {millis} ms");
        }
    }
}
