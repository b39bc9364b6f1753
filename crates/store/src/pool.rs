//! The connection pool, with checks that discard connections after a network failure or a failover.

use std::io;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, Row};
use tokio::time::timeout;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
const CONNECTIONS: u32 = 8;

/// Uses its own health checks, because sqlx's ping has no timeout: after a failover, dead
/// connections would stay in the pool forever.
pub fn lazy(options: PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(prepare(connection)))
        .before_acquire(|connection, _| Box::pin(check_writable(connection)))
        .after_release(|connection, _| {
            // Otherwise each connection keeps buffers as large as the largest snapshot that it has
            // transferred.
            connection.shrink_buffers();
            Box::pin(check_alive(connection))
        })
        .connect_lazy_with(options)
}

pub async fn is_read_only(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let setting = sqlx::raw_sql("SELECT current_setting('transaction_read_only')::bool");
    setting.fetch_one(connection).await?.try_get(0)
}

/// Sets timeouts, because Postgres keeps running a statement after its client has gone, and these
/// would pile up.
async fn prepare(connection: &mut PgConnection) -> sqlx::Result<()> {
    check_writable(connection).await?;
    let limits = sqlx::raw_sql("SET lock_timeout = '15s'; SET statement_timeout = '60s'");
    limits.execute(connection).await.map(drop)
}

/// Rejects a connection to a standby. After a failover the address can point to one for a while,
/// and a new connection may reach the primary.
async fn check_writable(connection: &mut PgConnection) -> sqlx::Result<bool> {
    if timeout(PING_TIMEOUT, is_read_only(connection))
        .await
        .map_err(io::Error::from)??
    {
        return Err(io::Error::other("the server is read-only").into());
    }
    Ok(true)
}

/// Fails with an error and not `Ok(false)`, which would make the pool close the connection
/// gracefully and could hang as well.
async fn check_alive(connection: &mut PgConnection) -> sqlx::Result<bool> {
    timeout(PING_TIMEOUT, connection.ping())
        .await
        .map_err(io::Error::from)??;
    Ok(true)
}
