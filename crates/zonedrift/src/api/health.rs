use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use tokio::time::timeout;

use super::{Api, Problem};

/// Kubernetes gives a probe one second.
const PING_TIMEOUT: Duration = Duration::from_millis(900);

/// A failed liveness probe restarts the pod, so this depends on no database and no cloud.
pub async fn alive() -> &'static str {
    "ok\n"
}

pub async fn ready(State(api): State<Arc<Api>>) -> Result<&'static str, Problem> {
    match timeout(PING_TIMEOUT, api.store()?.ping()).await {
        Ok(Ok(())) => Ok("ok\n"),
        _ => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "The database cannot be reached.")),
    }
}
