use axum::Json;
use axum::http::StatusCode;
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::JsonResult;
use crate::http::extract::{Body, NoParams, Params};
use crate::service::sources::{Polled, SourceChoice, SourceParams};
use crate::service::{List, Problem, ScopedService};

/// List all sources, the unhealthy ones first
#[utoipa::path(get, path = "/sources", tag = "sources", params(SourceParams), responses((status = OK, body = List<SourceHealth>)))]
pub async fn list(
    service: ScopedService,
    Params(params): Params<SourceParams>,
) -> JsonResult<List<SourceHealth>> {
    service.sources(&params).await.map(Json)
}

/// Read a source now
///
/// Call this from a pipeline after `apply`. Polling a state also polls its zones and certificates.
/// Calls that arrive before a read begins share that read, and rate limits still apply.
#[utoipa::path(post, path = "/sources/poll", tag = "sources", request_body = SourceChoice, responses((status = ACCEPTED, body = Polled)))]
pub async fn poll(
    service: ScopedService,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<(StatusCode, Json<Polled>), Problem> {
    let polled = service.poll(&source).await?;
    Ok((StatusCode::ACCEPTED, Json(polled)))
}

/// Retire an unhealthy state
///
/// zonedrift forgets the state's resources, so its records that still exist are reported as
/// `unmanaged`.
#[utoipa::path(post, path = "/sources/retire", tag = "sources", request_body = SourceChoice, responses((status = NO_CONTENT),
    (status = CONFLICT, description = "The config still names it, so it would come back", body = Problem, content_type = "application/problem+json")))]
pub async fn retire(
    service: ScopedService,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<StatusCode, Problem> {
    service.retire(&source).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the destinations of alerts
#[utoipa::path(get, path = "/destinations", tag = "alerts", responses((status = OK, body = List<DestinationHealth>)))]
pub async fn destinations(
    service: ScopedService,
    _: Params<NoParams>,
) -> JsonResult<List<DestinationHealth>> {
    service.destinations().await.map(Json)
}
