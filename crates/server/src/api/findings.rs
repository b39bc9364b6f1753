use axum::Json;
use axum::response::IntoResponse;
use zonedrift_model::UndoFile;

use super::JsonResult;
use crate::http::extract::{Body, Id, NoParams, Params};
use crate::service::findings::{
    Acknowledgement, AdvisedFinding, FindingParams, FindingWithHistory,
};
use crate::service::{List, Problem, ScopedService};

/// List findings
#[utoipa::path(get, path = "/findings", tag = "findings", params(FindingParams), responses((status = OK, body = List<AdvisedFinding>)))]
pub async fn list(
    service: ScopedService,
    Params(params): Params<FindingParams>,
) -> JsonResult<List<AdvisedFinding>> {
    service.advised_findings(&params).await.map(Json)
}

/// Export findings as CSV
///
/// Without `limit`, all matching findings are exported. A cell that a spreadsheet would run as a
/// formula is prefixed with `'`.
#[utoipa::path(
    get, path = "/findings.csv", tag = "findings", params(FindingParams),
    responses((
        status = OK, body = String, content_type = "text/csv",
        headers(("Zonedrift-Complete" = bool, description = "The `complete` of a list")),
    )),
)]
pub async fn export(
    service: ScopedService,
    Params(params): Params<FindingParams>,
) -> Result<impl IntoResponse, Problem> {
    service.findings_as_csv(params).await
}

/// One finding, with its history
#[utoipa::path(get, path = "/findings/{id}", tag = "findings", params(("id" = String, Path)), responses((status = OK, body = FindingWithHistory)))]
pub async fn show(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
) -> JsonResult<FindingWithHistory> {
    service.finding(&id).await.map(Json)
}

/// Get the undo file for a finding's latest repair
///
/// Save the response, and pass it to `zonedrift reconcile --undo`.
#[utoipa::path(get, path = "/findings/{id}/undo", tag = "findings", params(("id" = String, Path)), responses((status = OK, body = Object)))]
pub async fn undo(service: ScopedService, Id(id): Id, _: Params<NoParams>) -> JsonResult<UndoFile> {
    service.undo_file(&id).await.map(Json)
}

/// Acknowledge a finding
///
/// This stops its reminders, until it is resolved or gets worse.
#[utoipa::path(
    post, path = "/findings/{id}/acknowledge", tag = "findings", params(("id" = String, Path)),
    request_body = Acknowledgement,
    responses(
        (status = OK, body = FindingWithHistory),
        (status = CONFLICT, description = "It is not open, or is acknowledged and `replace` is false", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn acknowledge(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
    Body(new): Body<Acknowledgement>,
) -> JsonResult<FindingWithHistory> {
    service.acknowledge(&id, &new).await.map(Json)
}

/// Withdraw an acknowledgement
#[utoipa::path(
    delete, path = "/findings/{id}/acknowledge", tag = "findings", params(("id" = String, Path)),
    responses(
        (status = OK, body = FindingWithHistory),
        (status = CONFLICT, description = "It is not open", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn unacknowledge(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
) -> JsonResult<FindingWithHistory> {
    service.unacknowledge(&id).await.map(Json)
}
