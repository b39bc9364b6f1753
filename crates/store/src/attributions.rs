//! The queue of audit log lookups (who changed a record), and their results.

use std::time::Duration;

use jiff::Timestamp;
use zonedrift_model::{Attribution, AttributionStatus, Detection, Remark, Target};

use crate::{Lease, Result, Store, decodable_rows, json, remarks};

/// A subquery for the attribution of a `findings` row. It is what an event said or else what the
/// audit log did, unless the record has changed again since that lookup.
pub(crate) const OF_FINDING: &str = "coalesce((SELECT attribution::json FROM finding_documents WHERE id = findings.id),
    (
    SELECT body FROM attributions WHERE finding_id = findings.id AND status <> 'pending' AND NOT EXISTS (
        SELECT FROM events WHERE events.finding_id = findings.id AND events.id > event_id
        AND event IN ('opened', 'updated', 'worsened'))))";

/// A record change whose author is to be looked up in the audit log.
pub struct AttributionLookup {
    /// The finding as it was at `seen_at`.
    pub detection: Detection,
    pub seen_at: Timestamp,
    /// How many times the audit log has been searched for this change.
    pub tries: i32,
    event_id: i64,
}

impl Store {
    /// Queues a lookup for each newly changed record, and returns the lookups that are due.
    pub async fn due_attribution_lookups(
        &self,
        lease: &Lease,
        delay: Duration,
        limit: usize,
    ) -> Result<Vec<AttributionLookup>> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "INSERT INTO attributions (finding_id, event_id, due_at)
             SELECT DISTINCT ON (finding_id) finding_id, events.id, at + make_interval(secs => $1)
             FROM events JOIN findings ON findings.id = finding_id
             WHERE events.id > (SELECT coalesce(max(event_id), 0) FROM attributions)
               AND event IN ('opened', 'updated', 'worsened') AND kind IN ('changed', 'missing', 'unmanaged')
               AND (status = 'open' OR at > now() - interval '1 day')
               AND NOT EXISTS (SELECT FROM finding_documents WHERE id = finding_id AND attribution IS NOT NULL)
             ORDER BY finding_id, events.id DESC
             ON CONFLICT (finding_id) DO UPDATE SET event_id = excluded.event_id, due_at = excluded.due_at, tries = 0, body = '{}'",
            delay.as_secs_f64()
        )
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        let rows = sqlx::query!(
            r#"SELECT events.body::text AS "body!", evidence::text AS "evidence!", at, tries, event_id
             FROM attributions JOIN events ON events.id = event_id JOIN finding_documents ON finding_documents.id = attributions.finding_id
             WHERE due_at NOT BETWEEN now() AND clock_timestamp() + make_interval(secs => $2) ORDER BY due_at LIMIT $1"#,
            limit as i64,
            delay.as_secs_f64()
        )
        .fetch_all(&self.pool)
        .await?;
        decodable_rows(rows.into_iter().map(|row| {
            Ok(AttributionLookup {
                detection: Detection {
                    finding: json(&row.body)?,
                    evidence: json(&row.evidence)?,
                },
                seen_at: row.at.to_jiff(),
                tries: row.tries,
                event_id: row.event_id,
            })
        }))
    }

    /// Saves a lookup's result. A pending one is retried after `delay`. A newly found caller is
    /// recorded as an `attributed` event and, if the finding is open and not silenced, is sent to
    /// the destinations that were alerted about it.
    pub async fn save_attribution(
        &self,
        lease: &Lease,
        lookup: &AttributionLookup,
        attribution: &Attribution,
        delay: Duration,
    ) -> Result<()> {
        let id = &lookup.detection.finding.id;
        let mut transaction = self.fenced(lease).await?;
        let update = sqlx::query!(
            r#"UPDATE attributions AS new SET body = $3::text::json, tries = new.tries + 1, announced = coalesce($4, new.announced),
                 due_at = CASE WHEN $5 THEN now() + make_interval(secs => $6) END
             FROM attributions AS old WHERE new.finding_id = $1 AND new.event_id = $2 AND old.finding_id = $1
             RETURNING new.announced IS DISTINCT FROM old.announced AS "is_new!", ARRAY(
                 SELECT jsonb_object_keys(finding_documents.announced) FROM findings JOIN finding_documents USING (id)
                 WHERE id = $1 AND status = 'open' AND silenced_until IS NULL) AS "destinations!""#,
            id.as_str(),
            lookup.event_id,
            serde_json::to_string(attribution)?,
            attribution.event_id,
            attribution.status == AttributionStatus::Pending,
            delay.as_secs_f64()
        )
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some(record) = lookup
            .detection
            .finding
            .record()
            .filter(|_| attribution.status == AttributionStatus::Found)
        {
            Self::attribute_change(&mut transaction, record, lookup.seen_at, attribution).await?;
        }
        if let Some(update) = update.filter(|update| update.is_new) {
            remarks::add(
                &mut transaction,
                id,
                (Remark::Attributed, &attribution.summary()),
                |_| update.destinations,
            )
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Returns a source's read target, which includes the account that it is in.
    pub async fn target(&self, source: &str) -> Result<Option<Target>> {
        let target: Option<String> =
            sqlx::query_scalar!("SELECT target FROM sources WHERE id = $1", source)
                .fetch_optional(&self.pool)
                .await?;
        Ok(target
            .map(|target| serde_json::from_str(&target))
            .transpose()?)
    }
}
