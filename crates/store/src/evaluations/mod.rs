//! The evaluator's side: findings, their events and their alerts are committed together or not at all.

mod changes;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use zonedrift_model::{Change, Detection, FindingId, Tracked, TroubleChange};

use crate::{Lease, Result, Store, time, troubles};

/// All that one evaluation has decided.
pub struct Verdict<'a> {
    pub changes: &'a [Change],
    pub troubles: &'a [TroubleChange],
    /// The sources that are new no longer.
    pub introduced: &'a [&'a str],
    /// Everything in scope was read.
    pub complete: bool,
    pub as_of: Timestamp,
    /// How long until the lack of another evaluation means that nobody is watching.
    pub valid_for: Duration,
}

/// Whether what the API says can be relied on.
#[derive(Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Coverage {
    /// Every source is healthy, and the findings are up to date with them all.
    pub complete: bool,
    /// When the sources were last compared.
    pub as_of: Option<Timestamp>,
}

impl Store {
    pub async fn now(&self) -> Result<Timestamp> {
        let now: jiff_sqlx::Timestamp =
            sqlx::query_scalar("SELECT now()").fetch_one(&self.pool).await?;
        Ok(now.to_jiff())
    }

    /// The pending and open findings.
    pub async fn active_findings(&self) -> Result<Vec<Tracked>> {
        let rows = sqlx::query(
            "SELECT body, evidence, confirmed, suspected_at, clearing_since, flaps, stale, silenced_until,
                    acknowledged_at IS NOT NULL AS acknowledged, announced
             FROM findings JOIN finding_documents USING (id) WHERE status IN ('pending', 'open') ORDER BY seq",
        )
        .fetch_all(&self.pool)
        .await?;
        let tracked = |row: &PgRow| {
            let (Json(finding), Json(evidence)) = (row.try_get("body")?, row.try_get("evidence")?);
            Ok(Tracked {
                detection: Detection { finding, evidence },
                confirmed: row
                    .try_get::<Option<&str>, _>("confirmed")?
                    .map(str::parse)
                    .transpose()?,
                suspected_at: time(row, "suspected_at")?,
                clearing_since: time(row, "clearing_since")?,
                flaps: row.try_get::<i32, _>("flaps")?.unsigned_abs(),
                stale: row.try_get("stale")?,
                silenced_until: time(row, "silenced_until")?,
                acknowledged: row.try_get("acknowledged")?,
                announced: row.try_get::<Json<_>, _>("announced")?.0,
            })
        };
        rows.iter().map(tracked).collect()
    }

    pub async fn acknowledged(&self) -> Result<HashSet<FindingId>> {
        let ids = sqlx::query_scalar(
            "SELECT to_json(id) FROM findings WHERE acknowledged_at IS NOT NULL",
        );
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(|Json(id)| id).collect())
    }

    /// Each with its count of flaps.
    pub async fn resolved_within(&self, window: Duration) -> Result<HashMap<FindingId, u32>> {
        let rows: Vec<(Json<FindingId>, i32)> = sqlx::query_as(
            "SELECT to_json(id), flaps FROM findings
             WHERE status = 'resolved' AND resolved_at > now() - make_interval(secs => $1)",
        )
        .bind(window.as_secs_f64())
        .fetch_all(&self.pool)
        .await?;
        Ok(rows.into_iter().map(|(Json(id), flaps)| (id, flaps.unsigned_abs())).collect())
    }

    pub async fn commit_evaluation(&self, lease: &Lease, verdict: &Verdict<'_>) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        changes::save(&mut transaction, verdict.changes, verdict.as_of).await?;
        troubles::save(&mut transaction, verdict.troubles, verdict.as_of).await?;
        sqlx::query(
            "WITH introduced AS (UPDATE sources SET new_since = NULL WHERE id = ANY($4)),
             counted AS (
                 INSERT INTO hourly_counts
                 SELECT date_trunc('hour', $1, 'UTC'), count(*) FILTER (WHERE rank = 0),
                        count(*) FILTER (WHERE rank = 1), count(*) FILTER (WHERE rank = 2), $3,
                        EXISTS (SELECT FROM sources WHERE failing_since IS NOT NULL)
                 FROM findings WHERE status = 'open'
                 ON CONFLICT (hour) DO UPDATE
                 SET critical = excluded.critical, warning = excluded.warning, info = excluded.info, complete = $3,
                     had_failure = hourly_counts.had_failure OR excluded.had_failure
                 WHERE hourly_counts <> excluded)
             INSERT INTO evaluation (as_of, valid_until, complete)
             VALUES ($1, now() + make_interval(secs => $2), $3)
             ON CONFLICT (singleton) DO UPDATE SET as_of = $1, valid_until = excluded.valid_until, complete = $3",
        )
        .bind(verdict.as_of.to_sqlx())
        .bind(verdict.valid_for.as_secs_f64())
        .bind(verdict.complete)
        .bind(verdict.introduced)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn coverage(&self) -> Result<Coverage> {
        let row = sqlx::query(
            "SELECT as_of, complete AND valid_until > now()
                    AND NOT EXISTS (SELECT FROM source_conditions WHERE problem IS NOT NULL) AS complete
             FROM evaluation",
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else { return Ok(Coverage { complete: false, as_of: None }) };
        Ok(Coverage { complete: row.try_get("complete")?, as_of: time(&row, "as_of")? })
    }
}
