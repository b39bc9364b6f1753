//! Which sources are read, how each read went, and the snapshots.

use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Serialize;
use sqlx::Row;
use sqlx::postgres::PgRow;
use zonedrift_model::{Snapshot, SourceId, SourceKind, Target, digest};

use crate::{Lease, Result, Store};

/// A snapshot is out of date once this many reads, and this long besides, have failed to replace it.
const PERIODS_UNTIL_STALE: f64 = 3.0;
const STALENESS_GRACE: Duration = Duration::from_secs(15);

/// A source whose turn has come.
pub struct Due {
    pub target: Target,
    /// Database time, just before the read.
    began: Timestamp,
    stored_target: String,
}

pub struct Outcome {
    /// `None` keeps the last snapshot, as one that no longer speaks for today.
    pub snapshot: Option<Snapshot>,
    pub error: Option<String>,
    pub locked: bool,
}

/// What the evaluator needs to know of a source, short of its snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceStatus {
    pub id: SourceId,
    pub current_since: Option<Timestamp>,
    pub locked: bool,
    pub content_hash: Option<String>,
}

/// This is public JSON.
#[derive(Debug, Serialize)]
pub struct SourceHealth {
    pub id: String,
    pub kind: SourceKind,
    pub healthy: bool,
    pub last_success: Option<Timestamp>,
    pub error: Option<String>,
    pub locked: bool,
    pub period_seconds: Option<f64>,
}

impl Store {
    /// Makes the sources exactly these, each with its collector. One whose target changes is due at once.
    pub async fn set_sources(&self, lease: &Lease, targets: &[(&str, &Target)]) -> Result<()> {
        let ids: Vec<&str> =
            targets.iter().map(|(_, target)| target.source.name.as_str()).collect();
        let kinds: Vec<&str> =
            targets.iter().map(|(_, target)| target.source.kind.into()).collect();
        let collectors: Vec<&str> = targets.iter().map(|(collector, _)| *collector).collect();
        let documents = targets.iter().map(|(_, target)| serde_json::to_string(target));
        let documents = documents.collect::<serde_json::Result<Vec<_>>>()?;

        let mut transaction = self.fenced(lease).await?;
        sqlx::query("DELETE FROM sources WHERE id <> ALL($1)")
            .bind(&ids)
            .execute(&mut *transaction)
            .await?;
        sqlx::query(
            "INSERT INTO sources (id, kind, collector, target)
             SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])
             ON CONFLICT (id) DO UPDATE
             SET kind = excluded.kind, collector = excluded.collector, target = excluded.target, attempted_at = NULL
             WHERE (sources.collector, sources.target) <> (excluded.collector, excluded.target)",
        )
        .bind(&ids)
        .bind(kinds)
        .bind(collectors)
        .bind(documents)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Up to `limit` of a collector's sources, the longest unread first. A new holder of the lease
    /// tries the failed ones at once, since a restart is how people apply a fix.
    pub async fn due(
        &self,
        lease: &Lease,
        collector: &str,
        interval: Duration,
        being_read: &[String],
        limit: usize,
    ) -> Result<Vec<Due>> {
        let rows = sqlx::query(
            "SELECT target, now() AS began FROM sources
             WHERE collector = $1 AND id <> ALL($2) AND (attempted_at IS NULL
                 OR attempted_at + make_interval(secs => $3) <= now()
                 OR (error IS NOT NULL AND attempted_at < $4))
             ORDER BY attempted_at NULLS FIRST, id LIMIT $5",
        )
        .bind(collector)
        .bind(being_read)
        .bind(interval.as_secs_f64())
        .bind(lease.acquired_at.to_sqlx())
        .bind(limit as i64)
        .fetch_all(&self.pool)
        .await?;
        let due = |row: &PgRow| {
            let stored_target: String = row.try_get("target")?;
            Ok(Due {
                target: serde_json::from_str(&stored_target)?,
                began: row.try_get::<jiff_sqlx::Timestamp, _>("began")?.to_jiff(),
                stored_target,
            })
        };
        rows.iter().map(due).collect()
    }

    /// Returns the error that the source had before.
    pub async fn record(
        &self,
        lease: &Lease,
        due: &Due,
        outcome: &Outcome,
        interval: Duration,
    ) -> Result<Option<String>> {
        let content = outcome.snapshot.as_ref().map(serde_json::to_vec).transpose()?;
        let hash = content.as_ref().map(|content| digest(&[content]));

        let mut transaction = self.fenced(lease).await?;
        // The period counts from the read before, or from when this replica took over: time that
        // nobody was polling is not what a poll takes.
        let before: Option<(Option<String>, Option<String>)> = sqlx::query_as(
            "WITH before AS (
                 SELECT id, error, content_hash,
                        greatest($4 - greatest(attempted_at, $5), now() - $4, make_interval(secs => $6)) AS period
                 FROM sources WHERE id = $1 FOR UPDATE)
             UPDATE sources SET
                 attempted_at = CASE WHEN target = $2 THEN $4 END,
                 error = $3,
                 last_success = CASE WHEN $3 IS NULL THEN now() ELSE last_success END,
                 current_since = CASE WHEN $7 IS NOT NULL THEN $4 END,
                 current_until = CASE WHEN $7 IS NOT NULL THEN now() + $9 * before.period + make_interval(secs => $10) END,
                 content_hash = coalesce($7, before.content_hash),
                 period = before.period,
                 locked = $8
             FROM before WHERE sources.id = before.id
             RETURNING before.error, before.content_hash",
        )
        .bind(&due.target.source.name)
        .bind(&due.stored_target)
        .bind(outcome.error.as_ref().map(|error| error.replace('\0', "")))
        .bind(due.began.to_sqlx())
        .bind(lease.acquired_at.to_sqlx())
        .bind(interval.as_secs_f64())
        .bind(&hash)
        .bind(outcome.locked)
        .bind(PERIODS_UNTIL_STALE)
        .bind(STALENESS_GRACE.as_secs_f64())
        .fetch_optional(&mut *transaction)
        .await?;
        // The source may have left the scope while it was being read.
        let Some((error_before, hash_before)) = before else { return Ok(None) };
        if hash.is_some() && hash != hash_before {
            sqlx::query(
                "INSERT INTO snapshots VALUES ($1, $2)
                 ON CONFLICT (source_id) DO UPDATE SET content = excluded.content",
            )
            .bind(&due.target.source.name)
            .bind(content)
            .execute(&mut *transaction)
            .await?;
        }
        transaction.commit().await?;
        Ok(error_before)
    }

    pub async fn source_statuses(&self) -> Result<Vec<SourceStatus>> {
        let rows = sqlx::query(
            "SELECT id, kind, locked, content_hash,
                    CASE WHEN current_until > now() THEN current_since END AS current_since
             FROM sources ORDER BY id",
        )
        .fetch_all(&self.pool)
        .await?;
        let status = |row: &PgRow| {
            Ok(SourceStatus {
                id: SourceId {
                    name: row.try_get("id")?,
                    kind: row.try_get::<&str, _>("kind")?.parse()?,
                },
                current_since: time(row, "current_since")?,
                locked: row.try_get("locked")?,
                content_hash: row.try_get("content_hash")?,
            })
        };
        rows.iter().map(status).collect()
    }

    /// The snapshot with its hash, which may be newer than a status fetched before. One that this
    /// version cannot decode counts as absent, and the next read replaces it.
    pub async fn snapshot(&self, source: &SourceId) -> Result<Option<(String, Snapshot)>> {
        let content: Option<Vec<u8>> =
            sqlx::query_scalar("SELECT content FROM snapshots WHERE source_id = $1")
                .bind(&source.name)
                .fetch_optional(&self.pool)
                .await?;
        Ok(content.and_then(|content| {
            Some((digest(&[&content]), serde_json::from_slice(&content).ok()?))
        }))
    }

    pub async fn source_health(&self) -> Result<Vec<SourceHealth>> {
        let rows = sqlx::query(
            "SELECT id, kind, last_success, locked, extract(epoch FROM period)::float8 AS period_seconds,
                    coalesce(error, CASE WHEN current_until IS NULL THEN 'not read yet'
                                         WHEN current_until <= now() THEN 'the next read is overdue' END) AS error
             FROM sources ORDER BY kind <> 'state', id",
        )
        .fetch_all(&self.pool)
        .await?;
        let health = |row: &PgRow| {
            let error: Option<String> = row.try_get("error")?;
            Ok(SourceHealth {
                id: row.try_get("id")?,
                kind: row.try_get::<&str, _>("kind")?.parse()?,
                healthy: error.is_none(),
                last_success: time(row, "last_success")?,
                error,
                locked: row.try_get("locked")?,
                period_seconds: row.try_get("period_seconds")?,
            })
        };
        rows.iter().map(health).collect()
    }
}

pub(crate) fn time(row: &PgRow, column: &str) -> Result<Option<Timestamp>> {
    Ok(row.try_get::<Option<jiff_sqlx::Timestamp>, _>(column)?.map(jiff_sqlx::Timestamp::to_jiff))
}
