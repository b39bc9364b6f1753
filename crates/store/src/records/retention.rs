//! Deletes the history that is older than `history_retention`.

use std::time::Duration;

use crate::{Lease, Result, Store};

const CHANGES_PER_BATCH: i64 = 5000;

impl Store {
    /// Deletes a batch, and returns whether there may be more. A zone's history then starts later.
    pub async fn prune_history(&self, lease: &Lease, retention: Duration) -> Result<bool> {
        let seconds = retention.as_secs_f64();
        let mut transaction = self.fenced(lease).await?;
        // One zone at a time, locked as its writers lock it, so that they cannot deadlock.
        let zone = sqlx::query_scalar!(
            "SELECT id FROM zone_histories
             WHERE id = (SELECT zone FROM record_changes WHERE seen_at < now() - make_interval(secs => $1) ORDER BY seen_at LIMIT 1)
             FOR UPDATE",
            seconds
        ).fetch_optional(&mut *transaction).await?;
        sqlx::query!(
            "WITH pruned AS (
                 DELETE FROM record_changes WHERE id IN (
                     SELECT id FROM record_changes WHERE zone = $1 AND seen_at < now() - make_interval(secs => $2) ORDER BY id LIMIT $3
                 ) RETURNING seen_at
             )
             UPDATE zone_histories SET since = greatest(since, (SELECT max(seen_at) FROM pruned)) WHERE id = $1",
            zone, seconds, CHANGES_PER_BATCH
        ).execute(&mut *transaction).await?;
        transaction.commit().await?;
        if zone.is_some() {
            return Ok(true);
        }

        let mut transaction = self.fenced(lease).await?;
        let forgotten = sqlx::query_scalar!(
            r#"WITH forgotten AS (
                   DELETE FROM zone_histories WHERE id = (
                       SELECT id FROM zone_histories
                       WHERE last_read_at < now() - make_interval(secs => $1) AND source NOT IN (SELECT id FROM sources) LIMIT 1
                   ) RETURNING id
               ), records AS (
                   DELETE FROM live_records WHERE zone = (SELECT id FROM forgotten)
               ), changes AS (
                   DELETE FROM record_changes WHERE zone = (SELECT id FROM forgotten)
               ), announcements AS (
                   DELETE FROM announced_changes WHERE received_at < now() - interval '1 day'
               ), checks AS (
                   DELETE FROM zone_checks WHERE source NOT IN (SELECT id FROM sources)
               ), declarations AS (
                   DELETE FROM declaration_changes WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM declaration_changes WHERE seen_at < now() - interval '1 day' FOR UPDATE SKIP LOCKED
                   ))
               )
               SELECT EXISTS (SELECT FROM forgotten) AS "forgotten!""#,
            seconds
        ).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(forgotten)
    }
}
