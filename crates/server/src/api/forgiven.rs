//! Routes for the differences that are not findings: equivalent values, and ignored findings.

use axum::Json;
use zonedrift_model::{Equivalence, Ignored};

use super::JsonResult;
use crate::http::extract::{NoParams, Params};
use crate::service::forgiven::{EquivalenceParams, IgnoredParams, Rule};
use crate::service::{List, ScopedService};

/// List the equivalence rules, with how much each forgives
#[utoipa::path(get, path = "/rules", tag = "forgiven", responses((status = OK, body = List<Rule>)))]
pub async fn rules(service: ScopedService, _: Params<NoParams>) -> JsonResult<List<Rule>> {
    service.rules().await.map(Json)
}

/// List the differences that rules forgive
#[utoipa::path(get, path = "/equivalences", tag = "forgiven", params(EquivalenceParams), responses((status = OK, body = List<Equivalence>)))]
pub async fn equivalences(
    service: ScopedService,
    Params(params): Params<EquivalenceParams>,
) -> JsonResult<List<Equivalence>> {
    service.equivalences(&params).await.map(Json)
}

/// List the findings that are ignored
#[utoipa::path(get, path = "/ignored", tag = "forgiven", params(IgnoredParams), responses((status = OK, body = List<Ignored>)))]
pub async fn ignored(
    service: ScopedService,
    Params(params): Params<IgnoredParams>,
) -> JsonResult<List<Ignored>> {
    service.ignored(&params).await.map(Json)
}
