//! Certificate Manager: `certificates.get` and `dnsAuthorizations.get`.

use axum::Json;
use axum::response::{IntoResponse, Response};

use super::{authorize, error, missing};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

/// A resource is found under its `name` as the estate spells it, with a project id or number.
pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let segments = request.segments();
    let ("GET", &["v1", "projects", project, "locations", _, collection, _]) =
        (request.method.as_str(), segments.as_slice())
    else {
        return Err(Failure::Unsupported);
    };
    let estate = &catalog.estate;
    let (permission, resources) = match collection {
        "certificates" => ("certificatemanager.certs.get", &estate.certificate_manager),
        "dnsAuthorizations" => (
            "certificatemanager.dnsauthorizations.get",
            &estate.dns_authorizations,
        ),
        _ => return Err(Failure::Unsupported),
    };
    authorize(&estate.faults, permission, project)?;
    let name = request.path.trim_start_matches("v1/");
    let found = resources.iter().find(|resource| resource["name"] == name);
    Ok(Json(found.ok_or_else(|| missing(name))?).into_response())
}

/// Unlike the older APIs, this one names a canonical status.
pub(crate) fn refuse(failure: &Failure) -> Response {
    let canonical_status = match failure {
        Failure::BadCredentials | Failure::Expired => "UNAUTHENTICATED",
        Failure::Denied { .. } | Failure::Throttled => "PERMISSION_DENIED",
        Failure::Internal => "INTERNAL",
        Failure::NotFound { .. } => "NOT_FOUND",
        Failure::Invalid(_) | Failure::Conflict(_) | Failure::Unsupported => "INVALID_ARGUMENT",
    };
    error(failure, Some(canonical_status))
}
