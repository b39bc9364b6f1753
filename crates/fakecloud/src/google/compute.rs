//! Compute Engine: `sslCertificates.get`, for global certificates.

use axum::Json;
use axum::response::{IntoResponse, Response};

use super::{authorize, missing};
use crate::catalog::Catalog;
use crate::estate::without;
use crate::failure::Failure;
use crate::request::Request;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let segments = request.segments();
    let ("GET", &["compute", "v1", "projects", project, "global", "sslCertificates", name]) =
        (request.method.as_str(), segments.as_slice())
    else {
        return Err(Failure::Unsupported);
    };
    authorize(&catalog.estate.faults, "compute.sslCertificates.get", project)?;
    let mut global = catalog.estate.compute_ssl.iter().filter(|found| found["region"].is_null());
    let found = global.find(|found| found["project"] == project && found["name"] == name);
    let certificate = found.ok_or_else(|| missing(name))?;
    Ok(Json(without(certificate, &["project"])).into_response())
}
