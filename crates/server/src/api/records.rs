use axum::Json;

use super::JsonResult;
use crate::http::extract::{NoParams, Params};
use crate::service::history::{
    Change, ChangeParams, LiveRecord, LiveRecords, NameParams, RecordedZone, TargetParams,
};
use crate::service::{List, Problem, ScopedService};

/// List the record sets of a name in every zone, now or at any time
#[utoipa::path(get, path = "/records", tag = "history", params(NameParams), responses((status = OK, body = LiveRecords)))]
pub async fn of_name(
    service: ScopedService,
    Params(params): Params<NameParams>,
) -> JsonResult<LiveRecords> {
    service.records_of_name(&params).await.map(Json)
}

/// List the live record sets that point at a name
#[utoipa::path(get, path = "/records/pointers", tag = "history", params(TargetParams), responses((status = OK, body = List<LiveRecord>)))]
pub async fn pointers(
    service: ScopedService,
    Params(params): Params<TargetParams>,
) -> JsonResult<List<LiveRecord>> {
    service.pointers(&params.target).await.map(Json)
}

/// List the changes to records, the newest first
#[utoipa::path(get, path = "/records/changes", tag = "history", params(ChangeParams), responses(
    (status = OK, body = List<Change>),
    (status = NOT_FOUND, description = "No such zone has a history", body = Problem, content_type = "application/problem+json")))]
pub async fn changes(
    service: ScopedService,
    Params(params): Params<ChangeParams>,
) -> JsonResult<List<Change>> {
    service.record_changes(&params).await.map(Json)
}

/// List the zones that have a history, deleted ones too
#[utoipa::path(get, path = "/records/zones", tag = "history", responses((status = OK, body = List<RecordedZone>)))]
pub async fn zones(service: ScopedService, _: Params<NoParams>) -> JsonResult<List<RecordedZone>> {
    service.recorded_zones().await.map(Json)
}
