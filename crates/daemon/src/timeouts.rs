//! Timeouts for database calls. One connection can hang while others still work, and its caller
//! would then wait forever under a lease that keeps being renewed.

use std::time::Duration;

use anyhow::Context;
use tokio::time::timeout;
use zonedrift_store::StoreError;

/// Longer than a frozen replica's transaction can block another, which is ten seconds.
const SHORT_TIMEOUT: Duration = Duration::from_secs(12);
pub const LONG_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// For a call that touches a few rows.
pub async fn with_short_timeout<T>(
    call: impl Future<Output = Result<T, StoreError>>,
) -> anyhow::Result<T> {
    within(SHORT_TIMEOUT, call).await
}

/// For a call whose work grows with the count of records or findings.
pub async fn with_long_timeout<T>(
    call: impl Future<Output = Result<T, StoreError>>,
) -> anyhow::Result<T> {
    within(LONG_TIMEOUT, call).await
}

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, StoreError>>,
) -> anyhow::Result<T> {
    let answer = timeout(limit, call).await.ok();
    Ok(answer.with_context(|| format!("the database did not answer within {limit:?}"))??)
}
