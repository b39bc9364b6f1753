//! Additions to a finding's history that change nothing about the finding.

use sqlx::{Postgres, Transaction};
use zonedrift_model::{Alert, Finding, FindingId, Remark};

use crate::{Result, json, outbox};

/// `audience` picks the destinations that hear of it.
pub(crate) async fn add(
    transaction: &mut Transaction<'_, Postgres>,
    finding: &FindingId,
    (remark, note): (Remark, &str),
    audience: impl FnOnce(&Finding) -> Vec<String>,
) -> Result<()> {
    crate::lock_events(transaction).await?;
    let note = crate::without_nul(note);
    let added = sqlx::query!(r#"INSERT INTO events (finding_id, at, event, note, body)
         SELECT id, now(), $2, $3, body FROM finding_documents WHERE id = $1 RETURNING at, body::text AS "body!""#, finding.as_str(), <&str>::from(remark), &note)
    .fetch_optional(&mut **transaction)
    .await?;
    let Some(added) = added else {
        return Ok(());
    };
    let finding: Box<Finding> = json(&added.body)?;
    let destinations = audience(&finding);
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
