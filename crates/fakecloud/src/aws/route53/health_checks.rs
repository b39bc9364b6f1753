//! ListHealthChecks and GetHealthCheck.

use serde_json::{Value, json};

use super::listing;
use crate::aws::accounts;
use crate::catalog::Catalog;
use crate::estate::id_of;
use crate::failure::Failure;
use crate::request::Request;

pub(super) fn list(catalog: &Catalog, request: &Request, _: &str) -> Result<Value, Failure> {
    let estate = &catalog.estate;
    listing::by_marker(
        estate,
        request,
        "HealthChecks",
        &estate.health_checks,
        describe,
    )
}

pub(super) fn get(catalog: &Catalog, request: &Request, id: &str) -> Result<Value, Failure> {
    Ok(json!({"HealthCheck": describe(find(catalog, request, id)?)}))
}

pub(super) fn find<'a>(
    catalog: &'a Catalog,
    request: &Request,
    id: &str,
) -> Result<&'a Value, Failure> {
    let found = catalog
        .estate
        .health_checks
        .iter()
        .find(|check| id_of(check) == id);
    let found = found.filter(|check| accounts::owns(&catalog.estate, request, check));
    found.ok_or_else(|| Failure::not_found("NoSuchHealthCheck", id))
}

fn describe(check: &Value) -> Value {
    json!({
        "Id": id_of(check),
        "CallerReference": check["CallerReference"].as_str().unwrap_or(id_of(check)),
        "HealthCheckConfig": check["HealthCheckConfig"],
        "HealthCheckVersion": check["HealthCheckVersion"].as_u64().unwrap_or(1),
        "CloudWatchAlarmConfiguration": check["CloudWatchAlarmConfiguration"],
        "LinkedService": check["LinkedService"],
    })
}
