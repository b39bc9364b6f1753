//! The questions for the audit logs, and their answers.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use zonedrift_model::{Attribution, AttributionStatus, Detection, Remark, Target};

use crate::{Lease, Result, Store, remarks, understood};

/// The attribution of a row of `findings`, unless the record has changed since.
pub(crate) const OF_FINDING: &str = "(
    SELECT body FROM attributions WHERE finding_id = findings.id AND status <> 'pending' AND NOT EXISTS (
        SELECT FROM events WHERE events.finding_id = findings.id AND events.id > event_id
        AND event IN ('opened', 'updated', 'worsened')))";

pub struct Inquiry {
    /// As it was at `seen_at`.
    pub detection: Detection,
    pub seen_at: Timestamp,
    /// How often the audit log has been asked already.
    pub tries: i32,
    event_id: i64,
}

impl Store {
    /// Notes a question for each record that was seen to change, and gives those that are due.
    pub async fn due_inquiries(
        &self,
        lease: &Lease,
        delay: Duration,
        limit: usize,
    ) -> Result<Vec<Inquiry>> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query(
            "INSERT INTO attributions (finding_id, event_id, due_at)
             SELECT DISTINCT ON (finding_id) finding_id, events.id, at + make_interval(secs => $1)
             FROM events JOIN findings ON findings.id = finding_id
             WHERE events.id > (SELECT coalesce(max(event_id), 0) FROM attributions)
               AND event IN ('opened', 'updated', 'worsened') AND kind IN ('changed', 'missing', 'unmanaged')
               AND (status = 'open' OR at > now() - interval '1 day')
             ORDER BY finding_id, events.id DESC
             ON CONFLICT (finding_id) DO UPDATE SET event_id = excluded.event_id, due_at = excluded.due_at, tries = 0, body = '{}'",
        )
        .bind(delay.as_secs_f64())
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        let rows = sqlx::query(
            "SELECT events.body, evidence, at, tries, event_id
             FROM attributions JOIN events ON events.id = event_id JOIN finding_documents ON finding_documents.id = attributions.finding_id
             WHERE due_at NOT BETWEEN now() AND clock_timestamp() + make_interval(secs => $2) ORDER BY due_at LIMIT $1",
        )
        .bind(limit as i64)
        .bind(delay.as_secs_f64())
        .fetch_all(&self.pool)
        .await?;
        let inquiry = |row: &PgRow| {
            let (Json(finding), Json(evidence)) = (row.try_get("body")?, row.try_get("evidence")?);
            Ok(Inquiry {
                detection: Detection { finding, evidence },
                seen_at: row.try_get::<jiff_sqlx::Timestamp, _>("at")?.to_jiff(),
                tries: row.try_get("tries")?,
                event_id: row.try_get("event_id")?,
            })
        };
        understood(rows.iter().map(inquiry))
    }

    /// A pending answer is asked for again after `delay`. One that is found joins the history, and
    /// goes to whoever was told of the finding and still takes it to be open.
    pub async fn answer_inquiry(
        &self,
        lease: &Lease,
        inquiry: &Inquiry,
        answer: &Attribution,
        delay: Duration,
    ) -> Result<()> {
        let (id, mut transaction) = (&inquiry.detection.finding.id, self.fenced(lease).await?);
        let news: Option<(bool, Vec<String>)> = sqlx::query_as(
            "UPDATE attributions AS new SET body = $3::json, tries = new.tries + 1, announced = coalesce($4, new.announced),
                 due_at = CASE WHEN $5 THEN now() + make_interval(secs => $6) END
             FROM attributions AS old WHERE new.finding_id = $1 AND new.event_id = $2 AND old.finding_id = $1
             RETURNING new.announced IS DISTINCT FROM old.announced, ARRAY(
                 SELECT jsonb_object_keys(finding_documents.announced) FROM findings JOIN finding_documents USING (id)
                 WHERE id = $1 AND status = 'open' AND silenced_until IS NULL)",
        )
        .bind(id.as_str())
        .bind(inquiry.event_id)
        .bind(serde_json::to_string(answer)?)
        .bind(&answer.event_id)
        .bind(answer.status == AttributionStatus::Pending)
        .bind(delay.as_secs_f64())
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some((true, told)) = news {
            remarks::add(
                &mut transaction,
                id,
                (Remark::Attributed, &answer.summary()),
                |_| told,
            )
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// What is read of a source, which says which account it is in.
    pub async fn target(&self, source: &str) -> Result<Option<Target>> {
        let target: Option<String> = sqlx::query_scalar("SELECT target FROM sources WHERE id = $1")
            .bind(source)
            .fetch_optional(&self.pool)
            .await?;
        Ok(target
            .map(|target| serde_json::from_str(&target))
            .transpose()?)
    }
}
