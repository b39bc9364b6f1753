//! Connections that outlast neither a dead network path nor a frozen process.

use std::io;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool};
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
        .after_connect(|connection, _| Box::pin(limit_lock_waits(connection)))
        .before_acquire(|connection, _| Box::pin(answers(connection)))
        .after_release(|connection, _| {
            // Or each would keep buffers the size of the largest snapshot that it ever carried.
            connection.shrink_buffers();
            Box::pin(answers(connection))
        })
        .connect_lazy_with(options)
}

/// Postgres does not notice that the client of a waiting statement has left, so they would pile up.
async fn limit_lock_waits(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query("SET lock_timeout = '15s'").execute(connection).await.map(drop)
}

/// Only an error makes the pool drop a connection without a goodbye, which could hang as well.
async fn answers(connection: &mut PgConnection) -> sqlx::Result<bool> {
    timeout(PING_TIMEOUT, connection.ping()).await.map_err(io::Error::from)??;
    Ok(true)
}
