//! The routes for Kubernetes and Prometheus, which need no token.

use std::time::Duration;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use tokio::time::timeout;

use super::{Problem, Shared};
use crate::metrics::gather;

/// Kubernetes gives a probe one second.
const PING_TIMEOUT: Duration = Duration::from_millis(900);
/// Prometheus gives a scrape ten.
const GATHER_TIMEOUT: Duration = Duration::from_secs(4);

/// A failed liveness probe restarts the pod, so this depends on no database and no cloud.
pub async fn alive() -> &'static str {
    "ok\n"
}

pub async fn ready(State(api): State<Shared>) -> Result<&'static str, Problem> {
    match timeout(PING_TIMEOUT, api.store()?.ping()).await {
        Ok(Ok(())) => Ok("ok\n"),
        _ => Err(Problem::unavailable("The database cannot be reached.")),
    }
}

pub async fn metrics(State(api): State<Shared>) -> impl IntoResponse {
    let stored = async { gather(api.store().ok()?, &api.settings().destinations()).await.ok() };
    let text = api.metrics.encode(timeout(GATHER_TIMEOUT, stored).await.ok().flatten());
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
