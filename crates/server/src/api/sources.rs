use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::JsonResult;
use crate::http::extract::{Body, NoParams, Params};
use crate::service::sources::{Polled, SourceChoice};
use crate::service::{Caller, List, Problem, Shared};

/// List all sources, the unhealthy ones first
#[utoipa::path(get, path = "/sources", tag = "sources", responses((status = OK, body = List<SourceHealth>)))]
pub async fn list(
    State(service): State<Shared>,
    _: Params<NoParams>,
) -> JsonResult<List<SourceHealth>> {
    service.sources().await.map(Json)
}

/// Read a source now
///
/// Call this from a pipeline after `apply`. Polling a state also polls its zones and certificates.
/// Calls that arrive before a read begins share that read, and rate limits still apply.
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

/// Retire an unhealthy state
///
/// zonedrift forgets the state's resources, so its records that still exist are reported as
/// `unmanaged`.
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
) -> JsonResult<List<DestinationHealth>> {
    service.destinations().await.map(Json)
}
