//! ListHostedZones and GetHostedZone.

use serde_json::{Value, json};

use super::listing;
use crate::catalog::Catalog;
use crate::estate::{id_of, items};
use crate::failure::Failure;
use crate::request::Request;

pub(super) fn list(catalog: &Catalog, request: &Request) -> Result<Value, Failure> {
    let estate = &catalog.estate;
    listing::by_marker(&estate.faults, request, "HostedZones", &estate.route53, describe)
}

pub(super) fn get(catalog: &Catalog, id: &str) -> Result<Value, Failure> {
    catalog.estate.faults.authorize_zone("route53:GetHostedZone", id)?;
    let zone = catalog.zone(id).ok_or_else(|| missing(id))?;
    Ok(if is_private(zone) {
        json!({"HostedZone": describe(zone), "VPCs": items(&zone["VPCs"])})
    } else {
        let delegation = json!({"NameServers": items(&zone["NameServers"])});
        json!({"HostedZone": describe(zone), "DelegationSet": delegation})
    })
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
