//! Time limits for database calls. A connection can go silent while others still work, and its
//! caller would then wait for ever, under a lease that is being renewed.

use std::time::Duration;

use anyhow::Context;
use tokio::time::timeout;
use zonedrift_store::StoreError;

/// Longer than a frozen replica's transaction can make another wait.
const FOR_A_FEW_ROWS: Duration = Duration::from_secs(12);
pub const FOR_A_WHOLE_ESTATE: Duration = Duration::from_secs(5 * 60);

pub async fn promptly<T>(call: impl Future<Output = Result<T, StoreError>>) -> anyhow::Result<T> {
    within(FOR_A_FEW_ROWS, call).await
}

/// For a call whose work grows with the count of records or findings.
pub async fn patiently<T>(call: impl Future<Output = Result<T, StoreError>>) -> anyhow::Result<T> {
    within(FOR_A_WHOLE_ESTATE, call).await
}

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, StoreError>>,
) -> anyhow::Result<T> {
    let answer = timeout(limit, call).await.ok();
    Ok(answer.with_context(|| format!("the database did not answer within {limit:?}"))??)
}
