//! Compute Engine: `sslCertificates.get`, `sslCertificates.aggregatedList` and `regionSslCertificates.get`.

use std::collections::BTreeMap;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{authorize, missing};
use crate::catalog::Catalog;
use crate::estate::without;
use crate::failure::Failure;
use crate::paging::Page;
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
        (
            "GET",
            &[
                "compute",
                "v1",
                "projects",
                project,
                "aggregated",
                "sslCertificates",
            ],
        ) => return list(catalog, request, project),
        _ => return Err(Failure::Unsupported),
    };
    authorize(&catalog.estate.faults, permission, project)?;
    let found = catalog.estate.compute_ssl.iter().find(|found| {
        found["project"] == project && found["name"] == name && found["region"].as_str() == region
    });
    let certificate = found.ok_or_else(|| missing(name))?;
    Ok(Json(without(certificate, &["project"])).into_response())
}

fn list(catalog: &Catalog, request: &Request, project: &str) -> Result<Response, Failure> {
    let estate = &catalog.estate;
    authorize(&estate.faults, "compute.sslCertificates.list", project)?;
    let own = estate
        .compute_ssl
        .iter()
        .filter(|each| each["project"] == project);
    let page = Page::by_position(&estate.faults, request.parameter("pageToken"), 500, own)?;
    let mut scopes: BTreeMap<String, BTreeMap<&str, Vec<Value>>> = BTreeMap::new();
    for certificate in page.items {
        let scope = certificate["region"]
            .as_str()
            .map_or("global".into(), |region| format!("regions/{region}"));
        scopes
            .entry(scope)
            .or_default()
            .entry("sslCertificates")
            .or_default()
            .push(without(certificate, &["project"]));
    }
    Ok(Json(json!({"items": scopes, "nextPageToken": page.next})).into_response())
}
