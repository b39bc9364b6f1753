//! The routes for Kubernetes and Prometheus, which need no token.

use std::time::Duration;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use tokio::time::timeout;

use crate::service::{Problem, Shared};

/// Kubernetes gives a probe one second.
const PING_TIMEOUT: Duration = Duration::from_millis(900);

/// Liveness probe
///
/// A failed liveness probe restarts the pod, so this depends on no database and no cloud.
#[utoipa::path(get, path = "/healthz", tag = "daemon", security(()), responses((status = OK, body = String)))]
pub async fn alive() -> &'static str {
    "ok\n"
}

/// Readiness probe: the database is migrated and accepts writes
#[utoipa::path(
    get, path = "/readyz", tag = "daemon", security(()),
    responses(
        (status = OK, body = String),
        (status = SERVICE_UNAVAILABLE, body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn ready(State(service): State<Shared>) -> Result<&'static str, Problem> {
    match timeout(PING_TIMEOUT, service.migrated_store()?.ping()).await {
        Ok(Ok(())) => Ok("ok\n"),
        Ok(Err(cause)) => Err(Problem::unavailable(&format!(
            "The database cannot be used: {cause}."
        ))),
        Err(_) => Err(Problem::unavailable("The database cannot be reached.")),
    }
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "daemon", security(()),
    responses((status = OK, body = String, content_type = "application/openmetrics-text")),
)]
pub async fn metrics(State(service): State<Shared>) -> impl IntoResponse {
    let text = service.metrics().await;
    (
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        text,
    )
}
