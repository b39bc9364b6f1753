//! Events that annotate a finding's history without changing the finding, such as a repair or an
//! attribution.

use sqlx::{Postgres, Transaction};
use zonedrift_model::{Alert, Finding, FindingId, Remark};

use crate::{Result, json, outbox};

/// Adds the event, and queues an alert for each destination that `recipients` returns.
pub(crate) async fn add(
    transaction: &mut Transaction<'_, Postgres>,
    finding: &FindingId,
    (remark, note): (Remark, &str),
    recipients: impl FnOnce(&Finding) -> Vec<String>,
) -> Result<()> {
    crate::lock_events(transaction).await?;
    let note = crate::without_nul(note);
    let added = sqlx::query!(
        r#"INSERT INTO events (finding_id, at, event, note, body)
         SELECT id, now(), $2, $3, body FROM finding_documents WHERE id = $1 RETURNING at, body::text AS "body!""#,
        finding.as_str(),
        <&str>::from(remark),
        &note
    )
    .fetch_optional(&mut **transaction)
    .await?;
    let Some(added) = added else {
        return Ok(());
    };
    let finding: Box<Finding> = json(&added.body)?;
    let destinations = recipients(&finding);
    let alert = Alert::Remark {
        remark,
        finding,
        note,
    };
    let alerts = Vec::from_iter(
        destinations
            .iter()
            .map(|destination| (destination.as_str(), &alert)),
    );
    outbox::add(transaction, &alerts, added.at.to_jiff()).await
}
