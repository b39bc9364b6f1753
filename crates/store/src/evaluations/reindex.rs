//! Fills in the columns that lists filter by, for findings that an earlier version stored.

use serde_json::{Value, json};
use zonedrift_model::Finding;

use crate::{Lease, Result, Store, decodable_rows, json, search_text, without_nul_in};

const FINDINGS_PER_PAGE: i64 = 2000;

impl Store {
    /// Handles one page of the findings after `after`. Returns where to go on, or `None` at the end.
    pub async fn reindex_findings(&self, lease: &Lease, after: i64) -> Result<Option<i64>> {
        let rows = sqlx::query!(
            r#"SELECT seq, body::text AS "body!" FROM findings JOIN finding_documents USING (id)
               WHERE label_sets IS NULL AND seq > $1 ORDER BY seq LIMIT $2"#,
            after,
            FINDINGS_PER_PAGE
        )
        .fetch_all(&self.pool)
        .await?;
        let Some(last) = rows.last() else {
            return Ok(None);
        };
        let columns = decodable_rows(rows.iter().map(|row| {
            let finding: Finding = json(&row.body)?;
            Ok(json!({"seq": row.seq, "label_sets": finding.label_sets(), "search": search_text::of_finding(&finding)}))
        }))?;

        let mut transaction = self.fenced(lease).await?;
        // Other writers of findings take this lock first too, so they cannot deadlock over the tallies.
        crate::lock_events(&mut transaction).await?;
        sqlx::query!(
            "UPDATE findings SET label_sets = new.label_sets, search = new.search,
                 opened_at = (SELECT max(at) FROM events WHERE finding_id = findings.id AND event = 'opened')
             FROM jsonb_to_recordset($1) AS new (seq bigint, label_sets jsonb, search text)
             WHERE findings.seq = new.seq",
            without_nul_in(Value::Array(columns))
        ).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some(last.seq))
    }
}
