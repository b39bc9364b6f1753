//! Cloud DNS: `changes.create`, which is all or nothing.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::cloud_dns::find_zone;
use super::missing;
use crate::catalog::Catalog;
use crate::estate::items;
use crate::failure::Failure;
use crate::request::Request;

const PERMISSION: &str = "dns.changes.create";

/// `None` for any other request.
pub(crate) fn write(catalog: &mut Catalog, request: &Request) -> Option<Result<Response, Failure>> {
    match (request.method.as_str(), &request.segments()[..]) {
        (
            "POST",
            [
                "dns",
                "v1",
                "projects",
                project,
                "managedZones",
                zone,
                "changes",
            ],
        ) => Some(change(catalog, request, project, zone)),
        _ => None,
    }
}

fn change(
    catalog: &mut Catalog,
    request: &Request,
    project: &str,
    zone: &str,
) -> Result<Response, Failure> {
    let zone = find_zone(&catalog.estate, PERMISSION, project, zone)?.clone();
    catalog
        .estate
        .authorize_write(request.bearer_token().unwrap_or_default(), PERMISSION)?;
    let change: Value =
        serde_json::from_slice(&request.body).map_err(|_| Failure::Invalid("Invalid JSON"))?;
    let mut sets = items(&zone["rrsets"]).to_vec();
    let find = |sets: &[Value], set: &Value| {
        sets.iter()
            .position(|other| other["name"] == set["name"] && other["type"] == set["type"])
    };
    let [deletions, additions] = ["deletions", "additions"].map(|list| items(&change[list]));
    for (list, others, alone) in [
        (deletions, additions, "delete"),
        (additions, deletions, "create"),
    ] {
        for set in list {
            let verb = if find(others, set).is_some() {
                "update"
            } else {
                alone
            };
            catalog
                .estate
                .faults
                .authorize(&format!("dns.resourceRecordSets.{verb}"))?;
        }
    }
    for set in deletions {
        let position = find(&sets, set).ok_or_else(|| missing("The resource record set"))?;
        if essence(&sets.remove(position)) != essence(set) {
            return Err(Failure::Conflict(
                "Precondition not met for 'entity.change.deletions'".into(),
            ));
        }
    }
    for set in additions {
        if find(&sets, set).is_some() {
            return Err(Failure::Conflict(
                "The resource 'entity.change.additions' already exists".into(),
            ));
        }
        sets.push(set.clone());
    }
    let edited = catalog
        .estate
        .cloud_dns
        .iter_mut()
        .find(|other| **other == zone);
    edited.ok_or(Failure::Internal)?["rrsets"] = sets.into();
    Ok(Json(json!({"id": "1", "status": "pending"})).into_response())
}

/// Without what the API leaves out or adds, and with every number in one form.
fn essence(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(name, member)| (name.clone(), essence(member)));
            members
                .filter(|(name, member)| {
                    name != "kind" && ![json!([]), json!(0.0), json!(false)].contains(member)
                })
                .collect()
        }
        Value::Array(items) => items.iter().map(essence).collect(),
        Value::Number(number) => number.as_f64().into(),
        other => other.clone(),
    }
}
