use axum::Json;
use zonedrift_store::HourlyCount;

use super::JsonResult;
use crate::http::extract::{NoParams, Params};
use crate::service::summary::{CoverageReport, Span, Summary};
use crate::service::{List, ScopedService};

/// Get counts of findings, sources, zones and certificates
#[utoipa::path(get, path = "/summary", tag = "overview", responses((status = OK, body = Summary)))]
pub async fn now(service: ScopedService, _: Params<NoParams>) -> JsonResult<Summary> {
    service.summary().await.map(Json)
}

/// Open findings, hour by hour
///
/// Hours in which no evaluation ran are omitted.
#[utoipa::path(get, path = "/timeseries", tag = "overview", params(Span), responses((status = OK, body = List<HourlyCount>)))]
pub async fn over_time(
    service: ScopedService,
    Params(Span { since }): Params<Span>,
) -> JsonResult<List<HourlyCount>> {
    service.hourly_counts(since).await.map(Json)
}

/// Get how much is under Terraform, in all and by account
#[utoipa::path(get, path = "/coverage", tag = "overview", responses((status = OK, body = CoverageReport)))]
pub async fn coverage(service: ScopedService, _: Params<NoParams>) -> JsonResult<CoverageReport> {
    service.terraform_coverage().await.map(Json)
}
