//! The messages that a destination edits and replies to.

use std::collections::BTreeSet;

use zonedrift_model::{Alert, Batch, Thread};

use crate::{Result, Store, json};

impl Store {
    /// The threads that show any of the batch's findings and troubles, or their causes, oldest first.
    pub async fn threads(&self, destination: &str, batch: &Batch) -> Result<Vec<(i64, Thread)>> {
        let alerts = batch.alerts.iter().map(|(_, alert)| alert);
        let keys = BTreeSet::from_iter(alerts.flat_map(|alert| {
            alert
                .cause()
                .map(str::to_owned)
                .into_iter()
                .chain([alert.key()])
        }));
        let rows = sqlx::query!(
            r#"SELECT id, body::text AS "body!" FROM threads WHERE id IN (
                   SELECT (SELECT max(id) FROM threads WHERE destination = $1 AND keys @> ARRAY[key])
                   FROM unnest($2::text[]) AS key
               ) ORDER BY id"#,
            destination, &Vec::from_iter(keys)
        ).fetch_all(&self.pool).await?;
        rows.into_iter()
            .map(|row| Ok((row.id, json(&row.body)?)))
            .collect()
    }

    /// Removes some rows from the outbox and, in the same statement, saves the thread that they went
    /// to. A new thread has no id. Like [`Self::record_delivery`], it needs no lease and can be repeated.
    /// The rest of their batch is released, so that a newer alert need not wait for it.
    pub async fn record_delivery_to_thread(
        &self,
        destination: &str,
        rows: &[i64],
        id: Option<i64>,
        thread: &Thread,
    ) -> Result<()> {
        let shown = thread
            .alerts
            .iter()
            .filter(|alert| !matches!(alert, Alert::Remark { .. }));
        let keys = BTreeSet::from_iter(shown.map(Alert::key));
        sqlx::query!(
            "WITH sent AS (
                 DELETE FROM outbox WHERE id = ANY($2) RETURNING batch
             ), released AS (
                 UPDATE outbox SET batch = NULL
                 WHERE destination = $1 AND batch IN (SELECT batch FROM sent) AND id <> ALL($2)
             ), edited AS (
                 UPDATE threads SET keys = $4, body = $5::text::json, updated_at = now()
                 WHERE id = $3 AND EXISTS (SELECT FROM sent)
             )
             INSERT INTO threads (destination, keys, body)
             SELECT $1, $4, $5::text::json WHERE $3 IS NULL AND EXISTS (SELECT FROM sent)",
            destination,
            rows,
            id,
            &Vec::from_iter(keys),
            serde_json::to_string(thread)?
        )
        .execute(&self.pool)
        .await?;
        self.record_delivery(destination, None).await
    }
}
