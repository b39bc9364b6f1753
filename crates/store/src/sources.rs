//! Which sources there are, and how each stands.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;
use sqlx::postgres::PgRow;
use tracing::warn;
use utoipa::ToSchema;
use zonedrift_model::{Condition, Ongoing, Snapshot, SourceId, SourceKind, State, Target, digest};

use crate::{Lease, Result, Store, time, understood};

/// What the evaluator needs to know of a source, short of its snapshots.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceStatus {
    pub id: SourceId,
    pub condition: Condition,
    pub content_hash: Option<String>,
    pub doubted: bool,
}

pub struct Stored {
    pub content_hash: String,
    pub snapshot: Snapshot,
    pub former: Option<Snapshot>,
}

/// This is public JSON.
#[derive(Debug, Serialize, ToSchema)]
pub struct SourceHealth {
    pub id: String,
    pub kind: SourceKind,
    pub healthy: bool,
    pub last_success: Option<Timestamp>,
    /// Since the last success.
    pub age_seconds: Option<f64>,
    pub error: Option<String>,
    /// It has been unread for longer than `blind_after`.
    pub blind: bool,
    /// The state has vanished, emptied or changed lineage, and waits to be restored or retired.
    pub doubted: bool,
    pub locked: bool,
    pub locked_since: Option<Timestamp>,
    /// The lock has been held for longer than `lock_limit`.
    pub lock_stuck: bool,
    /// Why its lock cannot be read. An apply under way then holds no finding back.
    pub lock_error: Option<String>,
    /// The time between its last two reads.
    pub period_seconds: Option<f64>,
}

impl Store {
    /// Makes the sources exactly these, each in its lane. One whose target changes is due at once.
    pub async fn set_sources(&self, lease: &Lease, targets: &[(String, Target)]) -> Result<()> {
        let ids: Vec<&str> = targets
            .iter()
            .map(|(_, target)| target.source.name.as_str())
            .collect();
        let kinds: Vec<&str> = targets
            .iter()
            .map(|(_, target)| target.source.kind.into())
            .collect();
        let lanes: Vec<&str> = targets.iter().map(|(lane, _)| lane.as_str()).collect();
        let documents = targets
            .iter()
            .map(|(_, target)| serde_json::to_string(target));
        let documents = documents.collect::<serde_json::Result<Vec<_>>>()?;

        let mut transaction = self.fenced(lease).await?;
        // Rows that stay as they are must not be locked, or reads would wait to be recorded.
        sqlx::query(
            "WITH wanted AS (
                 SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) AS _ (id, kind, lane, target)),
             dropped AS (DELETE FROM sources WHERE NOT EXISTS (SELECT FROM wanted WHERE wanted.id = sources.id))
             INSERT INTO sources (id, kind, lane, target)
             SELECT * FROM wanted EXCEPT SELECT id, kind, lane, target FROM sources
             ON CONFLICT (id) DO UPDATE SET
                 kind = excluded.kind, lane = excluded.lane, target = excluded.target,
                 reads_asked = sources.reads_asked + 1",
        )
        .bind(ids)
        .bind(kinds)
        .bind(lanes)
        .bind(documents)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Ends the doubt about a state, unless it has changed again since it was judged.
    pub async fn accept_state(&self, lease: &Lease, state: &str, content_hash: &str) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query(
            "WITH accepted AS (
                 UPDATE sources SET doubt = NULL, lineage = latest_lineage,
                     failing_since = CASE WHEN error IS NOT NULL THEN failing_since END
                 WHERE id = $1 AND content_hash = $2 RETURNING id)
             UPDATE snapshots SET former = NULL WHERE source_id IN (SELECT id FROM accepted)",
        )
        .bind(state)
        .bind(content_hash)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn source_statuses(&self) -> Result<Vec<SourceStatus>> {
        let rows = sqlx::query(
            "SELECT source_conditions.*, failing_since IS NOT NULL AS failing
             FROM source_conditions JOIN sources USING (id) ORDER BY id",
        )
        .fetch_all(&self.pool)
        .await?;
        let status = |row: &PgRow| {
            let ongoing = |since: &str, detail: &str| -> Result<_> {
                let detail = row.try_get::<Option<_>, _>(detail)?.unwrap_or_default();
                Ok(time(row, since)?.map(|since| Ongoing { since, detail }))
            };
            Ok(SourceStatus {
                id: SourceId {
                    name: row.try_get("id")?,
                    kind: row.try_get::<&str, _>("kind")?.parse()?,
                },
                condition: Condition {
                    attempted: time(row, "attempted_at")?.is_some(),
                    current_since: time(row, "current_since")?,
                    lock: ongoing("locked_since", "lock_holder")?,
                    outage: ongoing("outage_since", "problem")?,
                    failing: row.try_get("failing")?,
                    new_since: time(row, "new_since")?,
                },
                content_hash: row.try_get("content_hash")?,
                doubted: row.try_get::<Option<&str>, _>("doubt")?.is_some(),
            })
        };
        understood(rows.iter().map(status))
    }

    /// It may be newer than a status fetched before. One that this version cannot use counts as
    /// absent, and its source is unhealthy until a read has replaced it.
    pub async fn snapshot(&self, source: &str) -> Result<Option<Stored>> {
        type Columns = (Vec<u8>, Option<Vec<u8>>, Option<String>);
        let row: Option<Columns> = sqlx::query_as(
            "SELECT content, former, content_hash FROM snapshots JOIN sources ON id = source_id WHERE id = $1",
        )
        .bind(source)
        .fetch_optional(&self.pool)
        .await?;
        let Some((content, former, noted_hash)) = row else {
            return Ok(None);
        };
        let content_hash = digest(&[&content]);
        let former = former
            .as_deref()
            .map_or(Some(None), |former| decode(former).map(Some));
        if let Some((snapshot, former)) = decode(&content).zip(former) {
            return Ok(Some(Stored {
                content_hash,
                snapshot,
                former,
            }));
        }
        warn!(
            source,
            "a stored snapshot cannot be decoded, so its source is read again"
        );
        sqlx::query(
            "UPDATE sources SET content_hash = $2, undecodable_hash = $2, undecodable_since = now(),
                                reads_asked = reads_asked + (undecodable_hash IS DISTINCT FROM $2)::integer
             WHERE id = $1 AND content_hash = $3",
        )
        .bind(source)
        .bind(content_hash)
        .bind(noted_hash)
        .execute(&self.pool)
        .await?;
        Ok(None)
    }

    /// The unhealthy ones first.
    pub async fn source_health(&self) -> Result<Vec<SourceHealth>> {
        let rows = sqlx::query(
            "SELECT id, kind, last_success, problem, locked_since, doubt IS NOT NULL AS doubted,
                    extract(epoch FROM now() - last_success)::float8 AS age_seconds,
                    extract(epoch FROM period)::float8 AS period_seconds,
                    id IN (SELECT source FROM troubles WHERE troubles.kind = 'blind') AS blind,
                    id IN (SELECT source FROM troubles WHERE troubles.kind = 'stuck_lock') AS lock_stuck,
                    (SELECT lock_error FROM sources WHERE sources.id = source_conditions.id)
             FROM source_conditions ORDER BY problem IS NULL, kind <> 'state', id",
        )
        .fetch_all(&self.pool)
        .await?;
        let health = |row: &PgRow| {
            let (error, locked_since): (Option<String>, _) =
                (row.try_get("problem")?, time(row, "locked_since")?);
            Ok(SourceHealth {
                id: row.try_get("id")?,
                kind: row.try_get::<&str, _>("kind")?.parse()?,
                healthy: error.is_none(),
                last_success: time(row, "last_success")?,
                age_seconds: row.try_get("age_seconds")?,
                error,
                blind: row.try_get("blind")?,
                doubted: row.try_get("doubted")?,
                locked: locked_since.is_some(),
                locked_since,
                lock_stuck: row.try_get("lock_stuck")?,
                lock_error: row.try_get("lock_error")?,
                period_seconds: row.try_get("period_seconds")?,
            })
        };
        understood(rows.iter().map(health))
    }
}

/// An earlier version stored states with ids that no table can hold.
fn decode(content: &[u8]) -> Option<Snapshot> {
    let snapshot: Snapshot = serde_json::from_slice(content).ok()?;
    snapshot
        .state()
        .and_then(State::with_oversized_id)
        .is_none()
        .then_some(snapshot)
}
