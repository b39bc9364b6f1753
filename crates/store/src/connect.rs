//! Migrations and connection checks. The pool reports every connection failure as a timeout, so
//! these connect directly to get the real error.

use std::time::Duration;

use sqlx::{ConnectOptions, Connection, PgConnection, Row};
use tokio::time::{sleep, timeout};

use crate::{Result, Store, StoreError, pool};

/// A healthy pool returns a connection within this time.
const DIAGNOSE_AFTER: Duration = Duration::from_millis(300);

impl Store {
    /// Runs the migrations. It is safe to call from several replicas at once, because sqlx takes an
    /// advisory lock.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.connect_to_migrate().await?;
        // These timeouts release the lock if this replica freezes. Postgres 13 has no
        // `idle_session_timeout`, hence the lookup in `pg_settings`.
        sqlx::query!(
            "SELECT set_config(name, '10s', false) FROM pg_settings
                     WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout')"
        )
        .fetch_all(&mut connection)
        .await?;
        sqlx::migrate!("../../migrations")
            .run_direct(None, &mut connection, false)
            .await?;
        Ok(connection.close().await?)
    }

    /// Checks that the database is reachable and writable, and that the role may create tables.
    pub async fn try_connection(&self) -> Result<()> {
        Ok(self.connect_to_migrate().await?.close().await?)
    }

    /// Checks that the pool can provide a writable connection.
    pub async fn ping(&self) -> Result<()> {
        let diagnosis = async {
            sleep(DIAGNOSE_AFTER).await;
            let _guard = self.diagnosing.try_lock().ok()?;
            self.connect().await.err()
        };
        tokio::select! {
            pooled = self.pool.acquire() => Ok(pooled.map(drop)?),
            Some(cause) = diagnosis => Err(cause),
        }
    }

    async fn connect_to_migrate(&self) -> Result<PgConnection> {
        let mut connection = self.connect().await?;
        if self.is_transaction_pooled(&mut connection).await? {
            return Err(StoreError::TransactionPooling);
        }
        let may_create = sqlx::query_scalar!(
            r#"SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS "may_create!""#
        );
        if may_create.fetch_one(&mut connection).await? {
            Ok(connection)
        } else {
            Err(StoreError::MayNotCreate)
        }
    }

    /// Detects a pooler in transaction mode: either two clients share a backend process, or one
    /// client's backend process changes between queries.
    async fn is_transaction_pooled(&self, first: &mut PgConnection) -> Result<bool> {
        let before = backend_pid(first).await?;
        // Ignore a failure to connect: the limit may be one connection, which is enough to migrate.
        let other = async { backend_pid(&mut self.connect().await.ok()?).await.ok() };
        let other = timeout(pool::CONNECT_TIMEOUT, other).await.ok().flatten();
        Ok(other == Some(before) || backend_pid(first).await? != before)
    }

    async fn connect(&self) -> Result<PgConnection> {
        let options = self.pool.connect_options();
        let connecting = async {
            let mut connection = options.connect().await?;
            if pool::is_read_only(&mut connection).await? {
                return Err(StoreError::ReadOnly);
            }
            Ok(connection)
        };
        timeout(pool::CONNECT_TIMEOUT, connecting)
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)?
    }
}

/// Avoids a prepared statement, which a transaction pooler may lose.
async fn backend_pid(connection: &mut PgConnection) -> Result<i32> {
    Ok(sqlx::raw_sql("SELECT pg_backend_pid()")
        .fetch_one(connection)
        .await?
        .try_get(0)?)
}
