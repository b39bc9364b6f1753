//! A snapshot in the form in which it is stored.

use std::borrow::Cow;

use sqlx::{Postgres, Transaction};
use zonedrift_model::{Snapshot, SourceId, State, StateAnomaly, digest};

use crate::Result;

pub(crate) struct Encoded<'a> {
    pub snapshot: Cow<'a, Snapshot>,
    content: Vec<u8>,
    pub hash: String,
}

impl<'a> Encoded<'a> {
    pub fn new(snapshot: Cow<'a, Snapshot>) -> Result<Self> {
        let content = serde_json::to_vec(&*snapshot)?;
        Ok(Self {
            hash: digest(&[&content]),
            snapshot,
            content,
        })
    }

    pub fn record_count(&self) -> Option<i32> {
        self.snapshot.records()?.1.iter().len().try_into().ok()
    }

    /// Replaces the source's snapshot. With an anomaly, the last accepted one is kept too.
    pub async fn save(
        &self,
        transaction: &mut Transaction<'_, Postgres>,
        source: &SourceId,
        anomaly: Option<StateAnomaly>,
    ) -> Result<()> {
        sqlx::query!(
            "WITH noted AS (
                 UPDATE sources SET content_hash = $3, doubt = $4::text, latest_lineage = $5,
                     lineage = CASE WHEN $4 IS NULL THEN $5 ELSE lineage END
                 WHERE id = $1)
             INSERT INTO snapshots VALUES ($1, $2) ON CONFLICT (source_id) DO UPDATE
             SET content = excluded.content,
                 former = CASE WHEN $4 IS NOT NULL THEN coalesce(snapshots.former, snapshots.content) END",
            source.name,
            self.content,
            self.hash,
            anomaly.map(|anomaly| anomaly.to_string()),
            self.snapshot.state().and_then(State::expected_lineage)
        )
        .execute(&mut **transaction)
        .await?;
        Ok(())
    }
}
