//! Counts repeated job failures. Jobs move between replicas, so the count is kept in the database.

use std::time::Duration;

use crate::{Result, Store, without_nul};

/// A single database restart can cause fewer failures than this.
const FAILURE_THRESHOLD: i32 = 3;

/// A job that has failed several times in a row, with its latest error.
pub struct JobFailure {
    pub job: String,
    pub error: String,
}

impl Store {
    /// Records a failure. It expires after `next_within`, by which time a job that is still broken
    /// will have failed again.
    pub async fn record_failure(
        &self,
        job: &str,
        error: &str,
        next_within: Duration,
    ) -> Result<()> {
        sqlx::query!(
            "INSERT INTO failures AS old VALUES ($1, $2, 1, now(), now() + make_interval(secs => $3))
             ON CONFLICT (job) DO UPDATE SET error = $2, failed_at = now(), until = excluded.until,
                 attempts = CASE WHEN old.until > now() THEN least(old.attempts + 1, $4) ELSE 1 END",
            job,
            without_nul(error),
            next_within.as_secs_f64(),
            FAILURE_THRESHOLD
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn failing_jobs(&self) -> Result<Vec<JobFailure>> {
        let failing = sqlx::query_as!(
            JobFailure,
            "SELECT job, error FROM failures WHERE attempts >= $1 AND clock_timestamp() BETWEEN failed_at AND until",
            FAILURE_THRESHOLD
        );
        Ok(failing.fetch_all(&self.pool).await?)
    }
}
