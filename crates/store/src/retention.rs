//! Deletes rows older than `retention`, in small batches so that locks are held only briefly.

use std::time::Duration;

use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{Postgres, Transaction};

use crate::{Lease, Result, Store};

const ROWS_PER_BATCH: u64 = 5000;

type Deletion = Query<'static, Postgres, PgArguments>;

impl Store {
    /// Deletes a batch of what ended longer ago than `retention`, and returns whether there may be
    /// more. Nothing that is open or waiting is touched, apart from alerts for destinations that are
    /// no longer among `destinations`.
    pub async fn prune(
        &self,
        lease: &Lease,
        retention: Duration,
        destinations: &[&str],
    ) -> Result<bool> {
        let seconds = retention.as_secs_f64();
        // Delete events first, so that deleting a finding cascades to few rows.
        for deletion in old_events(seconds) {
            if run(self.fenced(lease).await?, deletion).await? {
                return Ok(true);
            }
        }
        let mut transaction = self.fenced(lease).await?;
        // An evaluation takes this lock first too, so the two cannot deadlock over the tallies.
        crate::lock_events(&mut transaction).await?;
        if run(transaction, old_findings(seconds)).await? {
            return Ok(true);
        }
        for deletion in other_old_rows(seconds, destinations) {
            if run(self.fenced(lease).await?, deletion).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Returns whether it deleted a full batch.
async fn run(mut transaction: Transaction<'static, Postgres>, deletion: Deletion) -> Result<bool> {
    let deleted = deletion.execute(&mut *transaction).await?.rows_affected();
    transaction.commit().await?;
    Ok(deleted == ROWS_PER_BATCH)
}

fn old_events(seconds: f64) -> [Deletion; 2] {
    [
        sqlx::query!(
            "DELETE FROM events WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM events WHERE event <> 'opened' AND at < now() - make_interval(secs => $2)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
        // A finding's latest `opened` event is kept for as long as the finding exists.
        sqlx::query!(
            "DELETE FROM events WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM events WHERE event = 'opened' AND at < now() - make_interval(secs => $2) AND EXISTS (
                       SELECT FROM events AS later
                       WHERE later.finding_id = events.finding_id AND later.event = 'opened' AND later.id > events.id)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
    ]
}

fn old_findings(seconds: f64) -> Deletion {
    sqlx::query!(
        "DELETE FROM findings WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM findings WHERE status = 'resolved' AND resolved_at < now() - make_interval(secs => $2)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
        ROWS_PER_BATCH as i64,
        seconds
    )
}

fn other_old_rows(seconds: f64, destinations: &[&str]) -> [Deletion; 8] {
    [
// A thread is kept while one of its findings is open.
sqlx::query!(
            "DELETE FROM threads WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM threads WHERE updated_at < now() - make_interval(secs => $2)
                     AND NOT EXISTS (SELECT FROM findings WHERE findings.id = ANY(keys) AND status = 'open')
                 LIMIT $1 FOR UPDATE SKIP LOCKED
             ))", ROWS_PER_BATCH as i64, seconds),
        // Keep repairs for at least a day, and while their finding is open: the hourly limit and
        // the check for repeated changes need them.
        sqlx::query!(
            "DELETE FROM repairs WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM repairs WHERE at < now() - greatest(make_interval(secs => $2), interval '1 day')
                   AND NOT EXISTS (SELECT FROM findings WHERE findings.id = finding_id AND status = 'open')
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
        sqlx::query!(
            "DELETE FROM hourly_counts WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM hourly_counts WHERE hour + interval '1h' < now() - make_interval(secs => $2)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
        sqlx::query!(
            "DELETE FROM silences WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM silences WHERE expires_at < now() - make_interval(secs => $2)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
        sqlx::query!(
            "DELETE FROM actions WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM actions WHERE at < now() - make_interval(secs => $2)
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds
        ),
        sqlx::query!(
            "DELETE FROM outbox WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM outbox WHERE created_at < now() - make_interval(secs => $2) AND (parked IS NOT NULL OR destination <> ALL($3))
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64,
            seconds,
            destinations as &[&str]
        ),
        sqlx::query!(
            "DELETE FROM leases WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM leases WHERE greatest(acquired_at, expires_at) < now() - interval '1h'
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64
        ),
        sqlx::query!(
            "DELETE FROM failures WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM failures WHERE until < now() - interval '1h'
                 LIMIT $1 FOR UPDATE SKIP LOCKED))",
            ROWS_PER_BATCH as i64
        ),
    ]
}
