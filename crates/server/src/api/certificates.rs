use axum::Json;
use zonedrift_model::overview::CertificateOverview;

use super::JsonResult;
use crate::http::extract::{Id, NoParams, Params};
use crate::service::certificates::CertificateParams;
use crate::service::{List, ScopedService};

/// List certificates, soonest to expire first
#[utoipa::path(get, path = "/certificates", tag = "certificates", params(CertificateParams), responses((status = OK, body = List<CertificateOverview>)))]
pub async fn list(
    service: ScopedService,
    Params(params): Params<CertificateParams>,
) -> JsonResult<List<CertificateOverview>> {
    service.certificates(&params).await.map(Json)
}

/// One certificate
#[utoipa::path(get, path = "/certificates/{id}", tag = "certificates", params(("id" = String, Path)), responses((status = OK, body = CertificateOverview)))]
pub async fn show(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
) -> JsonResult<CertificateOverview> {
    service.certificate(&id).await.map(Json)
}
