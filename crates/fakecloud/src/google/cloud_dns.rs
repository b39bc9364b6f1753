//! Cloud DNS: `managedZones.get`, `managedZones.list` and `resourceRecordSets.list`.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{authorize, missing};
use crate::catalog::Catalog;
use crate::estate::{items, without};
use crate::failure::Failure;
use crate::faults::deny_listed;
use crate::paging::Page;
use crate::request::Request;
use crate::{Estate, Faults};

const LARGEST_PAGE: usize = 1_000;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let estate = &catalog.estate;
    let body = match (request.method.as_str(), request.segments().as_slice()) {
        ("GET", ["dns", "v1", "projects", project, "managedZones", zone]) => {
            let zone = find_zone(estate, "dns.managedZones.get", project, zone)?;
            without(zone, &["project", "rrsets"])
        }
        (
            "GET",
            [
                "dns",
                "v1",
                "projects",
                project,
                "managedZones",
                zone,
                "rrsets",
            ],
        ) => {
            let zone = find_zone(estate, "dns.resourceRecordSets.list", project, zone)?;
            list_records(&estate.faults, zone, request)?
        }
        ("GET", ["dns", "v1", "projects", project, "managedZones"]) => {
            authorize(&estate.faults, "dns.managedZones.list", project)?;
            let zones = estate
                .cloud_dns
                .iter()
                .filter(|zone| zone["project"] == *project)
                .map(|zone| without(zone, &["project", "rrsets"]));
            let page = Page::by_position(
                &estate.faults,
                request.parameter("pageToken"),
                LARGEST_PAGE,
                zones,
            )?;
            json!({"managedZones": page.items, "nextPageToken": page.next})
        }
        _ => return Err(Failure::Unsupported),
    };
    Ok(Json(body).into_response())
}

pub(super) fn find_zone<'a>(
    estate: &'a Estate,
    permission: &str,
    project: &str,
    name_or_id: &str,
) -> Result<&'a Value, Failure> {
    authorize(&estate.faults, permission, project)?;
    let mut in_project = estate
        .cloud_dns
        .iter()
        .filter(|zone| zone["project"] == project);
    let zone = in_project.find(|zone| zone["name"] == name_or_id || zone["id"] == name_or_id);
    let name = zone
        .and_then(|zone| zone["name"].as_str())
        .unwrap_or(name_or_id);
    deny_listed(&estate.faults.deny_zones, name, permission)?;
    zone.ok_or_else(|| missing(name))
}

/// The page token is the position of the page's first record set.
fn list_records(faults: &Faults, zone: &Value, request: &Request) -> Result<Value, Failure> {
    if ["type", "filter"]
        .iter()
        .any(|filter| request.parameter(filter).is_some())
    {
        return Err(Failure::Unsupported);
    }
    let token = request.number("pageToken")?;
    let asked = request.number("maxResults")?.filter(|&size| size > 0);
    let size = asked.unwrap_or(LARGEST_PAGE).min(LARGEST_PAGE);
    let is_wanted = |set: &&Value| {
        request.parameter("name").is_none_or(|name| {
            set["name"]
                .as_str()
                .is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    };
    let rest = items(&zone["rrsets"])
        .iter()
        .filter(is_wanted)
        .enumerate()
        .skip(token.unwrap_or(0));
    let page = Page::cut(faults, token, size, rest)?;

    let mut body = json!({"kind": "dns#resourceRecordSetsListResponse", "rrsets": page.items});
    if let Some(next) = page.next {
        body["nextPageToken"] = next.to_string().into();
    }
    Ok(body)
}
