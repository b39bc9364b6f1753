//! Route 53's read operations.

mod health_checks;
mod listing;
mod records;
mod tags;
mod zones;

use axum::response::Response;

use super::xml;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let segments = request.segments();
    let Some((&"2013-04-01", path)) = segments.split_first() else {
        return Err(Failure::Unsupported);
    };
    let (operation, outcome) = match (request.method.as_str(), path) {
        ("GET", ["hostedzone"]) => ("ListHostedZones", zones::list(catalog, request)),
        ("GET", ["hostedzone", id]) => ("GetHostedZone", zones::get(catalog, id)),
        ("GET", ["hostedzone", id, "rrset"]) => {
            ("ListResourceRecordSets", records::list(catalog, id, request))
        }
        ("GET", ["healthcheck"]) => ("ListHealthChecks", health_checks::list(catalog, request)),
        ("GET", ["healthcheck", id]) => ("GetHealthCheck", health_checks::get(catalog, id)),
        ("GET", ["tags", kind, id]) => ("ListTagsForResource", tags::of_one(catalog, kind, id)),
        ("POST", ["tags", kind]) => ("ListTagsForResources", tags::of_many(catalog, kind, request)),
        _ => return Err(Failure::Unsupported),
    };
    // A denial comes first, so that it does not reveal whether the resource exists.
    catalog.estate.faults.authorize(&format!("route53:{operation}"))?;
    Ok(xml::success(operation, &outcome?))
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    xml::error(failure, "InvalidInput")
}
