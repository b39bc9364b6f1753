//! Route 53's operations.

mod changes;
mod health_checks;
mod listing;
mod records;
mod tags;
mod zones;

use axum::response::Response;
use serde_json::Value;

use super::xml;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

/// An operation's name and handler. The handler is given the end of the path: an id, or a kind.
type Operation<'a> = (
    &'static str,
    fn(&Catalog, &Request, &str) -> Result<Value, Failure>,
    &'a str,
);

fn operation(request: &Request) -> Option<Operation<'_>> {
    let segments = request.segments();
    Some(
        match (
            request.method.as_str(),
            segments.strip_prefix(&["2013-04-01"])?,
        ) {
            ("GET", ["hostedzone"]) => ("ListHostedZones", zones::list, ""),
            ("GET", ["hostedzone", id]) => ("GetHostedZone", zones::get, id),
            ("GET", ["hostedzone", id, "rrset"]) => ("ListResourceRecordSets", records::list, id),
            ("GET", ["hostedzone", id, "dnssec"]) => ("GetDNSSEC", zones::dnssec, id),
            ("GET", ["healthcheck"]) => ("ListHealthChecks", health_checks::list, ""),
            ("GET", ["healthcheck", id]) => ("GetHealthCheck", health_checks::get, id),
            ("GET", ["tags", _, id]) => ("ListTagsForResource", tags::of_one, id),
            ("POST", ["tags", kind]) => ("ListTagsForResources", tags::of_many, kind),
            _ => return None,
        },
    )
}

pub(crate) fn action(request: &Request) -> Option<&'static str> {
    let change = changes::zone_to_change(request).map(|_| changes::OPERATION);
    change.or(operation(request).map(|(name, ..)| name))
}

/// `None` for any other request.
pub(crate) fn write(catalog: &mut Catalog, request: &Request) -> Option<Result<Response, Failure>> {
    changes::zone_to_change(request).map(|zone| changes::change(catalog, request, zone))
}

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let (name, handle, subject) = operation(request).ok_or(Failure::Unsupported)?;
    // A denial comes first, so that it does not reveal whether the resource exists.
    catalog
        .estate
        .faults
        .authorize(&format!("route53:{name}"))?;
    Ok(xml::success(name, &handle(catalog, request, subject)?))
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    xml::error(failure, "InvalidInput")
}
