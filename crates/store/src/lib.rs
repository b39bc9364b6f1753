//! Everything that is kept in Postgres, and all the SQL. Postgres is the only coordination between
//! replicas, and its clock the only one that they compare.

mod actions;
mod attributions;
mod budgets;
pub mod embedded;
mod error;
mod evaluations;
mod facts;
mod findings;
mod history;
mod leases;
mod outbox;
mod page;
mod pool;
mod reads;
mod remarks;
mod repairs;
mod retention;
mod silences;
mod sources;
mod troubles;

pub use actions::Action;
pub use attributions::Inquiry;
pub use error::StoreError;
pub use evaluations::{Coverage, Verdict};
pub use facts::{Fact, FactQuery, Topic};
pub use findings::{FindingFilter, Position, Sort, StoredFinding};
pub use history::{Count, EventQuery, HourlyCount, StoredEvent};
use jiff::Timestamp;
pub use leases::Lease;
pub use outbox::{Batch, DestinationHealth};
pub use page::Page;
pub use reads::{Schedule, Turn};
pub use repairs::{Conclusion, OpenRepair};
pub use sources::{SourceHealth, SourceStatus, Stored};
use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres, Row, Transaction};

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    /// Connects only when first used.
    pub fn at(url: &str) -> Result<Self> {
        let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
        let options = url.parse().ok().filter(|_| is_postgres).ok_or(StoreError::Url)?;
        Ok(Self::with(options))
    }

    fn with(options: PgConnectOptions) -> Self {
        let options = options.application_name("zonedrift").disable_statement_logging();
        Self { pool: pool::lazy(options) }
    }

    /// With connections of its own, so that a flood of requests cannot keep a lease from being renewed.
    pub fn separate(&self) -> Self {
        Self::with(self.pool.connect_options().as_ref().clone())
    }

    /// Replicas may all call this at once: sqlx holds a lock meanwhile.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.connect_to_migrate().await?;
        // A replica that freezes here must not keep that lock. Old servers lack the first setting.
        let limit = "SELECT set_config(name, '10s', false) FROM pg_settings
                     WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout')";
        sqlx::query(limit).execute(&mut connection).await?;
        sqlx::migrate!("../../migrations").run_direct(None, &mut connection, false).await?;
        Ok(connection.close().await?)
    }

    /// Whether a daemon could start on it.
    pub async fn try_connection(&self) -> Result<()> {
        let mut connection = self.connect_to_migrate().await?;
        let is_read_only = "SELECT current_setting('transaction_read_only')::bool";
        match sqlx::query_scalar(is_read_only).fetch_one(&mut connection).await? {
            true => Err(StoreError::ReadOnly),
            false => Ok(connection.close().await?),
        }
    }

    async fn connect_to_migrate(&self) -> Result<PgConnection> {
        let mut connection = self.connect().await?;
        let may_create = "SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)";
        match sqlx::query_scalar(may_create).fetch_one(&mut connection).await? {
            true => Ok(connection),
            false => Err(StoreError::MayNotCreate),
        }
    }

    /// Not through the pool, which would report any cause as its own timeout.
    async fn connect(&self) -> Result<PgConnection> {
        let options = self.pool.connect_options();
        let connecting = tokio::time::timeout(pool::CONNECT_TIMEOUT, options.connect());
        Ok(connecting.await.map_err(|_| sqlx::Error::PoolTimedOut)??)
    }

    /// A process that freezes in mid-transaction would otherwise keep its locks for ever.
    async fn begin(&self) -> Result<Transaction<'static, Postgres>> {
        let begin = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'";
        Ok(self.pool.begin_with(begin).await?)
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

fn time(row: &PgRow, column: &str) -> Result<Option<Timestamp>> {
    Ok(row.try_get::<Option<jiff_sqlx::Timestamp>, _>(column)?.map(jiff_sqlx::Timestamp::to_jiff))
}

/// Postgres takes no NUL in text.
fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}

/// Until the transaction ends, nobody else adds an event, so their ids become visible in order.
async fn lock_events(transaction: &mut Transaction<'_, Postgres>) -> Result<()> {
    let lock = "SELECT pg_advisory_xact_lock('events'::regclass::integer, 0)";
    sqlx::raw_sql(lock).execute(&mut **transaction).await?;
    Ok(())
}
