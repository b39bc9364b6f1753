//! The evaluator's queries. Findings, their events and their alerts are committed in one
//! transaction.

mod changes;
mod reindex;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use zonedrift_model::{Change, Detection, FindingId, Tracked, TroubleChange};

use crate::{Lease, Result, Store, decodable_rows, json, optional_enum, time, troubles};

/// Limits how many raw rows are in memory while findings are loaded.
const FINDINGS_PER_PAGE: i64 = 5000;

/// Everything that one evaluation commits.
pub struct EvaluationResult<'a> {
    pub changes: &'a [Change],
    pub troubles: &'a [TroubleChange],
    /// The sources whose initial findings have been processed, so that `new_since` can be cleared.
    pub no_longer_new: &'a [&'a str],
    /// Everything in scope was read.
    pub complete: bool,
    /// When the snapshots began to be loaded. They may lack a later change.
    pub loaded_at: Timestamp,
    pub as_of: Timestamp,
    /// How long the result counts as up to date if no other evaluation follows.
    pub valid_for: Duration,
}

/// Whether the findings are complete and up to date.
#[derive(Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Coverage {
    /// Every source but the queues of events is healthy, and the findings are up to date with them all.
    pub complete: bool,
    /// When the sources were last compared.
    pub as_of: Option<Timestamp>,
}

/// The database's time and identity, which a replica tracks to detect a clock jump or a failover.
pub struct DatabaseStatus {
    pub now: Timestamp,
    /// It differs after a failover or a restart, either of which can lose the latest commits.
    pub server_started: Timestamp,
    /// The `as_of` of the latest evaluation.
    pub evaluated: Option<Timestamp>,
    /// Whether the latest evaluation is recent enough to count as up to date.
    pub is_up_to_date: bool,
    /// When a replica last noticed that the clock had jumped.
    pub clock_jumped_at: Option<Timestamp>,
}

impl Store {
    pub async fn status(&self) -> Result<DatabaseStatus> {
        let row = sqlx::query!(
            r#"SELECT now() AS "now!", pg_postmaster_start_time() AS "server_started!", (SELECT as_of FROM evaluation),
                    (SELECT clock_jumped_at FROM evaluation WHERE clock_jumped_at <= now()),
                    EXISTS (SELECT FROM evaluation WHERE clock_timestamp() BETWEEN as_of AND valid_until) AS "is_up_to_date!""#
        )
        .fetch_one(&self.pool)
        .await?;
        Ok(DatabaseStatus {
            now: row.now.to_jiff(),
            server_started: row.server_started.to_jiff(),
            evaluated: time(row.as_of),
            is_up_to_date: row.is_up_to_date,
            clock_jumped_at: time(row.clock_jumped_at),
        })
    }

    /// Records that the database's clock has jumped, for all replicas to see.
    pub async fn record_clock_jump(&self) -> Result<()> {
        sqlx::query!("UPDATE evaluation SET clock_jumped_at = now()")
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The pending and open findings.
    pub async fn active_findings(&self) -> Result<Vec<Tracked>> {
        let mut active = Vec::new();
        let mut after = 0_i64;
        loop {
            let rows = sqlx::query!(
                r#"SELECT seq, body::text AS "body!", evidence::text AS "evidence!",
                        confirmed, suspected_at, clearing_since, flaps, stale, silenced_until,
                        acknowledged_at IS NOT NULL AS "acknowledged!", announced::text AS "announced!",
                    resolving::text
                 FROM findings JOIN finding_documents USING (id)
                 WHERE status IN ('pending', 'open') AND seq > $1 ORDER BY seq LIMIT $2"#,
                after,
                FINDINGS_PER_PAGE
            )
            .fetch_all(&self.pool)
            .await?;
            let Some(last) = rows.last() else {
                return Ok(active);
            };
            after = last.seq;
            active.extend(decodable_rows(rows.into_iter().map(|row| {
                Ok(Tracked {
                    detection: Arc::new(Detection {
                        finding: json(&row.body)?,
                        evidence: json(&row.evidence)?,
                    }),
                    confirmed: optional_enum(row.confirmed)?,
                    suspected_at: time(row.suspected_at),
                    clearing_since: time(row.clearing_since),
                    resolving: row.resolving.as_deref().map(json).transpose()?,
                    flaps: row.flaps.unsigned_abs(),
                    stale: row.stale,
                    silenced_until: time(row.silenced_until),
                    acknowledged: row.acknowledged,
                    announced: json(&row.announced)?,
                })
            }))?);
        }
    }

    /// The ids of the acknowledged findings.
    pub async fn acknowledged(&self) -> Result<HashSet<FindingId>> {
        let ids = sqlx::query_scalar!("SELECT id FROM findings WHERE acknowledged_at IS NOT NULL");
        Ok(ids
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(FindingId::from)
            .collect())
    }

    /// The findings that were resolved within `window`, each with its number of flaps.
    pub async fn resolved_within(&self, window: Duration) -> Result<HashMap<FindingId, u32>> {
        let rows = sqlx::query!(
            "SELECT id, flaps FROM findings
             WHERE status = 'resolved' AND resolved_at > now() - make_interval(secs => $1)",
            window.as_secs_f64()
        )
        .fetch_all(&self.pool)
        .await?;
        Ok(rows
            .into_iter()
            .map(|row| (row.id.into(), row.flaps.unsigned_abs()))
            .collect())
    }

    /// Commits findings, events, alerts and the hourly counts in one transaction.
    pub async fn commit_evaluation(
        &self,
        lease: &Lease,
        result: &EvaluationResult<'_>,
    ) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        changes::save(
            &mut transaction,
            result.changes,
            result.loaded_at,
            result.as_of,
        )
        .await?;
        troubles::save(&mut transaction, result.troubles, result.as_of).await?;
        sqlx::query!(
            "WITH introduced AS (UPDATE sources SET new_since = NULL WHERE id = ANY($4)),
             counted AS (
                 INSERT INTO hourly_counts
                 SELECT date_trunc('hour', $1::timestamptz, 'UTC'), coalesce(sum(findings) FILTER (WHERE rank = 0), 0),
                        coalesce(sum(findings) FILTER (WHERE rank = 1), 0), coalesce(sum(findings) FILTER (WHERE rank = 2), 0), $3,
                        EXISTS (SELECT FROM sources WHERE failing_since IS NOT NULL AND kind <> 'event_queue')
                 FROM tallies WHERE status = 'open'
                 ON CONFLICT (hour) DO UPDATE
                 SET critical = excluded.critical, warning = excluded.warning, info = excluded.info, complete = $3,
                     had_failure = hourly_counts.had_failure OR excluded.had_failure
                 WHERE hourly_counts <> excluded)
             INSERT INTO evaluation (as_of, valid_until, complete)
             VALUES ($1, now() + make_interval(secs => $2), $3)
             ON CONFLICT (singleton) DO UPDATE SET as_of = $1, valid_until = excluded.valid_until, complete = $3",
            result.as_of.to_sqlx(),
            result.valid_for.as_secs_f64(),
            result.complete,
            result.no_longer_new as &[&str]
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn coverage(&self) -> Result<Coverage> {
        let row = sqlx::query!(
            r#"SELECT as_of, complete AND clock_timestamp() BETWEEN as_of AND valid_until
                    AND NOT EXISTS (SELECT FROM source_conditions WHERE problem IS NOT NULL AND kind <> 'event_queue')
                    AND NOT EXISTS (SELECT FROM failures WHERE job = 'evaluate' AND failed_at BETWEEN as_of AND clock_timestamp()) AS "complete!"
             FROM evaluation"#
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else {
            return Ok(Coverage {
                complete: false,
                as_of: None,
            });
        };
        Ok(Coverage {
            complete: row.complete,
            as_of: Some(row.as_of.to_jiff()),
        })
    }
}
