//! An index of a plan's zones and records, before and after the change.

use std::collections::HashMap;

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, Plan, PlannedResource, ResourceKind, Values};
use zonedrift_model::{DnsName, ZoneId};

use super::Subject;
use crate::redact::REDACTED;

pub struct PlanIndex<'a> {
    pub plan: &'a Plan,
    /// Which of the input's plans it is, counted from 1.
    pub number: usize,
    zones: HashMap<ZoneId, KnownZone>,
    /// The records of the prior state.
    records: HashMap<ZoneId, Vec<&'a PlannedResource>>,
    drift: HashMap<&'a str, &'a PlannedResource>,
}

pub struct KnownZone {
    pub name: DnsName,
    pub private: bool,
}

/// A record on one side of a change, as far as it is known.
#[derive(PartialEq, Eq, Hash)]
pub struct RecordLocation {
    pub zone: Option<ZoneId>,
    pub name: Option<DnsName>,
    /// What it points at, if it is a CNAME.
    pub target: Option<DnsName>,
}

/// Parses one of `resource`'s values as a DNS name.
pub fn name_in(resource: &PlannedResource, value: &Value) -> Option<DnsName> {
    DnsName::parse(value.as_str()?, resource.dialect()?.escapes).ok()
}

impl<'a> PlanIndex<'a> {
    pub fn new(plan: &'a Plan, number: usize) -> Self {
        let mut zones = HashMap::new();
        let mut records: HashMap<_, Vec<_>> = HashMap::new();
        for resource in &plan.resources {
            let Some(Values {
                dns_before: facts,
                dns_after,
                ..
            }) = &resource.values
            else {
                continue;
            };
            if let (Some(zone), Some(name), true) = (
                &dns_after.zone,
                &dns_after.zone_name,
                resource.is(ResourceKind::Record),
            ) {
                zones.entry(zone.clone()).or_insert_with(|| KnownZone {
                    name: name.clone(),
                    private: dns_after.is_private,
                });
            }
            let Some(zone) = facts.zone.clone() else {
                continue;
            };
            let known = facts.zone_name.clone().map(|name| KnownZone {
                name,
                private: facts.is_private,
            });
            if resource.is(ResourceKind::Zone) {
                zones.extend(known.map(|known| (zone, known)));
            } else if resource.is(ResourceKind::Record) {
                if let Some(known) = known {
                    zones.entry(zone.clone()).or_insert(known);
                }
                records.entry(zone).or_default().push(resource);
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

    /// Identifies the resource by its current name or, if it is new, by its planned name.
    pub fn subject(&self, resource: &PlannedResource) -> Subject {
        let (place, side) = match &resource.values {
            Some(values) if values.before.is_object() => (self.before(resource), &values.before),
            Some(values) => (self.after(resource), &values.after),
            None => (None, &Value::Null),
        };
        let attribute = resource
            .supported
            .and_then(|supported| supported.name_field);
        let name = match place {
            Some(place) => place.name,
            None => attribute.and_then(|attribute| name_in(resource, &side[attribute])),
        };
        let shown = |attribute, text: String| {
            if resource.is_sensitive(attribute) {
                REDACTED.to_owned()
            } else {
                text
            }
        };
        let record_type = resource.record_type();
        Subject {
            plan: self.number,
            address: resource.address.clone(),
            name: name
                .filter(|name| *name != DnsName::root())
                .zip(attribute)
                .map(|(name, attribute)| shown(attribute, name.to_string())),
            record_type: record_type.map(|text| shown("type", text.to_owned())),
        }
    }

    pub fn zone(&self, place: &RecordLocation) -> Option<&KnownZone> {
        self.zones.get(place.zone.as_ref()?)
    }

    pub fn before(&self, record: &PlannedResource) -> Option<RecordLocation> {
        let values = record.values.as_ref()?;
        self.place(record, &values.before, &values.dns_before)
    }

    pub fn after(&self, record: &PlannedResource) -> Option<RecordLocation> {
        let values = record.values.as_ref()?;
        self.place(record, &values.after, &values.dns_after)
    }

    fn place(
        &self,
        record: &PlannedResource,
        side: &Value,
        facts: &DnsFacts,
    ) -> Option<RecordLocation> {
        let zone = facts.zone.clone();
        let written = facts.record_name.clone();
        let name = match (written, zone.as_ref().and_then(|zone| self.zones.get(zone))) {
            (Some(name), Some(zone)) if !name.is_within(&zone.name) => Some(name.under(&zone.name)),
            (written, _) => written,
        };
        let target = facts.target.clone();
        (record.is(ResourceKind::Record) && side.is_object()).then_some(RecordLocation {
            zone,
            name,
            target,
        })
    }
}
