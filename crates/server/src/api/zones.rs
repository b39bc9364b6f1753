use axum::Json;

use super::JsonResult;
use crate::http::extract::{Id, NoParams, Params};
use crate::service::list::LabelledPaging;
use crate::service::records::{Record, RecordParams};
use crate::service::zones::Zone;
use crate::service::{List, ScopedService};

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
