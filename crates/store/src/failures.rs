//! Jobs that keep failing. They pass from replica to replica, so only the database can tell.

use std::time::Duration;

use crate::{Result, Store, without_nul};

/// Fewer can be one restart of the database.
const ATTEMPTS_THAT_COUNT: i32 = 3;

pub struct JobFailure {
    pub job: String,
    pub error: String,
}

impl Store {
    /// `next_within` is how soon the job will fail again, if it is still broken.
    pub async fn note_failure(&self, job: &str, error: &str, next_within: Duration) -> Result<()> {
        sqlx::query!("INSERT INTO failures AS old VALUES ($1, $2, 1, now(), now() + make_interval(secs => $3))
             ON CONFLICT (job) DO UPDATE SET error = $2, failed_at = now(), until = excluded.until,
                 attempts = CASE WHEN old.until > now() THEN least(old.attempts + 1, $4) ELSE 1 END", job, without_nul(error), next_within.as_secs_f64(), ATTEMPTS_THAT_COUNT)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn failing_jobs(&self) -> Result<Vec<JobFailure>> {
        let failing = sqlx::query_as!(
            JobFailure,
            "SELECT job, error FROM failures WHERE attempts >= $1 AND clock_timestamp() BETWEEN failed_at AND until",
            ATTEMPTS_THAT_COUNT
        );
        Ok(failing.fetch_all(&self.pool).await?)
    }
}
