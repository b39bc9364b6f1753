//! Everything that is kept in Postgres, and all the SQL. Postgres is the only coordination between
//! replicas, and its clock the only one that they compare.

mod actions;
mod attributions;
mod budgets;
mod certificates;
mod connect;
pub mod embedded;
mod encoded;
mod error;
mod evaluations;
mod facts;
mod failures;
mod filters;
mod finding_filter;
mod findings;
mod history;
mod leases;
mod name_reads;
mod notices;
mod outbox;
mod page;
mod pool;
mod reads;
mod records;
mod remarks;
mod repairs;
mod retention;
mod search_text;
mod silences;
mod snapshot_cache;
mod sources;
mod threads;
mod troubles;
mod zone_checks;
mod zones;

use std::str::FromStr;
use std::sync::{Arc, Once};

pub use actions::{Acknowledging, Action, ActionOutcome};
pub use attributions::AttributionLookup;
pub use certificates::{CertificateFilter, CertificatePosition};
pub use error::StoreError;
pub use evaluations::{Coverage, DatabaseStatus, EvaluationResult};
pub use facts::{FactQuery, Topic};
pub use failures::JobFailure;
pub use finding_filter::FindingFilter;
pub use findings::{Position, Sort, StoredFinding};
pub use history::{Count, EventQuery, HourlyCount, StoredEvent};
use jiff::Timestamp;
pub use leases::Lease;
pub use name_reads::StartedNameRead;
pub use outbox::DestinationHealth;
pub use page::Page;
pub use reads::{PreviousRead, Schedule, StartedRead};
pub use records::{ChangeQuery, Fingerprint};
pub use repairs::{OpenRepair, RepairResult};
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use silences::Duplicates;
pub use snapshot_cache::SnapshotCache;
pub use sources::{SourceHealth, SourceStatus, SourceToRead, StoredSnapshot};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgPool, Postgres, Transaction};
use tokio::sync::Mutex;
use tracing::warn;
pub use zone_checks::{KnownZone, ZoneCheck};
pub use zones::ZonePosition;

type Result<T> = std::result::Result<T, StoreError>;

/// A connection pool, with a method for each query. Clones share the pool.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// Ensures that only one diagnostic connection is opened at a time.
    diagnosing: Arc<Mutex<()>>,
    decoded: Arc<snapshot_cache::DecodedSnapshots>,
}

impl Store {
    /// Parses a Postgres URL. No connection is made until the first query.
    pub fn at(url: &str) -> Result<Self> {
        let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
        let options = url
            .parse()
            .ok()
            .filter(|_| is_postgres)
            .ok_or(StoreError::Url)?;
        Ok(Self::with(options))
    }

    fn with(options: PgConnectOptions) -> Self {
        let options = options
            .application_name("zonedrift")
            .disable_statement_logging();
        // PgBouncer refuses a client that sets this, and no supported Postgres needs it.
        let options = options.extra_float_digits(None);
        Self {
            pool: pool::lazy(options),
            diagnosing: Arc::default(),
            decoded: Arc::default(),
        }
    }

    /// Returns a store with its own pool, so that a flood of API requests cannot block lease
    /// renewals.
    pub fn with_separate_pool(&self) -> Self {
        Self {
            decoded: self.decoded.clone(),
            ..Self::with(self.pool.connect_options().as_ref().clone())
        }
    }

    /// Sets an idle timeout, so that a process that freezes in a transaction does not hold its
    /// locks forever.
    async fn begin(&self) -> Result<Transaction<'static, Postgres>> {
        let begin = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'";
        Ok(self.pool.begin_with(begin).await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

fn time(column: Option<jiff_sqlx::Timestamp>) -> Option<Timestamp> {
    column.map(jiff_sqlx::Timestamp::to_jiff)
}

/// JSON is fetched as text and decoded row by row, so that one odd row does not fail its query.
fn json<T: DeserializeOwned>(column: &str) -> Result<T> {
    Ok(serde_json::from_str(column)?)
}

fn optional_enum<T: FromStr<Err = strum::ParseError>>(column: Option<String>) -> Result<Option<T>> {
    Ok(column.map(|name| name.parse()).transpose()?)
}

/// Returns `None` for a row that this version cannot decode. During a rolling upgrade, a newer
/// replica may have written a new kind of finding or source.
fn if_decodable<T>(row: Result<T>) -> Result<Option<T>> {
    match row {
        Ok(value) => Ok(Some(value)),
        Err(
            error @ (StoreError::Corrupt(_)
            | StoreError::Database(sqlx::Error::ColumnDecode { .. })),
        ) => {
            static WARNED: Once = Once::new();
            WARNED.call_once(|| warn!(%error, "skipping rows that this version cannot decode"));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Collects the rows, skipping those that this version cannot decode.
fn decodable_rows<T>(rows: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    rows.into_iter()
        .filter_map(|row| if_decodable(row).transpose())
        .collect()
}

/// Postgres rejects NUL in `text`.
fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}

/// Postgres rejects NUL in `jsonb` strings too.
fn without_nul_in(document: Value) -> Value {
    match document {
        Value::String(text) => without_nul(&text).into(),
        Value::Array(items) => items.into_iter().map(without_nul_in).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, value)| (name, without_nul_in(value)))
            .collect(),
        other => other,
    }
}

/// Blocks other writers of events until the transaction ends, so that event ids become visible in
/// order.
async fn lock_events(transaction: &mut Transaction<'_, Postgres>) -> Result<()> {
    sqlx::query!("SELECT FROM pg_advisory_xact_lock('events'::regclass::integer, 0)")
        .execute(&mut **transaction)
        .await?;
    Ok(())
}
