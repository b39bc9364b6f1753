use axum::Json;
use axum::extract::State;
use zonedrift_store::HourlyCount;

use super::Answer;
use crate::http::extract::{NoParams, Params};
use crate::service::summary::{Span, Summary};
use crate::service::{List, Shared};

/// Counts of everything
#[utoipa::path(get, path = "/summary", tag = "overview", responses((status = OK, body = Summary)))]
pub async fn now(State(service): State<Shared>, _: Params<NoParams>) -> Answer<Summary> {
    service.summary().await.map(Json)
}

/// Open findings, hour by hour
///
/// An hour in which nobody was watching is left out.
#[utoipa::path(get, path = "/timeseries", tag = "overview", params(Span), responses((status = OK, body = List<HourlyCount>)))]
pub async fn over_time(
    State(service): State<Shared>,
    Params(Span { since }): Params<Span>,
) -> Answer<List<HourlyCount>> {
    service.hourly_counts(since).await.map(Json)
}
