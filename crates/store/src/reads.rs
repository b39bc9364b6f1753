//! The collectors' side: whose turn it is, and how each read went.

use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{Postgres, Row, Transaction};
use zonedrift_model::{
    Doubt, Memo, Outcome, ReadResult, Snapshot, SourceKind, State, Target, digest,
};

use crate::{Lease, Result, Store, without_nul};

/// A snapshot is out of date once this many reads, and this long besides, have failed to replace it.
const PERIODS_UNTIL_STALE: f64 = 3.0;
const STALENESS_GRACE: Duration = Duration::from_secs(15);
/// How many of a lane's sources are read at a time, by all replicas together. Slow reads count
/// only toward the second figure, so that a few huge or hung sources do not block their lane.
const QUICK_READS_PER_LANE: i64 = 4;
const READS_PER_LANE: i64 = 16;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub interval: Duration,
    /// When a read starts to count as slow.
    pub slow_after: Duration,
    /// When this replica started with this config. Sources that failed before then are tried at
    /// once, since a restart is how people apply a fix.
    pub since: Timestamp,
}

/// A source whose turn has come.
pub struct Turn {
    pub target: Target,
    pub memo: Memo,
    /// Database time, just before the read.
    began: Timestamp,
    reads_asked: i64,
}

/// Takes the interval as `$1` and [`Schedule::since`] as `$2`.
macro_rules! is_due {
    () => {
        "(reads_asked > reads_served OR (error IS NOT NULL AND attempted_at < $2)
          OR attempted_at + make_interval(secs => $1 * (1 + jitter)) <= now())"
    };
}

impl Store {
    /// The names of the leases on up to `limit` sources that are due, taken from each lane in turn.
    pub async fn due(&self, schedule: Schedule, limit: usize) -> Result<Vec<String>> {
        let names = sqlx::query_scalar(concat!(
            "WITH held AS (SELECT name, acquired_at FROM leases WHERE expires_at > now()),
             busy AS (
                 SELECT lane, count(*) AS reads,
                        count(*) FILTER (WHERE acquired_at > now() - make_interval(secs => $3)) AS quick
                 FROM sources JOIN held ON name = 'read:' || id GROUP BY lane),
             queue AS (
                 SELECT id, lane, attempted_at, row_number() OVER (
                     PARTITION BY lane ORDER BY reads_asked = reads_served, attempted_at NULLS FIRST, id) AS place
                 FROM sources WHERE NOT EXISTS (SELECT FROM held WHERE name = 'read:' || id) AND ",
            is_due!(),
            ") SELECT 'read:' || id FROM queue LEFT JOIN busy USING (lane)
             WHERE place + coalesce(quick, 0) <= $4 AND place + coalesce(reads, 0) <= $5
             ORDER BY place + coalesce(reads, 0), attempted_at NULLS FIRST LIMIT $6",
        ))
        .bind(schedule.interval.as_secs_f64())
        .bind(schedule.since.to_sqlx())
        .bind(schedule.slow_after.as_secs_f64())
        .bind(QUICK_READS_PER_LANE)
        .bind(READS_PER_LANE)
        .bind(limit as i64);
        Ok(names.fetch_all(&self.pool).await?)
    }

    /// `None` if another replica has read or taken the source in the meantime, or it has left the scope.
    pub async fn begin_read(&self, lease: &Lease, schedule: Schedule) -> Result<Option<Turn>> {
        let row: Option<(String, String, jiff_sqlx::Timestamp, i64)> = sqlx::query_as(concat!(
            "UPDATE sources SET unfinished_since = coalesce(unfinished_since, now())
             WHERE id = substr($3, length('read:') + 1) AND EXISTS (SELECT FROM leases WHERE name = $3 AND token = $4) AND ",
            is_due!(),
            " RETURNING target, memo, now(), reads_asked",
        ))
        .bind(schedule.interval.as_secs_f64())
        .bind(schedule.since.to_sqlx())
        .bind(lease.name())
        .bind(lease.token)
        .fetch_optional(&self.pool)
        .await?;
        let Some((target, memo, began, reads_asked)) = row else { return Ok(None) };
        // Only a read replaces a memo, so one from another version must not stand in its way.
        let memo = serde_json::from_str(&memo).unwrap_or_default();
        let target = serde_json::from_str(&target)?;
        Ok(Some(Turn { target, memo, began: began.to_jiff(), reads_asked }))
    }

    /// Returns the error that the source had before.
    pub async fn finish_read(
        &self,
        lease: &Lease,
        turn: &Turn,
        outcome: &Outcome,
        schedule: Schedule,
    ) -> Result<Option<String>> {
        let source = &turn.target.source;
        let snapshot = match &outcome.result {
            ReadResult::Taken(snapshot) => Some((snapshot, serde_json::to_vec(snapshot)?)),
            ReadResult::Unchanged | ReadResult::Failed(_) => None,
        };
        let mut transaction = self.fenced(lease).await?;
        // A source that has left the scope during the read, or has left and come back, is not this one.
        let before = sqlx::query(
            "SELECT error, content_hash, lineage FROM sources WHERE id = $1 AND added_at <= $2 FOR UPDATE",
        )
        .bind(&source.name)
        .bind(turn.began.to_sqlx())
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(before) = before else { return Ok(None) };
        if let Some((snapshot, content)) = snapshot
            && let hash = digest(&[&content])
            && before.try_get::<Option<&str>, _>("content_hash")? != Some(&hash)
        {
            let at_stake = before
                .try_get::<Option<&str>, _>("lineage")?
                .filter(|_| source.kind == SourceKind::State);
            let doubt = at_stake.and_then(|lineage| Doubt::about(lineage, snapshot.state()));
            replace(&mut transaction, &source.name, snapshot, (&content, &hash), doubt).await?;
        }
        sqlx::query(RECORD)
            .bind(&source.name)
            .bind(turn.began.to_sqlx())
            .bind(turn.reads_asked)
            .bind(outcome.result.error().as_deref().map(without_nul))
            .bind(!matches!(outcome.result, ReadResult::Failed(_)))
            .bind(serde_json::to_string(&outcome.memo)?)
            .bind(outcome.lock.as_ref().map(|lock| without_nul(&lock.id)))
            .bind(outcome.lock.as_ref().map(|lock| without_nul(&lock.who)))
            .bind(schedule.interval.as_secs_f64())
            .bind(schedule.since.to_sqlx())
            .bind(PERIODS_UNTIL_STALE)
            .bind(STALENESS_GRACE.as_secs_f64())
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(before.try_get("error")?)
    }
}

/// Time in which nobody was polling is not what a poll takes, so the gap since the read before
/// counts only as far as this replica, or the period before, vouches for it.
const RECORD: &str = "
    WITH pace AS (
        SELECT greatest(make_interval(secs => $9), now() - $2,
                        least($2 - coalesce(attempted_at, added_at), greatest(period, now() - $10))) AS achieved
        FROM sources WHERE id = $1)
    UPDATE sources SET
        attempted_at = $2, finished_at = now(), reads_served = $3, jitter = random() / 10, period = achieved,
        unfinished_since = NULL,
        new_since = CASE WHEN new_since IS NOT NULL AND attempted_at IS NULL THEN now() ELSE new_since END,
        error = $4,
        failing_since = CASE WHEN $4 IS NOT NULL OR doubt IS NOT NULL THEN coalesce(failing_since, $2) END,
        last_success = CASE WHEN $4 IS NULL THEN now() ELSE last_success END,
        current_since = CASE WHEN $5 THEN $2 END,
        current_until = CASE WHEN $5 THEN now() + $11 * achieved + make_interval(secs => $12) END,
        memo = $6,
        lock_id = CASE WHEN $5 OR $7 IS NOT NULL THEN $7 ELSE lock_id END,
        lock_holder = CASE WHEN $5 OR $7 IS NOT NULL THEN $8 ELSE lock_holder END,
        locked_since = CASE WHEN lock_id = $7 OR (NOT $5 AND $7 IS NULL) THEN locked_since
                            WHEN $7 IS NOT NULL THEN $2 END
    FROM pace WHERE id = $1";

async fn replace(
    transaction: &mut Transaction<'_, Postgres>,
    source: &str,
    snapshot: &Snapshot,
    (content, hash): (&[u8], &str),
    doubt: Option<Doubt>,
) -> Result<()> {
    sqlx::query(
        "WITH noted AS (
             UPDATE sources SET content_hash = $3, doubt = $4, latest_lineage = $5,
                                lineage = CASE WHEN $4 IS NULL THEN $5 ELSE lineage END
             WHERE id = $1)
         INSERT INTO snapshots VALUES ($1, $2) ON CONFLICT (source_id) DO UPDATE SET
             content = excluded.content,
             former = CASE WHEN $4 IS NOT NULL THEN coalesce(snapshots.former, snapshots.content) END",
    )
    .bind(source)
    .bind(content)
    .bind(hash)
    .bind(doubt.map(|doubt| doubt.to_string()))
    .bind(snapshot.state().and_then(State::lineage_at_stake))
    .execute(&mut **transaction)
    .await?;
    Ok(())
}
