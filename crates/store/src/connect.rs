//! Whether the database can be used and, if not, why. The pool reports every cause as its own
//! timeout, so these connect without it.

use std::time::Duration;

use sqlx::{ConnectOptions, Connection, PgConnection, Row};
use tokio::time::{sleep, timeout};

use crate::{Result, Store, StoreError, pool};

/// A pool that works has answered by then.
const DIAGNOSE_AFTER: Duration = Duration::from_millis(300);

impl Store {
    /// Replicas may all call this at once: sqlx holds a lock meanwhile.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.connect_to_migrate().await?;
        // A replica that freezes here must not keep that lock. Old servers lack the first setting.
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

    /// Whether a daemon could start on it.
    pub async fn try_connection(&self) -> Result<()> {
        Ok(self.connect_to_migrate().await?.close().await?)
    }

    /// Whether the pool gives a connection that can write.
    pub async fn ping(&self) -> Result<()> {
        let diagnosis = async {
            sleep(DIAGNOSE_AFTER).await;
            let _only_one = self.diagnosing.try_lock().ok()?;
            self.connect().await.err()
        };
        tokio::select! {
            pooled = self.pool.acquire() => Ok(pooled.map(drop)?),
            Some(cause) = diagnosis => Err(cause),
        }
    }

    async fn connect_to_migrate(&self) -> Result<PgConnection> {
        let mut connection = self.connect().await?;
        if self.shares_its_session(&mut connection).await? {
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

    /// A pooler in transaction mode gives an idle client's server process to the next client, or
    /// gives that client another one.
    async fn shares_its_session(&self, first: &mut PgConnection) -> Result<bool> {
        let before = process_id(first).await?;
        // There may be room for only one connection, which is enough to migrate.
        let other = async { process_id(&mut self.connect().await.ok()?).await.ok() };
        let other = timeout(pool::CONNECT_TIMEOUT, other).await.ok().flatten();
        Ok(other == Some(before) || process_id(first).await? != before)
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

/// Not as a prepared statement, which such a pooler may lose.
async fn process_id(connection: &mut PgConnection) -> Result<i32> {
    Ok(sqlx::raw_sql("SELECT pg_backend_pid()")
        .fetch_one(connection)
        .await?
        .try_get(0)?)
}
