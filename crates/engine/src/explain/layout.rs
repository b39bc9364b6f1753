//! Where a plan's records are, before and after it.

use std::collections::HashMap;

use serde_json::Value;
use zonedrift_model::plan::{Plan, PlannedResource};
use zonedrift_model::{DnsName, Escapes, Provider, ZoneId};

use super::Subject;
use crate::secrecy::CONCEALED;

pub struct Layout<'a> {
    pub plan: &'a Plan,
    /// Which of the input's plans it is, counted from 1.
    pub number: usize,
    zones: HashMap<ZoneId, KnownZone>,
    /// The Route 53 records of the prior state.
    records: HashMap<ZoneId, Vec<&'a PlannedResource>>,
    drift: HashMap<&'a str, &'a PlannedResource>,
}

pub struct KnownZone {
    pub name: DnsName,
    pub private: bool,
}

/// A record on one side of a change, as far as it is known.
#[derive(PartialEq, Eq, Hash)]
pub struct Place {
    pub zone: Option<ZoneId>,
    pub name: Option<DnsName>,
    /// What it points at, if it is a CNAME.
    pub target: Option<DnsName>,
}

pub fn provider(resource: &PlannedResource) -> Provider {
    if resource.resource_type.starts_with("google_") {
        Provider::Google
    } else {
        Provider::Aws
    }
}

pub fn is_record(resource: &PlannedResource) -> bool {
    matches!(
        resource.resource_type.as_str(),
        "aws_route53_record" | "google_dns_record_set"
    )
}

pub fn name_in(value: &Value, escapes: Escapes) -> Option<DnsName> {
    DnsName::parse(value.as_str()?, escapes).ok()
}

impl<'a> Layout<'a> {
    pub fn new(plan: &'a Plan, number: usize) -> Self {
        let mut zones = HashMap::new();
        let mut records: HashMap<_, Vec<_>> = HashMap::new();
        for resource in &plan.resources {
            let Some(found) = resource.values.as_ref().map(|values| &values.before) else {
                continue;
            };
            let known = |name, private| {
                Some(KnownZone {
                    name: name_in(name, provider(resource).escapes())?,
                    private,
                })
            };
            match resource.resource_type.as_str() {
                "aws_route53_zone" => {
                    let private = found["private_zone"] == true || found["vpc"][0].is_object();
                    zones.extend(route53(found).zip(known(&found["name"], private)));
                }
                "google_dns_managed_zone" => {
                    let zone = known(&found["dns_name"], found["visibility"] == "private");
                    zones.extend(cloud_dns(found, "name").zip(zone));
                }
                // Another state may hold the zone, whose name a short record name gives away.
                "aws_route53_record" => {
                    let Some(zone) = route53(found) else { continue };
                    if let Some(name) = appended(found) {
                        zones.entry(zone.clone()).or_insert(KnownZone {
                            name,
                            private: false,
                        });
                    }
                    records.entry(zone).or_default().push(resource);
                }
                _ => {}
            }
        }
        let drift = plan
            .drift
            .iter()
            .map(|each| (each.address.as_str(), each))
            .collect();
        Self {
            plan,
            number,
            zones,
            records,
            drift,
        }
    }

    pub fn records_in(&self, zone: &ZoneId) -> &[&'a PlannedResource] {
        self.records.get(zone).map_or(&[], Vec::as_slice)
    }

    pub fn drift_of(&self, resource: &PlannedResource) -> Option<&'a PlannedResource> {
        self.drift.get(resource.address.as_str()).copied()
    }

    /// Names the resource as it is now or, if it is new, as it will be.
    pub fn subject(&self, resource: &PlannedResource) -> Subject {
        let sides = resource
            .values
            .iter()
            .flat_map(|values| [&values.before, &values.after]);
        let side = sides
            .into_iter()
            .find(|side| side.is_object())
            .unwrap_or(&Value::Null);
        let attribute = match resource.resource_type.as_str() {
            "google_dns_managed_zone" => "dns_name",
            "aws_acm_certificate" => "domain_name",
            "google_certificate_manager_dns_authorization" => "domain",
            _ => "name",
        };
        let name = match self.place(resource, side) {
            Some(place) => place.name,
            // The `name` of the other types is not a DNS name.
            None if attribute == "name" && resource.resource_type != "aws_route53_zone" => None,
            None => name_in(&side[attribute], provider(resource).escapes()),
        };
        let shown = |attribute, text: String| {
            if resource.is_sensitive(attribute) {
                CONCEALED.to_owned()
            } else {
                text
            }
        };
        let record_type = side["type"].as_str().filter(|_| is_record(resource));
        Subject {
            plan: self.number,
            address: resource.address.clone(),
            name: name
                .filter(|name| *name != DnsName::root())
                .map(|name| shown(attribute, name.to_string())),
            record_type: record_type.map(|text| shown("type", text.to_owned())),
        }
    }

    pub fn zone(&self, place: &Place) -> Option<&KnownZone> {
        self.zones.get(place.zone.as_ref()?)
    }

    pub fn before(&self, record: &PlannedResource) -> Option<Place> {
        self.place(record, &record.values.as_ref()?.before)
    }

    pub fn after(&self, record: &PlannedResource) -> Option<Place> {
        self.place(record, &record.values.as_ref()?.after)
    }

    fn place(&self, record: &PlannedResource, side: &Value) -> Option<Place> {
        let escapes = provider(record).escapes();
        let (zone, values) = match provider(record) {
            Provider::Aws => (route53(side), &side["records"]),
            Provider::Google => (cloud_dns(side, "managed_zone"), &side["rrdatas"]),
        };
        let written = name_in(&side["name"], escapes).or((side["name"] == "").then(DnsName::root));
        let name = match (written, zone.as_ref().and_then(|zone| self.zones.get(zone))) {
            (Some(name), Some(zone)) if !name.is_within(&zone.name) => Some(name.under(&zone.name)),
            (written, _) => written,
        };
        let target = name_in(&values[0], escapes).filter(|_| side["type"] == "CNAME");
        (is_record(record) && side.is_object()).then_some(Place { zone, name, target })
    }
}

fn route53(attributes: &Value) -> Option<ZoneId> {
    attributes["zone_id"].as_str().map(ZoneId::route53)
}

fn cloud_dns(attributes: &Value, zone: &str) -> Option<ZoneId> {
    Some(ZoneId::CloudDns {
        project: attributes["project"]
            .as_str()
            .unwrap_or_default()
            .to_owned(),
        name: attributes[zone].as_str()?.rsplit('/').next()?.to_owned(),
    })
}

/// What the provider has added to a record's `name` to make its `fqdn`.
fn appended(record: &Value) -> Option<DnsName> {
    let fqdn = name_in(&record["fqdn"], Escapes::Octal)?;
    if record["name"] == "" {
        return Some(fqdn);
    }
    let short = name_in(&record["name"], Escapes::Octal)?;
    fqdn.as_str()
        .strip_prefix(short.as_str())?
        .strip_prefix('.')?
        .parse()
        .ok()
}
