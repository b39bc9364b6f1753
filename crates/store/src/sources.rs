//! The list of sources, with their snapshots and health.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use tracing::warn;
use utoipa::ToSchema;
use zonedrift_model::{
    Condition, LabelSelector, LabelSets, Ongoing, Snapshot, SourceId, SourceKind, State, Target,
    digest,
};

use crate::{Lease, Result, Store, decodable_rows, filters, json, time, without_nul_in};

/// What the evaluator needs to know about a source, apart from its snapshots.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceStatus {
    pub id: SourceId,
    pub condition: Condition,
    pub content_hash: Option<String>,
    /// The state has vanished, emptied or changed lineage, and that has not been accepted yet.
    pub doubted: bool,
}

/// A source as the evaluator lists it.
#[derive(PartialEq)]
pub struct SourceToRead {
    pub lane: String,
    pub target: Target,
    /// Those of the states that depend on it.
    pub label_sets: LabelSets,
    /// Where a state is, as events name it. For a pattern, the prefix of its states.
    pub location: Option<String>,
}

/// A source's latest snapshot.
pub struct StoredSnapshot {
    pub content_hash: String,
    pub snapshot: Snapshot,
    /// The last accepted snapshot of a state, kept while the latest one has an anomaly.
    pub former: Option<Snapshot>,
}

/// The health of a source: a state, a zone, or anything else that is polled.
#[derive(Debug, Serialize, ToSchema)]
pub struct SourceHealth {
    pub id: String,
    pub kind: SourceKind,
    /// The name of the zone, if the source is one.
    pub zone_name: Option<String>,
    pub healthy: bool,
    pub last_success: Option<Timestamp>,
    /// Seconds since the last successful read.
    pub age_seconds: Option<f64>,
    pub error: Option<String>,
    /// It has not been read successfully for longer than `blind_after`.
    pub blind: bool,
    /// The state has vanished, emptied or changed lineage, and waits to be restored or retired.
    pub doubted: bool,
    pub locked: bool,
    pub locked_since: Option<Timestamp>,
    /// The lock has been held for longer than `lock_limit`.
    pub lock_stuck: bool,
    /// Why the state's lock cannot be read. Findings are then not delayed while an apply is
    /// running.
    pub lock_error: Option<String>,
    /// The time between its last two reads.
    pub period_seconds: Option<f64>,
    /// For a queue of events: the changes to its provider's records in the last day that no event has
    /// announced. A broken rule looks like a quiet account, except for this.
    pub unannounced_changes: Option<i64>,
}

impl Store {
    /// Replaces the list of sources. One that has changed is due at once.
    pub async fn set_sources(&self, lease: &Lease, sources: &[SourceToRead]) -> Result<()> {
        let row = |SourceToRead {
                       lane,
                       target,
                       label_sets,
                       location,
                   }: &SourceToRead| {
            let SourceId { name, kind } = &target.source;
            let target = serde_json::to_string(target)?;
            Ok(
                json!({"id": name, "kind": kind, "lane": lane, "target": target, "label_sets": label_sets, "intervals": kind.intervals_between_reads(), "location": location}),
            )
        };
        let rows = without_nul_in(sources.iter().map(row).collect::<Result<_>>()?);
        let mut transaction = self.fenced(lease).await?;
        // Rows that stay as they are must not be locked, or reads would wait to be recorded.
        sqlx::query!(
            "WITH wanted AS (
                 SELECT * FROM jsonb_to_recordset($1) AS _ (id text, kind text, lane text, target text, label_sets jsonb, intervals integer, location text)
             ), dropped AS (
                 DELETE FROM sources WHERE NOT EXISTS (SELECT FROM wanted WHERE wanted.id = sources.id)
             )
             INSERT INTO sources (id, kind, lane, target, label_sets, intervals, location)
             SELECT * FROM wanted EXCEPT SELECT id, kind, lane, target, label_sets, intervals, location FROM sources
             ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, lane = excluded.lane, target = excluded.target,
                 label_sets = excluded.label_sets, intervals = excluded.intervals, location = excluded.location, reads_asked = sources.reads_asked + 1",
            rows
        ).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The names of the states that have these labels.
    pub async fn states_with(&self, labels: &LabelSelector) -> Result<HashSet<String>> {
        let states = sqlx::query_scalar!(
            r#"SELECT states_with($1) AS "states!""#,
            filters::labels(labels)
        );
        Ok(states.fetch_one(&self.pool).await?.into_iter().collect())
    }

    /// Accepts a state's latest snapshot despite its anomaly, unless it has changed again since it
    /// was evaluated.
    pub async fn accept_state(&self, lease: &Lease, state: &str, content_hash: &str) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "WITH accepted AS (
                 UPDATE sources SET doubt = NULL, lineage = latest_lineage,
                     failing_since = CASE WHEN error IS NOT NULL THEN failing_since END
                 WHERE id = $1 AND content_hash = $2 RETURNING id)
             UPDATE snapshots SET former = NULL WHERE source_id IN (SELECT id FROM accepted)",
            state,
            content_hash
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn source_statuses(&self) -> Result<Vec<SourceStatus>> {
        let rows = sqlx::query!(
            r#"SELECT id AS "id!", sources.kind, sources.attempted_at, conditions.current_since, sources.locked_since,
                    sources.lock_holder, outage_since, problem, sources.new_since, conditions.content_hash,
                    sources.doubt IS NOT NULL AS "doubted!", failing_since IS NOT NULL AS "failing!",
                    (SELECT json_object_agg(name, read_at)::text FROM name_reads WHERE source = id AND read_at <= now()) AS names_read
             FROM source_conditions AS conditions JOIN sources USING (id) ORDER BY id"#
        )
        .fetch_all(&self.pool)
        .await?;
        let ongoing = |since, detail: Option<String>| {
            time(since).map(|since| Ongoing {
                since,
                detail: detail.unwrap_or_default(),
            })
        };
        decodable_rows(rows.into_iter().map(|row| {
            Ok(SourceStatus {
                id: SourceId::new(row.kind.parse()?, row.id),
                condition: Condition {
                    attempted: row.attempted_at.is_some(),
                    current_since: time(row.current_since),
                    names_read: row
                        .names_read
                        .as_deref()
                        .map(json)
                        .transpose()?
                        .unwrap_or_default(),
                    lock: ongoing(row.locked_since, row.lock_holder),
                    outage: ongoing(row.outage_since, row.problem),
                    failing: row.failing,
                    new_since: time(row.new_since),
                },
                content_hash: row.content_hash,
                doubted: row.doubted,
            })
        }))
    }

    /// Returns the latest snapshot, which may be newer than a status fetched earlier. An
    /// undecodable one counts as absent, and its source is unhealthy until a read replaces it.
    pub async fn snapshot(&self, source: &str) -> Result<Option<StoredSnapshot>> {
        let row = sqlx::query!(
            "SELECT content, former, content_hash FROM snapshots JOIN sources ON id = source_id WHERE id = $1",
            source
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else {
            return Ok(None);
        };
        let content_hash = digest(&[&row.content]);
        let former = row
            .former
            .as_deref()
            .map_or(Some(None), |former| decode(former).map(Some));
        if let Some((snapshot, former)) = decode(&row.content).zip(former) {
            return Ok(Some(StoredSnapshot {
                content_hash,
                snapshot,
                former,
            }));
        }
        warn!(
            source,
            "a stored snapshot cannot be decoded, so its source is read again"
        );
        sqlx::query!(
            "UPDATE sources SET content_hash = $2, undecodable_hash = $2, undecodable_since = now(),
                                reads_asked = reads_asked + (undecodable_hash IS DISTINCT FROM $2)::integer
             WHERE id = $1 AND content_hash = $3",
            source,
            content_hash,
            row.content_hash
        )
        .execute(&self.pool)
        .await?;
        Ok(None)
    }

    /// The sources of the zones and certificates that a state has resources in.
    pub async fn sources_used_by(&self, state: &str) -> Result<Vec<String>> {
        let sources = sqlx::query_scalar!(
            r#"SELECT source AS "source!" FROM zones WHERE $1 = ANY(states)
               UNION SELECT source FROM certificates, json_array_elements(owners) AS owner WHERE owner ->> 'state' = $1"#,
            state
        );
        Ok(sources.fetch_all(&self.pool).await?)
    }

    /// Lists the sources that states with these labels depend on, unhealthy ones first.
    pub async fn source_health(&self, labels: &LabelSelector) -> Result<Vec<SourceHealth>> {
        let rows = sqlx::query!(
            r#"SELECT id AS "id!", kind AS "kind!", last_success, problem, locked_since, doubt IS NOT NULL AS "doubted!",
                    extract(epoch FROM now() - last_success)::float8 AS age_seconds,
                    extract(epoch FROM period)::float8 AS period_seconds,
                    id IN (SELECT source FROM troubles WHERE troubles.kind = 'blind') AS "blind!",
                    id IN (SELECT source FROM troubles WHERE troubles.kind = 'stuck_lock') AS "lock_stuck!",
                    lock_error, zone_name AS "zone_name?",
                      CASE WHEN kind = 'event_queue' THEN (
                          SELECT count(*) FROM record_changes WHERE no_event_from = lane AND seen_at > now() - interval '1 day'
                      ) END AS unannounced_changes
               FROM source_conditions
               JOIN (SELECT id, lane, lock_error FROM sources WHERE has_labels(label_sets, $1)) AS selected USING (id)
               LEFT JOIN (SELECT source AS id, min(name) AS zone_name FROM zones GROUP BY source) AS named USING (id)
               ORDER BY problem IS NULL, kind <> 'state', id"#, filters::labels(labels)
        )
        .fetch_all(&self.pool)
        .await?;
        decodable_rows(rows.into_iter().map(|row| {
            Ok(SourceHealth {
                id: row.id,
                kind: row.kind.parse()?,
                zone_name: row.zone_name,
                healthy: row.problem.is_none(),
                last_success: time(row.last_success),
                age_seconds: row.age_seconds,
                error: row.problem,
                blind: row.blind,
                doubted: row.doubted,
                locked: row.locked_since.is_some(),
                locked_since: time(row.locked_since),
                lock_stuck: row.lock_stuck,
                lock_error: row.lock_error,
                period_seconds: row.period_seconds,
                unannounced_changes: row.unannounced_changes,
            })
        }))
    }
}

/// Also rejects a state with ids too long to index, which older versions could store.
fn decode(content: &[u8]) -> Option<Snapshot> {
    let snapshot: Snapshot = serde_json::from_slice(content).ok()?;
    snapshot
        .state()
        .and_then(State::resource_with_oversized_id)
        .is_none()
        .then_some(snapshot)
}
