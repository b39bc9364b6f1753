//! Gives planned records their zone, their full name and, where they are unknown, their values.

use std::collections::BTreeSet;

use zonedrift_model::{
    Address, Declared, DnsName, RecordData, RecordKey, RecordSet, RecordValues, Shared, Zone,
    ZoneId,
};

use super::change::{Assumption, Change};
use crate::checks::whole_set;
use crate::estate::Estate;

/// Knows today's zones, and those that one plan creates and deletes.
pub struct RecordPlacer<'e, 'a> {
    estate: &'e Estate<'a>,
    new_zones: Vec<NewZone>,
    deleted_zones: BTreeSet<ZoneId>,
}

/// A zone that a plan creates.
struct NewZone {
    id: ZoneId,
    details: Zone,
    block: String,
    replaces: Option<ZoneId>,
}

fn new_zone(change: &Change<'_>) -> Option<NewZone> {
    let (id, details) = change.created_zone()?;
    let effect = change.effect;
    let old = effect.before.as_ref().or(effect.saved.as_ref());
    Some(NewZone {
        id: id.clone(),
        details: details.clone(),
        block: Address::parse(&effect.address).block(),
        replaces: old.and_then(Declared::zone).cloned(),
    })
}

impl<'e, 'a> RecordPlacer<'e, 'a> {
    pub fn new(estate: &'e Estate<'a>, changes: &[Change<'_>]) -> Self {
        Self {
            estate,
            new_zones: changes.iter().filter_map(new_zone).collect(),
            deleted_zones: changes
                .iter()
                .filter_map(|change| Some(change.deleted_zone()?.0.clone()))
                .collect(),
        }
    }

    /// Handles records, exclusive lists and VPC associations.
    pub fn resolve(&self, change: &mut Change<'_>) {
        change.old = change.old.take().map(|old| self.qualified(old, None));
        let Some(new) = change.new.take_if(|new| new.object().is_none()) else {
            return;
        };
        if !change.action.writes() {
            change.new = Some(self.qualified(new, None));
            return;
        }
        let effect = change.effect;
        let dialect = &new.provider().dialect().records;
        let mut zone = None;
        if effect.is_unknown(dialect.zone_field) {
            zone = self.likely_new_zone(change, &new);
            if zone.is_none() {
                zone = self.likely_existing_zone(change, &new);
                change.is_zone_guessed = true;
                change.assumption = Some(Assumption::SameSettings);
            }
            if zone.is_none() {
                return change.leave_unchanged();
            }
        }
        if zone.is_none()
            && let Some(partial) = new.zone().filter(|zone| zone.is_partial())
        {
            zone = self.completed(change, partial);
            if zone.is_none() {
                return change.leave_unchanged();
            }
        }
        let mut new = self.qualified(new, zone);
        let unknown = Vec::from_iter(
            effect
                .unknown
                .iter()
                .filter(|name| *name != dialect.zone_field),
        );
        match &mut new {
            _ if unknown.is_empty() => {}
            Declared::Record { zone, set, .. }
                if unknown
                    .iter()
                    .any(|name| dialect.answer_fields.contains(&name.as_str())) =>
            {
                self.assume_values(change, zone, set);
            }
            Declared::Record { .. } => change.assumption = Some(Assumption::SameSettings),
            Declared::ExclusiveRecords { zone, sets } => {
                change.assumption = Some(Assumption::SameValues);
                for set in sets.iter_mut().filter(|set| has_blanks(&set.data)) {
                    self.assume_values(change, zone, set);
                }
            }
            _ => return change.leave_unchanged(),
        }
        change.new = Some(new);
    }

    fn assume_values(&self, change: &mut Change<'_>, zone: &ZoneId, set: &mut Shared<RecordSet>) {
        let mut assumed = RecordSet::clone(set);
        if let Some(servers) = self.new_name_servers(&set.key) {
            assumed.data.values = servers;
        } else {
            let live = self
                .estate
                .records(zone)
                .found()
                .and_then(|records| records.get(&set.key));
            let old = change
                .old_record()
                .map(|(_, old)| old)
                .filter(|old| whole_set(zone, &old.key) == whole_set(zone, &set.key));
            assumed.data = live
                .or(old)
                .map(|today| today.data.clone())
                .unwrap_or_default();
            change.assumption = Some(Assumption::SameValues);
            change.assumed_values.push(set.key.clone());
        }
        *set = assumed.into();
    }

    /// An NS record with unknown values, at the name of a new zone, is taken to delegate to it.
    fn new_name_servers(&self, key: &RecordKey) -> Option<RecordValues> {
        let zones = self
            .new_zones
            .iter()
            .filter(|zone| key.is("NS") && zone.details.name == key.name);
        let servers = BTreeSet::from_iter(zones.flat_map(|zone| &zone.details.name_servers));
        (!servers.is_empty()).then(|| {
            servers
                .iter()
                .map(|server| server.as_str().into())
                .collect()
        })
    }

    /// For a resource whose zone id is unknown, the new zone that it is in, if that is clear.
    fn likely_new_zone(&self, change: &Change<'_>, new: &Declared) -> Option<ZoneId> {
        let effect = change.effect;
        let old = effect
            .before
            .as_ref()
            .or(effect.saved.as_ref())
            .and_then(Declared::zone);
        let zones = Vec::from_iter(
            self.new_zones
                .iter()
                .filter(|zone| zone.id.provider() == new.provider()),
        );
        if let Some(successor) = zones
            .iter()
            .find(|zone| old.is_some() && zone.replaces.as_ref() == old)
        {
            return Some(successor.id.clone());
        }
        let references = effect
            .after
            .as_ref()
            .map_or(&[][..], |after| &after.references);
        let referenced = Vec::from_iter(
            zones
                .iter()
                .copied()
                .filter(|zone| references.contains(&zone.block)),
        );
        let mut candidates = if referenced.is_empty() && self.kept_zone(change).is_none() {
            zones
        } else {
            referenced
        };
        let key = new.record().map(|(_, set)| &set.key);
        // A delegation refers to the child zone too, but is in the parent.
        candidates.retain(|zone| key.is_none_or(|key| !delegates_to(key, zone)));
        let depth = |zone: &NewZone| {
            let name = &zone.details.name;
            key.filter(|key| key.name.is_within(name))
                .map(|_| name.as_str().len())
        };
        let closest = candidates.iter().map(|zone| depth(zone)).max().flatten();
        candidates.retain(|zone| depth(zone) == closest);
        let is_elsewhere = closest.is_none()
            && key.is_some_and(|key| self.estate.zones_containing(&key.name).next().is_some());
        match candidates[..] {
            [zone] if !is_elsewhere => Some(zone.id.clone()),
            _ => None,
        }
    }

    /// A zone id is also unknown if its data source is only read during the apply.
    fn likely_existing_zone(&self, change: &Change<'_>, new: &Declared) -> Option<ZoneId> {
        if let Some(zone) = self.kept_zone(change) {
            return Some(zone.clone());
        }
        let key = &new.record()?.1.key;
        let child = self.new_zones.iter().find(|zone| delegates_to(key, zone));
        let name = match child {
            Some(child) => child.details.name.parent()?,
            None => key.name.clone(),
        };
        let is_possible =
            |id: &ZoneId| id.provider() == new.provider() && !self.deleted_zones.contains(id);
        let mut zones = self
            .estate
            .zones_containing(&name)
            .filter(|(id, _)| is_possible(id));
        let (id, closest) = zones.next()?;
        let has_twin = zones
            .next()
            .is_some_and(|(_, next)| next.name == closest.name);
        (!has_twin).then(|| id.clone())
    }

    /// The one zone that a partial id stands for: a new one, the resource's present one, or a watched one.
    fn completed(&self, change: &Change<'_>, partial: &ZoneId) -> Option<ZoneId> {
        let new = self.new_zones.iter().map(|zone| &zone.id);
        if let Some(zone) = new
            .chain(self.kept_zone(change))
            .find(|zone| partial.may_be(zone))
        {
            return Some(zone.clone());
        }
        let mut watched = self.estate.zones.keys().filter(|zone| partial.may_be(zone));
        watched
            .next()
            .filter(|_| watched.next().is_none())
            .copied()
            .cloned()
    }

    /// The zone that the resource is in today, unless the plan deletes it.
    fn kept_zone<'c>(&self, change: &'c Change<'_>) -> Option<&'c ZoneId> {
        change
            .old
            .as_ref()?
            .zone()
            .filter(|zone| !self.deleted_zones.contains(zone))
    }

    /// The resource with the id by which its zone is indexed, and with a full name. `in_zone`
    /// overrides its zone.
    fn qualified(&self, mut declared: Declared, in_zone: Option<ZoneId>) -> Declared {
        if let Declared::Record { zone, .. }
        | Declared::ExclusiveRecords { zone, .. }
        | Declared::VpcAssociation { zone, .. } = &mut declared
        {
            *zone = in_zone
                .unwrap_or_else(|| self.estate.canonical_id(zone).clone())
                .into();
        }
        if let Declared::Record {
            zone,
            set,
            relative: relative @ true,
            ..
        } = &mut declared
            && let Some(apex) = self.apex(zone)
        {
            if !set.key.name.is_within(apex) {
                let key = RecordKey {
                    name: set.key.name.under(apex),
                    ..set.key.clone()
                };
                *set = RecordSet::new(key, set.data.clone()).into();
            }
            *relative = false;
        }
        declared
    }

    fn apex(&self, id: &ZoneId) -> Option<&DnsName> {
        let new = self.new_zones.iter().find(|zone| zone.id == *id);
        new.map(|zone| &zone.details.name)
            .or_else(|| self.estate.zones.get(id)?.name.as_ref())
    }
}

/// The record's name may still be relative to the parent zone.
fn delegates_to(key: &RecordKey, zone: &NewZone) -> bool {
    let rest = zone.details.name.as_str().strip_prefix(key.name.as_str());
    (key.is("NS") || key.is("DS"))
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// An unknown value inside a block is decoded as an empty one.
fn has_blanks(data: &RecordData) -> bool {
    match &data.alias {
        Some(alias) => alias.name.is_empty() || alias.zone_id.is_empty(),
        None => data.values.is_empty() || data.values.iter().any(|value| value.is_empty()),
    }
}
