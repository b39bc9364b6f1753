//! The history of records: each zone's record sets as they were last read, and every change to them.

pub(crate) mod announcements;
mod changes;
pub(crate) mod declarations;
mod past;
pub(crate) mod recording;
mod retention;
mod sensitive;

use sqlx::{Postgres, Transaction};
use zonedrift_model::{Provider, RecordKey, RecordSet, ZoneId};

pub use self::changes::ChangeQuery;
use crate::{Result, StoreError, without_nul};

/// Gives two spellings of the same values the same digest. The rules for that are the engine's.
pub type Fingerprint = fn(Provider, &RecordSet) -> String;

/// Limits the memory that one statement's parameters take.
const ROWS_PER_STATEMENT: usize = 2000;

/// The columns `name`, `type` and `set_identifier`.
pub(crate) fn key_columns(key: &RecordKey) -> [String; 3] {
    [
        key.name.as_str(),
        key.record_type.as_str(),
        key.set_identifier.as_deref().unwrap_or_default(),
    ]
    .map(without_nul)
}

fn key(name: String, record_type: &str, set_identifier: &str) -> Result<RecordKey> {
    Ok(RecordKey::new(
        serde_json::from_value(name.into())?,
        record_type,
        Some(set_identifier),
    ))
}

pub(crate) fn zone_id(text: &str) -> Result<ZoneId> {
    ZoneId::parse(text).ok_or_else(|| StoreError::Corrupt("not the id of a zone".into()))
}

/// Makes the other writers of these zones' histories wait, so that a change to a record and the change to
/// its declaration cannot miss each other.
async fn lock_zones(transaction: &mut Transaction<'_, Postgres>, zones: &[String]) -> Result<()> {
    sqlx::query!(
        "SELECT FROM zone_histories WHERE id = ANY($1) ORDER BY id FOR UPDATE",
        zones
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}
