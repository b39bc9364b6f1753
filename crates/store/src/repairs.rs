//! The log of the daemon's writes to clouds. Each is recorded before it is sent, under the
//! evaluator's lease.

use std::time::Duration;

use sqlx::{Postgres, Transaction};
use zonedrift_model::{Finding, FindingId, PastRepair, Repair, RepairOutcome};

use crate::{Lease, Result, Store, json, remarks};

/// The rows of one repair whose outcome has yet to be recorded, in the order of its swaps.
pub struct OpenRepair(Vec<(i64, FindingId)>);

/// How a repair ended, and which destinations to notify.
pub struct RepairResult<'a> {
    pub outcome: RepairOutcome,
    /// Returns the note for a finding's history, given the index of its swap.
    pub note: &'a (dyn Fn(usize) -> String + Sync),
    pub recipients: &'a (dyn Fn(&Finding) -> Vec<String> + Sync),
}

impl Store {
    /// The repairs within `window`, and older ones whose finding has stayed open since.
    pub async fn past_repairs(&self, window: Duration) -> Result<Vec<PastRepair>> {
        let rows = sqlx::query!(
            r#"SELECT subject, at, outcome AS "outcome!", is_current AS "is_current!" FROM (
                 SELECT subject, at, coalesce(outcome, 'in_doubt') AS outcome,
                        EXISTS (SELECT FROM findings WHERE findings.id = finding_id AND status = 'open')
                        AND NOT EXISTS (SELECT FROM events WHERE events.finding_id = repairs.finding_id
                                        AND event = 'opened' AND events.at > repairs.at) AS is_current
                 FROM repairs) AS past
             WHERE is_current OR at > now() - make_interval(secs => $1)"#,
            window.as_secs_f64()
        )
        .fetch_all(&self.pool)
        .await?;
        let past = rows.into_iter().map(|row| {
            Ok(PastRepair {
                subject: row.subject,
                at: row.at.to_jiff(),
                outcome: row.outcome.parse()?,
                is_current: row.is_current,
            })
        });
        past.collect()
    }

    /// Records a repair before it is sent. It fails if the lease was lost, so that a former holder
    /// does not write.
    pub async fn begin_repair(&self, lease: &Lease, repair: &Repair) -> Result<OpenRepair> {
        let mut transaction = self.fenced(lease).await?;
        let open = begin(
            &mut transaction,
            repair,
            Some(serde_json::to_string(repair)?),
        )
        .await?;
        transaction.commit().await?;
        Ok(open)
    }

    /// Records the outcome. The lease is not checked, because the write has already been sent.
    pub async fn finish_repair(&self, open: &OpenRepair, result: RepairResult<'_>) -> Result<()> {
        let mut transaction = self.begin().await?;
        finish(&mut transaction, open, result).await?;
        Ok(transaction.commit().await?)
    }

    /// Records why a repair was not sent.
    pub async fn decline_repair(
        &self,
        lease: &Lease,
        repair: &Repair,
        result: RepairResult<'_>,
    ) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let open = begin(&mut transaction, repair, None).await?;
        finish(&mut transaction, &open, result).await?;
        Ok(transaction.commit().await?)
    }

    /// The writes that an earlier holder of the lease began and never finished.
    pub async fn interrupted_repairs(&self, lease: &Lease) -> Result<OpenRepair> {
        let rows = sqlx::query!("SELECT id, finding_id FROM repairs WHERE outcome IS NULL");
        let rows = rows
            .fetch_all(&mut *self.fenced(lease).await?)
            .await?
            .into_iter();
        Ok(OpenRepair(
            rows.map(|row| (row.id, row.finding_id.into())).collect(),
        ))
    }

    /// The latest repair of a finding that was applied, or may have been.
    pub async fn last_repair(&self, finding: &str) -> Result<Option<Repair>> {
        let repair = sqlx::query_scalar!(
            r#"SELECT repair::text AS "repair!" FROM repairs WHERE finding_id = $1 AND coalesce(outcome, 'in_doubt') IN ('done', 'in_doubt')
             ORDER BY id DESC LIMIT 1"#,
            finding
        )
        .fetch_optional(&self.pool)
        .await?;
        repair.as_deref().map(json).transpose()
    }
}

async fn begin(
    transaction: &mut Transaction<'_, Postgres>,
    repair: &Repair,
    sent: Option<String>,
) -> Result<OpenRepair> {
    let mut rows = Vec::new();
    for swap in &repair.swaps {
        let insert = sqlx::query!(
            "INSERT INTO repairs (finding_id, subject, repair) VALUES ($1, $2, $3::text::json) RETURNING id",
            swap.finding.as_str(),
            repair.subject(swap),
            sent
        );
        let row = insert.fetch_one(&mut **transaction).await?;
        rows.push((row.id, swap.finding.clone()));
    }
    Ok(OpenRepair(rows))
}

async fn finish(
    transaction: &mut Transaction<'_, Postgres>,
    OpenRepair(rows): &OpenRepair,
    RepairResult {
        outcome,
        note,
        recipients,
    }: RepairResult<'_>,
) -> Result<()> {
    for (position, (id, finding)) in rows.iter().enumerate() {
        let update = sqlx::query!(
            "UPDATE repairs SET outcome = $2, at = now() WHERE id = $1 AND outcome IS DISTINCT FROM $2",
            id,
            <&str>::from(outcome)
        );
        if update.execute(&mut **transaction).await?.rows_affected() > 0 {
            remarks::add(
                transaction,
                finding,
                (outcome.remark(), &note(position)),
                recipients,
            )
            .await?;
        }
    }
    Ok(())
}
