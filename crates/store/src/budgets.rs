//! Cloud API rate limits, shared by all replicas.

use std::time::Duration;

use crate::{Result, Store};

impl Store {
    /// Reserves the next request slot, and returns how long to wait for it. Slots are `gap` apart.
    /// If the clock was set back since the last reservation, the queue is shifted back by as much.
    pub async fn reserve_request_slot(&self, budget: &str, gap: Duration) -> Result<Duration> {
        let wait: f64 = sqlx::query_scalar!(
            r#"INSERT INTO budgets AS old VALUES ($1, clock_timestamp() + make_interval(secs => $2), clock_timestamp())
             ON CONFLICT (name) DO UPDATE SET booked_at = clock_timestamp(),
                 free_at = make_interval(secs => $2) + greatest(
                     clock_timestamp(), old.free_at - greatest(old.booked_at - clock_timestamp(), interval '0'))
             RETURNING extract(epoch FROM free_at - clock_timestamp())::float8 - $2 AS "wait!""#,
            budget,
            gap.as_secs_f64()
        )
        .fetch_one(&self.pool)
        .await?;
        Ok(Duration::try_from_secs_f64(wait).unwrap_or_default())
    }

    /// Hands out no slot for the next `pause`, after the cloud has throttled a request.
    pub async fn pause_budget(&self, budget: &str, pause: Duration) -> Result<()> {
        sqlx::query!(
            "UPDATE budgets SET free_at = greatest(free_at, now() + make_interval(secs => $2)) WHERE name = $1",
            budget,
            pause.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
