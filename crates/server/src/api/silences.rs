use axum::Json;
use axum::http::StatusCode;
use zonedrift_model::Silence;
use zonedrift_store::Duplicates;

use super::JsonResult;
use crate::http::extract::{Body, Id, NoParams, Params};
use crate::service::silences::{NewSilence, not_in_force};
use crate::service::{List, Problem, ScopedService};

/// List the active silences, newest first
#[utoipa::path(get, path = "/silences", tag = "alerts", responses((status = OK, body = List<Silence>)))]
pub async fn list(service: ScopedService, _: Params<NoParams>) -> JsonResult<List<Silence>> {
    service.silences().await.map(Json)
}

/// Silence the findings that match
///
/// They are still detected and listed. One that is open when the silence ends is alerted then.
#[utoipa::path(post, path = "/silences", tag = "alerts", request_body = NewSilence, responses((status = CREATED, body = Silence)))]
pub async fn create(
    service: ScopedService,
    _: Params<NoParams>,
    Body(new): Body<NewSilence>,
) -> Result<(StatusCode, Json<Silence>), Problem> {
    let silence = service.add_silence(&new, Duplicates::Allow).await?;
    Ok((StatusCode::CREATED, Json(silence)))
}

/// End a silence now
#[utoipa::path(delete, path = "/silences/{id}", tag = "alerts", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
pub async fn end(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
) -> Result<StatusCode, Problem> {
    let was_in_force = service.end_silence(&id).await?;
    was_in_force
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(not_in_force)
}
