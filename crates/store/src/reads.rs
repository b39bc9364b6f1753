//! The collectors' side: whose turn it is, and how each read went.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{Postgres, Row, Transaction};
use zonedrift_model::{
    Memo, Outcome, ReadResult, Snapshot, SourceId, SourceKind, State, StateAnomaly, Target, digest,
};

use crate::{Lease, Result, Store, if_understood, without_nul};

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
    pub configured_at: Instant,
    /// Since when this replica has been polling.
    pub polling_since: Instant,
    pub lease_term: Duration,
}

/// A source whose turn has come.
pub struct Turn {
    pub target: Target,
    pub memo: Memo,
    /// Database time, just before the read.
    began: Timestamp,
    /// The same moment, by a clock that cannot be set.
    started: Instant,
    added_at: Timestamp,
    reads_asked: i64,
}

/// How the read before went.
#[derive(Default)]
pub struct Previous {
    pub error: Option<String>,
    pub lock_error: Option<String>,
}

/// Somebody has asked for a read, or a finding waits for one.
macro_rules! is_urgent {
    () => {
        "(reads_asked > reads_served OR (confirm_at <= now() AND attempted_at < confirm_at) IS TRUE)"
    };
}

/// Takes the interval as `$1`, and the time since [`Schedule::configured_at`] as `$2`. When the
/// interval has been raised, the last period bounds the wait, or the snapshot would go stale.
macro_rules! is_due {
    () => {
        concat!(
            "(",
            is_urgent!(),
            " OR (error IS NOT NULL AND attempted_at < now() - make_interval(secs => $2))
              OR attempted_at + least(make_interval(secs => $1 * (1 + jitter)), 2 * period) <= now()
              OR finished_at > clock_timestamp())"
        )
    };
}

impl Store {
    /// The names of the leases on up to `limit` sources that are due, taken from each lane in turn.
    /// Urgent reads skip the queue, but share a busy lane equally with the round, or zones that never
    /// stop changing would keep the others from being read.
    pub async fn due(&self, schedule: Schedule, limit: usize) -> Result<Vec<String>> {
        let names = sqlx::query_scalar(concat!(
            "WITH held AS (
                 SELECT name, acquired_at FROM leases
                 WHERE expires_at BETWEEN now() AND clock_timestamp() + make_interval(secs => 2 * $7)),
             work AS (
                 SELECT id, lane, attempted_at, acquired_at, ",
            is_urgent!(),
            " AS urgent, ",
            is_due!(),
            " AS due FROM sources LEFT JOIN held ON name = 'read:' || id),
             busy AS (
                 SELECT lane, count(*) AS reads, count(*) FILTER (WHERE urgent) AS urgent_reads,
                        count(*) FILTER (WHERE acquired_at BETWEEN now() - make_interval(secs => $3) AND clock_timestamp()) AS quick
                 FROM work WHERE acquired_at IS NOT NULL GROUP BY lane),
             turns AS (
                 SELECT id, lane, attempted_at, urgent, reads, quick,
                        row_number() OVER (PARTITION BY lane, urgent ORDER BY attempted_at NULLS FIRST, id)
                        + coalesce(CASE WHEN urgent THEN urgent_reads ELSE reads - urgent_reads END, 0) AS turn
                 FROM work LEFT JOIN busy USING (lane) WHERE due AND acquired_at IS NULL),
             queue AS (SELECT *, row_number() OVER (PARTITION BY lane ORDER BY turn, NOT urgent) AS place FROM turns)
             SELECT 'read:' || id FROM queue
             WHERE place + coalesce(quick, 0) <= $4 AND place + coalesce(reads, 0) <= $5
             ORDER BY place + coalesce(reads, 0), attempted_at NULLS FIRST LIMIT $6",
        ))
        .bind(schedule.interval.as_secs_f64())
        .bind(schedule.configured_at.elapsed().as_secs_f64())
        .bind(schedule.slow_after.as_secs_f64())
        .bind(QUICK_READS_PER_LANE)
        .bind(READS_PER_LANE)
        .bind(limit as i64)
        .bind(schedule.lease_term.as_secs_f64());
        Ok(names.fetch_all(&self.pool).await?)
    }

    /// `None` if another replica has read or taken the source in the meantime, if it has left the
    /// scope, or if only a newer version can read it.
    pub async fn begin_read(&self, lease: &Lease, schedule: Schedule) -> Result<Option<Turn>> {
        let row: Option<(String, String, jiff_sqlx::Timestamp, jiff_sqlx::Timestamp, i64)> = sqlx::query_as(concat!(
            "UPDATE sources SET unfinished_since = least(unfinished_since, now())
             WHERE id = substr($3, length('read:') + 1) AND EXISTS (SELECT FROM leases WHERE name = $3 AND token = $4) AND ",
            is_due!(),
            // An undecodable snapshot must be replaced. With the memo, the backend could answer
            // that nothing has changed.
            " RETURNING target, CASE WHEN content_hash = undecodable_hash THEN '{}' ELSE memo END,
                        now(), added_at, reads_asked",
        ))
        .bind(schedule.interval.as_secs_f64())
        .bind(schedule.configured_at.elapsed().as_secs_f64())
        .bind(lease.name())
        .bind(lease.token)
        .fetch_optional(&self.pool)
        .await?;
        let Some((target, memo, began, added_at, reads_asked)) = row else {
            return Ok(None);
        };
        // Only a read replaces a memo, so one from another version must not stand in its way.
        let memo = serde_json::from_str(&memo).unwrap_or_default();
        let Some(target) = if_understood(serde_json::from_str(&target).map_err(Into::into))? else {
            return Ok(None);
        };
        let (began, added_at) = (began.to_jiff(), added_at.to_jiff());
        Ok(Some(Turn {
            target,
            memo,
            began,
            started: Instant::now(),
            added_at,
            reads_asked,
        }))
    }

    /// Has each of these sources read once more, at its time and ahead of the round.
    pub async fn schedule_reads(&self, reads: &BTreeMap<SourceId, Timestamp>) -> Result<()> {
        sqlx::query(
            "UPDATE sources SET confirm_at = wanted.at FROM (
                 SELECT id, at FROM sources JOIN unnest($1::text[], $2::timestamptz[]) AS _ (id, at) USING (id)
                 WHERE confirm_at IS DISTINCT FROM at ORDER BY id FOR UPDATE OF sources) AS wanted
             WHERE sources.id = wanted.id",
        )
        .bind(Vec::from_iter(reads.keys().map(|source| source.name.as_str())))
        .bind(Vec::from_iter(reads.values().map(|at| at.to_sqlx())))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn finish_read(
        &self,
        lease: &Lease,
        turn: &Turn,
        outcome: &Outcome,
        schedule: Schedule,
    ) -> Result<Previous> {
        let source = &turn.target.source;
        let snapshot = match &outcome.result {
            ReadResult::Taken(snapshot) => Some((snapshot, serde_json::to_vec(snapshot)?)),
            ReadResult::Unchanged | ReadResult::Failed(_) => None,
        };
        let mut transaction = self.fenced(lease).await?;
        let took = turn.started.elapsed();
        // A source that has left the scope during the read, or has left and come back, is not this one.
        let before = sqlx::query(
            "SELECT error, lock_error, content_hash, lineage, clock_timestamp() AS now FROM sources
             WHERE id = $1 AND added_at = $2 FOR UPDATE",
        )
        .bind(&source.name)
        .bind(turn.added_at.to_sqlx())
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(before) = before else {
            return Ok(Previous::default());
        };
        // The second is the earlier one only if the clock was set back during the read.
        let began = turn
            .began
            .min(before.try_get::<jiff_sqlx::Timestamp, _>("now")?.to_jiff() - took);
        if let Some((snapshot, content)) = snapshot
            && let hash = digest(&[&content])
            && before.try_get::<Option<&str>, _>("content_hash")? != Some(&hash)
        {
            let at_stake = before
                .try_get::<Option<&str>, _>("lineage")?
                .filter(|_| source.kind == SourceKind::State);
            let doubt = at_stake.and_then(|lineage| StateAnomaly::about(lineage, snapshot.state()));
            replace(
                &mut transaction,
                &source.name,
                snapshot,
                (&content, &hash),
                doubt,
            )
            .await?;
        }
        sqlx::query(RECORD)
            .bind(&source.name)
            .bind(began.to_sqlx())
            .bind(turn.reads_asked)
            .bind(outcome.result.error().as_deref().map(without_nul))
            .bind(!matches!(outcome.result, ReadResult::Failed(_)))
            .bind(serde_json::to_string(&outcome.memo)?)
            .bind(outcome.lock.as_ref().map(|lock| without_nul(&lock.id)))
            .bind(outcome.lock.as_ref().map(|lock| without_nul(&lock.who)))
            .bind(schedule.interval.as_secs_f64())
            .bind(schedule.polling_since.elapsed().as_secs_f64())
            .bind(PERIODS_UNTIL_STALE)
            .bind(STALENESS_GRACE.as_secs_f64())
            .bind(took.as_secs_f64())
            .bind(outcome.lock_error.as_deref().map(without_nul))
            .execute(&mut *transaction)
            .await?;
        let clear = sqlx::query("DELETE FROM failures WHERE job = $1").bind(lease.name());
        clear.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Previous {
            error: before.try_get("error")?,
            lock_error: before.try_get("lock_error")?,
        })
    }
}

/// The measured polling period excludes the daemon's downtime: the gap since the previous read is
/// limited by this replica's uptime or by the previous period. `least` keeps the earlier of two
/// times, unless the clock has been set back since.
const RECORD: &str = "
    WITH pace AS (
        SELECT greatest(make_interval(secs => $9), make_interval(secs => $13),
                        least($2 - coalesce(attempted_at, added_at), greatest(period, make_interval(secs => $10)))) AS achieved
        FROM sources WHERE id = $1)
    UPDATE sources SET
        attempted_at = $2, finished_at = now(), reads_served = $3, jitter = random() / 10, period = achieved,
        unfinished_since = NULL,
        new_since = CASE WHEN new_since IS NOT NULL AND attempted_at IS NULL THEN now()
                         WHEN new_since IS NOT NULL THEN least(new_since, now()) END,
        error = $4, lock_error = $14,
        failing_since = CASE WHEN $4 IS NOT NULL OR doubt IS NOT NULL THEN least(failing_since, $2) END,
        last_success = CASE WHEN $4 IS NULL THEN now() ELSE last_success END,
        current_since = CASE WHEN $5 THEN $2 END,
        current_until = CASE WHEN $5 THEN now() + $11 * achieved + make_interval(secs => $12) END,
        memo = $6,
        lock_id = CASE WHEN $5 OR $7 IS NOT NULL THEN $7 ELSE lock_id END,
        lock_holder = CASE WHEN $5 OR $7 IS NOT NULL THEN $8 ELSE lock_holder END,
        locked_since = CASE WHEN lock_id = $7 THEN least(locked_since, $2)
                            WHEN NOT $5 AND $7 IS NULL THEN locked_since
                            WHEN $7 IS NOT NULL THEN $2 END
    FROM pace WHERE id = $1";

async fn replace(
    transaction: &mut Transaction<'_, Postgres>,
    source: &str,
    snapshot: &Snapshot,
    (content, hash): (&[u8], &str),
    doubt: Option<StateAnomaly>,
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
