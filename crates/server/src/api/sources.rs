use axum::Extension;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::Answer;
use crate::http::extract::{Body, NoParams, Params};
use crate::service::sources::{Polled, SourceChoice};
use crate::service::{Caller, List, Problem, Shared};

/// List all sources, the unhealthy ones first
#[utoipa::path(get, path = "/sources", tag = "sources", responses((status = OK, body = List<SourceHealth>)))]
pub async fn list(
    State(service): State<Shared>,
    _: Params<NoParams>,
) -> Answer<List<SourceHealth>> {
    service.sources().await.map(Json)
}

/// Read a source now
///
/// For a pipeline to call after `apply`. A state brings its zones and certificates with it. Calls
/// that arrive before a read begins share it, and the request budget holds.
#[utoipa::path(post, path = "/sources/poll", tag = "sources", request_body = SourceChoice, responses((status = ACCEPTED, body = Polled)))]
pub async fn poll(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<(StatusCode, Json<Polled>), Problem> {
    let polled = service.poll(&source, &caller).await?;
    Ok((StatusCode::ACCEPTED, Json(polled)))
}

/// Give up an unhealthy state
///
/// What it declared is forgotten, so whatever of that is still live becomes `unmanaged`.
#[utoipa::path(post, path = "/sources/retire", tag = "sources", request_body = SourceChoice, responses((status = NO_CONTENT)))]
pub async fn retire(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<StatusCode, Problem> {
    service.retire(&source, &caller).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the destinations of alerts
#[utoipa::path(get, path = "/destinations", tag = "alerts", responses((status = OK, body = List<DestinationHealth>)))]
pub async fn destinations(
    State(service): State<Shared>,
    _: Params<NoParams>,
) -> Answer<List<DestinationHealth>> {
    service.destinations().await.map(Json)
}
