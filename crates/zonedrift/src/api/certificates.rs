use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_engine::overview::{CertificateOverview, Health};
use zonedrift_store::Topic;

use super::extract::{Id, NoParams, Params};
use super::list::{Cursor, Limit, List, Paging};
use super::{Answer, Problem, Shared};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CertificateParams {
    pub health: Option<Health>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

/// List certificates, those that expire next first
#[utoipa::path(get, path = "/certificates", tag = "certificates", params(CertificateParams), responses((status = OK, body = List<CertificateOverview>)))]
pub async fn list(
    State(api): State<Shared>,
    Params(CertificateParams {
        health,
        cursor,
        limit,
    }): Params<CertificateParams>,
) -> Answer<List<CertificateOverview>> {
    api.list_facts(
        Topic::Certificates,
        health.map(Into::into),
        Paging { cursor, limit },
    )
    .await
}

/// One certificate
#[utoipa::path(get, path = "/certificates/{id}", tag = "certificates", params(("id" = String, Path)), responses((status = OK, body = CertificateOverview)))]
pub async fn show(
    State(api): State<Shared>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Answer<CertificateOverview> {
    let certificate: Option<CertificateOverview> = api.fact(Topic::Certificates, &id).await?;
    certificate
        .map(Into::into)
        .ok_or_else(|| Problem::not_found("No certificate with this id is watched."))
}
