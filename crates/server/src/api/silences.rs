use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use zonedrift_model::Silence;

use super::JsonResult;
use crate::http::extract::{Body, Id, NoParams, Params};
use crate::service::silences::NewSilence;
use crate::service::{Caller, List, Problem, Shared};

/// List the active silences, newest first
#[utoipa::path(get, path = "/silences", tag = "alerts", responses((status = OK, body = List<Silence>)))]
pub async fn list(State(service): State<Shared>, _: Params<NoParams>) -> JsonResult<List<Silence>> {
    service.silences().await.map(Json)
}

/// Silence the findings that match
///
/// They are still detected and listed. One that is open when the silence ends is alerted then.
#[utoipa::path(post, path = "/silences", tag = "alerts", request_body = NewSilence, responses((status = CREATED, body = Silence)))]
pub async fn create(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(new): Body<NewSilence>,
) -> Result<(StatusCode, Json<Silence>), Problem> {
    let silence = service.add_silence(&new, &caller).await?;
    Ok((StatusCode::CREATED, Json(silence)))
}

/// End a silence now
#[utoipa::path(delete, path = "/silences/{id}", tag = "alerts", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
pub async fn end(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Result<StatusCode, Problem> {
    service.end_silence(&id, &caller).await?;
    Ok(StatusCode::NO_CONTENT)
}
