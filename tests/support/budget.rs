//! Judging a request log against a budget.

use jiff::Timestamp;

/// The most requests by which any stretch of time went over its share.
pub fn excess_over_budget(times: &[Timestamp], per_second: u32) -> f64 {
    let (mut excess, mut worst) = (0.0_f64, 0.0_f64);
    for pair in times.windows(2) {
        let earned = pair[1].duration_since(pair[0]).as_secs_f64() * f64::from(per_second);
        excess = (excess + 1.0 - earned).max(0.0);
        worst = worst.max(excess);
    }
    worst
}
