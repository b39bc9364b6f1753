//! ListHostedZones, GetHostedZone and GetDNSSEC.

use serde_json::{Value, json};

use super::listing;
use crate::aws::accounts;
use crate::catalog::Catalog;
use crate::estate::{id_of, items};
use crate::failure::Failure;
use crate::request::Request;

pub(super) fn list(catalog: &Catalog, request: &Request, _: &str) -> Result<Value, Failure> {
    let estate = &catalog.estate;
    listing::by_marker(estate, request, "HostedZones", &estate.route53, describe)
}

pub(super) fn get(catalog: &Catalog, request: &Request, id: &str) -> Result<Value, Failure> {
    let zone = find(catalog, request, "route53:GetHostedZone", id)?;
    Ok(if is_private(zone) {
        json!({"HostedZone": describe(zone), "VPCs": items(&zone["VPCs"])})
    } else {
        let delegation = json!({"NameServers": items(&zone["NameServers"])});
        json!({"HostedZone": describe(zone), "DelegationSet": delegation})
    })
}

pub(super) fn dnssec(catalog: &Catalog, request: &Request, id: &str) -> Result<Value, Failure> {
    let zone = find(catalog, request, "route53:GetDNSSEC", id)?;
    let status = zone["ServeSignature"].as_str().unwrap_or("NOT_SIGNING");
    Ok(json!({"Status": {"ServeSignature": status}, "KeySigningKeys": []}))
}

/// The zone, if the caller may perform `action` on it.
pub(super) fn find<'a>(
    catalog: &'a Catalog,
    request: &Request,
    action: &str,
    id: &str,
) -> Result<&'a Value, Failure> {
    let estate = &catalog.estate;
    estate.faults.authorize_zone(action, id)?;
    match catalog.zone(id) {
        Some(zone) if accounts::owns(estate, request, zone) => Ok(zone),
        Some(_) if estate.faults.deny_foreign_zones => Err(Failure::Denied {
            action: action.to_owned(),
        }),
        _ => Err(missing(id)),
    }
}

pub(super) fn missing(id: &str) -> Failure {
    Failure::not_found("NoSuchHostedZone", id)
}

fn describe(zone: &Value) -> Value {
    json!({
        "Id": format!("/hostedzone/{}", id_of(zone)),
        "Name": zone["Name"],
        "CallerReference": id_of(zone),
        "Config": {"Comment": zone["Comment"], "PrivateZone": is_private(zone)},
        "ResourceRecordSetCount": items(&zone["RecordSets"]).len(),
        "LinkedService": zone["LinkedService"],
    })
}

fn is_private(zone: &Value) -> bool {
    zone["PrivateZone"] == true
}
