//! Certificate Manager: `certificates.get`, `certificates.list` and `dnsAuthorizations.get`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::{authorize, error, missing};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

/// A resource is found under its `name` as the estate spells it, with a project id or number.
pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let segments = request.segments();
    if let ("GET", &["v1", "projects", project, "locations", "-", "certificates"]) =
        (request.method.as_str(), segments.as_slice())
    {
        return list(catalog, request, project);
    }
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

fn list(catalog: &Catalog, request: &Request, project: &str) -> Result<Response, Failure> {
    let estate = &catalog.estate;
    authorize(&estate.faults, "certificatemanager.certs.list", project)?;
    let own = estate.certificate_manager.iter().filter(|each| {
        each["name"]
            .as_str()
            .and_then(|name| name.split('/').nth(1))
            == Some(project)
    });
    let page = Page::by_position(&estate.faults, request.parameter("pageToken"), 1000, own)?;
    Ok(
        Json(json!({"certificates": page.items, "nextPageToken": page.next.unwrap_or_default()}))
            .into_response(),
    )
}
