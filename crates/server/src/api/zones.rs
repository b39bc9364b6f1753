use axum::Json;
use axum::response::IntoResponse;

use super::JsonResult;
use crate::http::extract::{Id, NoParams, Params};
use crate::service::list::LabelledPaging;
use crate::service::records::{Record, RecordParams};
use crate::service::zone_export::ExportParams;
use crate::service::zones::Zone;
use crate::service::{List, Problem, ScopedService};

/// List the watched zones, by name
#[utoipa::path(get, path = "/zones", tag = "zones", params(LabelledPaging), responses((status = OK, body = List<Zone>)))]
pub async fn list(
    service: ScopedService,
    Params(paging): Params<LabelledPaging>,
) -> JsonResult<List<Zone>> {
    service.zones(&paging).await.map(Json)
}

/// One zone
#[utoipa::path(
    get, path = "/zones/{id}", tag = "zones",
    params(("id" = String, Path, description = "With any `/` as `%2F`")),
    responses((status = OK, body = Zone)),
)]
pub async fn show(service: ScopedService, Id(id): Id, _: Params<NoParams>) -> JsonResult<Zone> {
    service.zone(&id).await.map(Json)
}

/// List a zone's live and declared records, by name
#[utoipa::path(
    get, path = "/zones/{id}/records", tag = "zones",
    params(("id" = String, Path, description = "With any `/` as `%2F`"), RecordParams),
    responses((status = OK, body = List<Record>)),
)]
pub async fn records(
    service: ScopedService,
    Id(id): Id,
    Params(params): Params<RecordParams>,
) -> JsonResult<List<Record>> {
    service.records(&id, &params).await.map(Json)
}

/// Download a zone as it was at any time, as a zone file or as Terraform
#[utoipa::path(get, path = "/zones/{id}/export", tag = "history",
    params(("id" = String, Path, description = "With any `/` as `%2F`. A name will do if only one zone has it"), ExportParams),
    responses(
        (status = OK, body = String, content_type = "text/plain",
         headers(("Zonedrift-Omitted" = usize, description = "How many record sets are only named in a comment"))),
        (status = CONFLICT, description = "Several zones have this name", body = Problem, content_type = "application/problem+json")))]
pub async fn export(
    service: ScopedService,
    Id(id): Id,
    Params(params): Params<ExportParams>,
) -> Result<impl IntoResponse, Problem> {
    service.export_zone(&id, &params).await
}
