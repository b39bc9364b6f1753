//! The records that an exclusive list deletes.

use std::collections::HashSet;

use zonedrift_model::plan::PlannedResource;
use zonedrift_model::{DnsName, RecordSet};

use super::plan_index::PlanIndex;

// Indexes into `Values::record_sets`.
const BEFORE: usize = 0;
const AFTER: usize = 1;

/// The records of the prior state that a new list leaves out. The plan shows no change to them.
pub fn omitted<'a>(plan_index: &PlanIndex<'a>, list: &PlannedResource) -> Vec<&'a PlannedResource> {
    let Some(([_, listed], zone)) = list
        .values
        .as_ref()
        .and_then(|values| values.record_sets.as_ref())
        .zip(
            list.values
                .as_ref()
                .and_then(|values| values.dns_after.zone.as_ref()),
        )
        .filter(|_| list.does("create"))
    else {
        return Vec::new();
    };
    let listed: HashSet<_> = listed
        .iter()
        .map(|RecordSet { key, .. }| {
            let set_identifier = key.set_identifier.as_deref().unwrap_or_default();
            (key.name.clone(), key.record_type.as_str(), set_identifier)
        })
        .collect();
    let is_omitted = |record: &&PlannedResource| {
        let Some(place) = plan_index.before(record) else {
            return false;
        };
        let text = |attribute| record.before(attribute).as_str().unwrap_or_default();
        // The provider leaves the zone's own SOA and NS records alone.
        let is_apex = plan_index.zone(&place).map(|zone| &zone.name) == place.name.as_ref();
        let is_exempt = text("type") == "SOA" || text("type") == "NS" && is_apex;
        let is_listed = |name| listed.contains(&(name, text("type"), text("set_identifier")));
        !record.does("delete") && !is_exempt && !place.name.is_none_or(is_listed)
    };
    plan_index
        .records_in(zone)
        .iter()
        .copied()
        .filter(is_omitted)
        .collect()
}

/// The name and target of each CNAME that the list deletes.
pub fn deleted_cnames(
    plan_index: &PlanIndex<'_>,
    list: &PlannedResource,
) -> Vec<(DnsName, DnsName)> {
    let kept: HashSet<_> = cnames(list, AFTER).collect();
    let places = omitted(plan_index, list)
        .into_iter()
        .filter_map(|record| plan_index.before(record));
    let omitted = places.filter_map(|place| place.name.zip(place.target));
    cnames(list, BEFORE)
        .filter(|cname| !kept.contains(cname))
        .chain(omitted)
        .collect()
}

/// The name and target of each CNAME that the list will have.
pub fn planned_cnames(list: &PlannedResource) -> impl Iterator<Item = (DnsName, DnsName)> {
    cnames(list, AFTER)
}

fn cnames(list: &PlannedResource, side: usize) -> impl Iterator<Item = (DnsName, DnsName)> {
    let sides = list
        .values
        .as_ref()
        .and_then(|values| values.record_sets.as_ref());
    sides
        .into_iter()
        .flat_map(move |sides| sides[side].iter())
        .filter_map(|set| {
            let target = set.data.values.first().filter(|_| set.key.is("CNAME"))?;
            Some((set.key.name.clone(), target.parse().ok()?))
        })
}
