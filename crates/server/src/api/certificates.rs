use axum::Json;
use axum::response::IntoResponse;
use zonedrift_model::overview::CertificateOverview;

use super::JsonResult;
use crate::http::extract::{Id, NoParams, Params};
use crate::service::certificates::CertificateParams;
use crate::service::{List, Problem, ScopedService};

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

/// Export certificates as CSV
///
/// Without `limit`, all matching certificates are exported.
#[utoipa::path(get, path = "/certificates.csv", tag = "certificates", params(CertificateParams),
    responses((status = OK, body = String, content_type = "text/csv", headers(("Zonedrift-Complete" = bool, description = "The `complete` of a list")))))]
pub async fn export(
    service: ScopedService,
    Params(params): Params<CertificateParams>,
) -> Result<impl IntoResponse, Problem> {
    service.certificates_as_csv(params).await
}
