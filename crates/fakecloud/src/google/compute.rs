//! Compute Engine: `sslCertificates.get` and `regionSslCertificates.get`.

use axum::Json;
use axum::response::{IntoResponse, Response};

use super::{authorize, missing};
use crate::catalog::Catalog;
use crate::estate::without;
use crate::failure::Failure;
use crate::request::Request;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let segments = request.segments();
    let (permission, project, region, name) = match (request.method.as_str(), segments.as_slice()) {
        (
            "GET",
            &[
                "compute",
                "v1",
                "projects",
                project,
                "global",
                "sslCertificates",
                name,
            ],
        ) => ("compute.sslCertificates.get", project, None, name),
        (
            "GET",
            &[
                "compute",
                "v1",
                "projects",
                project,
                "regions",
                region,
                "sslCertificates",
                name,
            ],
        ) => (
            "compute.regionSslCertificates.get",
            project,
            Some(region),
            name,
        ),
        _ => return Err(Failure::Unsupported),
    };
    authorize(&catalog.estate.faults, permission, project)?;
    let found = catalog.estate.compute_ssl.iter().find(|found| {
        found["project"] == project && found["name"] == name && found["region"].as_str() == region
    });
    let certificate = found.ok_or_else(|| missing(name))?;
    Ok(Json(without(certificate, &["project"])).into_response())
}
