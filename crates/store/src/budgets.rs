//! Request budgets that hold however many replicas draw on them.

use std::time::Duration;

use crate::{Result, Store};

impl Store {
    /// Books the next turn, which keeps the following one `gap` away, and says how long until it.
    /// If the clock has been set back since the last booking, the queue moves back with it.
    pub async fn book_turn(&self, budget: &str, gap: Duration) -> Result<Duration> {
        let wait: f64 = sqlx::query_scalar!(r#"INSERT INTO budgets AS old VALUES ($1, clock_timestamp() + make_interval(secs => $2), clock_timestamp())
             ON CONFLICT (name) DO UPDATE SET booked_at = clock_timestamp(),
                 free_at = make_interval(secs => $2) + greatest(
                     clock_timestamp(), old.free_at - greatest(old.booked_at - clock_timestamp(), interval '0'))
             RETURNING extract(epoch FROM free_at - clock_timestamp())::float8 - $2 AS "wait!""#, budget, gap.as_secs_f64())
        .fetch_one(&self.pool)
        .await?;
        Ok(Duration::try_from_secs_f64(wait).unwrap_or_default())
    }

    pub async fn pause_budget(&self, budget: &str, pause: Duration) -> Result<()> {
        sqlx::query!("UPDATE budgets SET free_at = greatest(free_at, now() + make_interval(secs => $2)) WHERE name = $1", budget, pause.as_secs_f64())
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
