//! Connections that outlast neither a dead network path, a failover nor a frozen process.

use std::io;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, Row};
use tokio::time::timeout;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(2);
const CONNECTIONS: u32 = 8;

/// sqlx pings without a time limit, so after a failover each connection that went silent would
/// keep its place in the pool for good.
pub fn lazy(options: PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(prepare(connection)))
        .before_acquire(|connection, _| Box::pin(takes_writes(connection)))
        .after_release(|connection, _| {
            // Or each would keep buffers the size of the largest snapshot that it ever carried.
            connection.shrink_buffers();
            Box::pin(answers(connection))
        })
        .connect_lazy_with(options)
}

pub async fn is_read_only(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let setting = sqlx::raw_sql("SELECT current_setting('transaction_read_only')::bool");
    setting.fetch_one(connection).await?.try_get(0)
}

/// Postgres does not notice that the client of a long statement has left, so they would pile up.
async fn prepare(connection: &mut PgConnection) -> sqlx::Result<()> {
    takes_writes(connection).await?;
    let limits = sqlx::raw_sql("SET lock_timeout = '15s'; SET statement_timeout = '60s'");
    limits.execute(connection).await.map(drop)
}

/// After a failover, an address can lead to a standby for a while. A new connection may do better.
async fn takes_writes(connection: &mut PgConnection) -> sqlx::Result<bool> {
    if timeout(PING_TIMEOUT, is_read_only(connection))
        .await
        .map_err(io::Error::from)??
    {
        return Err(io::Error::other("the server is read-only").into());
    }
    Ok(true)
}

/// Only an error makes the pool drop a connection without a goodbye, which could hang as well.
async fn answers(connection: &mut PgConnection) -> sqlx::Result<bool> {
    timeout(PING_TIMEOUT, connection.ping())
        .await
        .map_err(io::Error::from)??;
    Ok(true)
}
