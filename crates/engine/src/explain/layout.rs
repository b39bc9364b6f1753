//! Where a plan's records are, before and after it.

use std::collections::HashMap;

use serde_json::Value;
use zonedrift_model::plan::{Plan, PlannedResource};
use zonedrift_model::{DnsName, Escapes, Provider, ZoneId};

pub struct Layout<'a> {
    pub plan: &'a Plan,
    zones: HashMap<ZoneId, KnownZone>,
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
    if resource.resource_type.starts_with("google_") { Provider::Google } else { Provider::Aws }
}

pub fn is_record(resource: &PlannedResource) -> bool {
    matches!(resource.resource_type.as_str(), "aws_route53_record" | "google_dns_record_set")
}

pub fn name_in(value: &Value, escapes: Escapes) -> Option<DnsName> {
    DnsName::parse(value.as_str()?, escapes).ok()
}

impl<'a> Layout<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut zones = HashMap::new();
        for resource in &plan.resources {
            let Some(found) = resource.values.as_ref().map(|values| &values.before) else {
                continue;
            };
            let known = |name, private| {
                Some(KnownZone { name: name_in(name, provider(resource).escapes())?, private })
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
                    if let Some((zone, name)) = route53(found).zip(appended(found)) {
                        zones.entry(zone).or_insert(KnownZone { name, private: false });
                    }
                }
                _ => {}
            }
        }
        Self { plan, zones }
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
        project: attributes["project"].as_str().unwrap_or_default().to_owned(),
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
    fqdn.as_str().strip_prefix(short.as_str())?.strip_prefix('.')?.parse().ok()
}
