//! Deleting what is older than `retention`, in batches that hold nothing up for long.

use std::time::Duration;

use sqlx::AssertSqlSafe;

use crate::{Lease, Result, Store};

const ROWS_PER_BATCH: u64 = 5000;

/// Each table with the rows to delete. `$1` is the retention, and `$2` the destinations. Events come
/// first, so that deleting a finding takes few others with it.
const EXPIRED: &[(&str, &str)] = &[
    ("events", "event <> 'opened' AND at < now() - $1"),
    // However old it is, the event that last opened a finding stays for as long as the finding does.
    (
        "events",
        "event = 'opened' AND at < now() - $1 AND EXISTS (
             SELECT FROM events AS later
             WHERE later.finding_id = events.finding_id AND later.event = 'opened' AND later.id > events.id)",
    ),
    ("findings", "status = 'resolved' AND resolved_at < now() - $1"),
    // The cap and the memory of a record's last repair must outlast a short retention.
    (
        "repairs",
        "at < now() - greatest($1, interval '1 day')
         AND NOT EXISTS (SELECT FROM findings WHERE findings.id = finding_id AND status = 'open')",
    ),
    ("hourly_counts", "hour + interval '1h' < now() - $1"),
    ("silences", "expires_at < now() - $1"),
    ("actions", "at < now() - $1"),
    ("outbox", "created_at < now() - $1 AND (parked IS NOT NULL OR destination <> ALL($2))"),
    ("leases", "greatest(acquired_at, expires_at) < now() - interval '1h'"),
    ("failures", "until < now() - interval '1h'"),
];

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
        // An interval holds whole microseconds.
        let retention = Duration::from_secs(retention.as_secs());
        for (table, condition) in EXPIRED {
            let mut transaction = self.fenced(lease).await?;
            if *table == "findings" {
                // An evaluation takes this first too, so the two cannot deadlock over the tallies.
                crate::lock_events(&mut transaction).await?;
            }
            let statement = format!(
                "DELETE FROM {table} WHERE ctid = ANY(ARRAY(
                     SELECT ctid FROM {table} WHERE {condition} LIMIT {ROWS_PER_BATCH} FOR UPDATE SKIP LOCKED))"
            );
            let query = sqlx::query(AssertSqlSafe(statement))
                .bind(retention)
                .bind(destinations);
            let deleted = query.execute(&mut *transaction).await?.rows_affected();
            transaction.commit().await?;
            if deleted == ROWS_PER_BATCH {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
