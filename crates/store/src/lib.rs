//! Everything that is kept in Postgres, and all the SQL. Postgres is the only coordination between
//! replicas, and its clock the only one that they compare.

pub mod embedded;
mod error;
mod evaluations;
mod findings;
mod leases;
mod outbox;
mod sources;

use std::time::Duration;

pub use error::StoreError;
pub use evaluations::Coverage;
pub use findings::{FindingPage, FindingQuery, StoredFinding};
pub use leases::Lease;
pub use outbox::Waiting;
pub use sources::{Due, Outcome, SourceHealth, SourceStatus};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};

type Result<T> = std::result::Result<T, StoreError>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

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
        let pool = PgPoolOptions::new().max_connections(8).acquire_timeout(CONNECT_TIMEOUT);
        Self { pool: pool.connect_lazy_with(options) }
    }

    /// Replicas may all call this at once: sqlx holds a lock meanwhile.
    pub async fn migrate(&self) -> Result<()> {
        // Not through the pool, which would report any cause as its own timeout.
        let options = self.pool.connect_options();
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
        let mut connection = connecting.await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        sqlx::migrate!("../../migrations").run_direct(None, &mut connection, false).await?;
        Ok(connection.close().await?)
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
