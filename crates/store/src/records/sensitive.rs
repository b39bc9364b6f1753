//! Keeps the values that a state marks as sensitive out of the history. It outlives the snapshots, so
//! they are erased, and not only hidden.

use std::collections::BTreeSet;

use sqlx::{Postgres, Transaction};
use zonedrift_model::RecordKey;

use super::key_columns;
use crate::{Lease, Result, Store};

/// Makes a change to the list of sensitive records wait for this transaction, so that it erases what this writes.
pub(super) async fn lock_list_shared(transaction: &mut Transaction<'_, Postgres>) -> Result<()> {
    sqlx::query!(
        "SELECT FROM pg_advisory_xact_lock_shared('sensitive_records'::regclass::integer, 0)"
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

impl Store {
    /// Replaces the list, and erases the past values of the records that are new to it.
    pub async fn set_sensitive_records(&self, lease: &Lease, keys: &[RecordKey]) -> Result<()> {
        let (names, types): (Vec<_>, Vec<_>) = keys
            .iter()
            .map(key_columns)
            .map(|[name, record_type, _]| (name, record_type))
            .unzip();
        // The lock below holds up every read of a changed zone, so it is taken only for a change.
        let stored = sqlx::query!("SELECT name, type FROM sensitive_records")
            .fetch_all(&self.pool)
            .await?;
        if BTreeSet::from_iter(stored.iter().map(|row| (&row.name, &row.r#type)))
            == names.iter().zip(&types).collect()
        {
            return Ok(());
        }
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "SELECT FROM pg_advisory_xact_lock('sensitive_records'::regclass::integer, 0)"
        )
        .execute(&mut *transaction)
        .await?;
        sqlx::query!(
            r#"WITH wanted AS (
                   SELECT name COLLATE "C", type COLLATE "C" FROM unnest($1::text[], $2::text[]) AS _ (name, type)
               ), dropped AS (
                   DELETE FROM sensitive_records WHERE (name, type) NOT IN (SELECT * FROM wanted)
               ), added AS (
                   INSERT INTO sensitive_records SELECT * FROM wanted ON CONFLICT DO NOTHING RETURNING *
               ), places AS (
                   SELECT zone_histories.id AS zone, added.* FROM added JOIN zone_histories
                   ON right('.' || added.name, length(zone_histories.name) + 1) = '.' || zone_histories.name
               ), live AS (
                   UPDATE live_records SET data = concealed(data), targets = NULL
                   WHERE (zone, name, type) IN (SELECT * FROM places)
               )
               UPDATE record_changes SET before = concealed(before), after = concealed(after)
               WHERE (zone, name, type) IN (SELECT * FROM places)"#,
            &names, &types
        ).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
