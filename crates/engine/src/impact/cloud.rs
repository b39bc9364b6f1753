//! Applies changes to a copy of the live data, in the order in which Terraform would.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use zonedrift_model::plan_effects::Action;
use zonedrift_model::{
    Content, Declared, DeclaredObject, Inventory, LiveObject, ObjectId, Observation, Part, Reading,
    RecordData, RecordKey, RecordSet, RecordValues, Records, Role, Shared, Snapshot, SourceId,
    Zone, ZoneId,
};

use super::change::Change;
use crate::estate::Estate;

/// The differences from today's live data.
pub struct Cloud<'e, 'a> {
    estate: &'e Estate<'a>,
    parts: BTreeMap<Part, Reading>,
    /// `None` for a record that is deleted.
    records: BTreeMap<ZoneId, BTreeMap<RecordKey, Option<Shared<RecordSet>>>>,
}

impl<'e, 'a> Cloud<'e, 'a> {
    pub fn after(estate: &'e Estate<'a>, changes: &[Change<'_>]) -> Self {
        let mut cloud = Self {
            estate,
            parts: BTreeMap::new(),
            records: BTreeMap::new(),
        };
        // Providers delete a record by its name, so deleting last removes its successor too.
        // Without permission to overwrite, the apply fails before it gets that far.
        let deletes_last = |change: &Change<'_>| {
            let overwrites = change
                .effect
                .after
                .as_ref()
                .is_some_and(|after| after.overwrites);
            change.action == Action::CreateThenDelete && change.keeps_its_key() && overwrites
        };
        let removes_old = |change: &&Change<'_>| {
            change.action.deletes()
                || change.action == Action::Update && change.old_record().is_some()
        };
        let (last, first): (Vec<_>, Vec<_>) = changes
            .iter()
            .filter(removes_old)
            .partition(|change| deletes_last(change));
        first.iter().for_each(|change| cloud.delete(change));
        let mut writes = Vec::from_iter(changes.iter().filter(|change| change.action.writes()));
        writes.sort_by_key(|change| match change.new {
            Some(Declared::Object(_)) => 0,
            Some(Declared::ExclusiveRecords { .. }) => 1,
            _ => 2,
        });
        writes.iter().for_each(|change| cloud.write(change));
        last.iter().for_each(|change| cloud.delete(change));
        cloud
    }

    /// The record sets that are written or deleted in each zone.
    pub fn touched(&self) -> impl Iterator<Item = (&ZoneId, &RecordKey)> {
        self.records
            .iter()
            .flat_map(|(zone, sets)| sets.keys().map(move |key| (zone, key)))
    }

    /// Replaces the readings in `inventory`, and returns the parts that need no read for that reason.
    pub fn store_in(mut self, inventory: &mut Inventory, now: Timestamp) -> BTreeSet<Part> {
        let simulated = self.parts.keys().cloned().collect();
        for (zone, edits) in std::mem::take(&mut self.records) {
            let Some(records) = self.listing(&zone) else {
                continue;
            };
            let kept = records
                .shared()
                .iter()
                .filter(|set| !edits.contains_key(&set.key));
            let sets = Vec::from_iter(kept.chain(edits.values().flatten()).cloned());
            self.parts.insert(
                Part::Records(zone),
                Reading::Found(Content::Records(Records::new(sets))),
            );
        }
        let mut by_source: BTreeMap<SourceId, BTreeMap<Part, Reading>> = BTreeMap::new();
        for (part, reading) in self.parts {
            by_source
                .entry(part.source())
                .or_default()
                .insert(part, reading);
        }
        for (source, parts) in by_source {
            let observation = match inventory.get(&source) {
                Some(
                    known @ Observation {
                        snapshot: Some(snapshot),
                        ..
                    },
                ) => Observation {
                    snapshot: Some(snapshot.with(parts).into()),
                    ..known.clone()
                },
                _ => Observation::current(Snapshot::from_iter(parts), now),
            };
            inventory.insert(source, observation);
        }
        simulated
    }

    fn delete(&mut self, change: &Change<'_>) {
        match &change.old {
            Some(Declared::Record { zone, set, .. }) => self.delete_record(zone, &set.key),
            Some(Declared::VpcAssociation { zone, vpc_id }) => self.set_vpc(zone, vpc_id, false),
            Some(Declared::Object(object)) => {
                self.parts
                    .insert(Part::Object(object.id.clone()), Reading::Gone);
                self.parts
                    .insert(Part::Tags(object.id.clone()), Reading::Gone);
                if let ObjectId::Zone(zone) = &object.id {
                    self.parts
                        .insert(Part::Records(zone.clone()), Reading::Gone);
                }
            }
            // Destroying an exclusive list leaves its records in place.
            Some(Declared::ExclusiveRecords { .. }) | None => {}
        }
    }

    fn write(&mut self, change: &Change<'_>) {
        match &change.new {
            Some(Declared::Record { zone, set, .. }) => self.write_record(zone, set.clone()),
            Some(Declared::ExclusiveRecords { zone, sets }) => {
                let listed: HashSet<_> = sets.iter().map(|set| &set.key).collect();
                let today = self.listing(zone).cloned().unwrap_or_default();
                for omitted in today.iter().filter(|set| !listed.contains(&set.key)) {
                    self.delete_record(zone, &omitted.key);
                }
                for set in sets.iter().filter(|set| today.get(&set.key) != Some(set)) {
                    self.write_record(zone, set.clone());
                }
            }
            Some(Declared::VpcAssociation { zone, vpc_id }) => self.set_vpc(zone, vpc_id, true),
            Some(Declared::Object(object)) => self.write_object(change, object),
            None => {}
        }
    }

    fn write_object(&mut self, change: &Change<'_>, object: &DeclaredObject) {
        let requested = change.requested_certificate();
        let role = match (change.created_zone(), requested) {
            (Some((id, zone)), _) => {
                self.records.remove(id);
                self.parts.insert(
                    Part::Records(id.clone()),
                    Reading::Found(Content::Records(first_records(zone))),
                );
                Role::Zone(zone.clone())
            }
            (_, Some(certificate)) => Role::Certificate(certificate.clone()),
            _ => match self.object(&object.id) {
                Some(live) => live.role,
                None => return,
            },
        };
        self.set_object(
            &object.id,
            LiveObject {
                settings: object.settings.clone(),
                role,
            },
        );
        if let Some(tags) = &object.tags {
            self.parts.insert(
                Part::Tags(object.id.clone()),
                Reading::Found(Content::Tags(tags.clone())),
            );
        }
    }

    fn write_record(&mut self, zone: &ZoneId, set: Shared<RecordSet>) {
        if is_too_unknown_to_write(&set) {
            return;
        }
        self.records
            .entry(zone.clone())
            .or_default()
            .insert(set.key.clone(), Some(set));
    }

    fn delete_record(&mut self, zone: &ZoneId, key: &RecordKey) {
        // No cloud deletes a zone's own SOA or NS records.
        let is_at_apex = || {
            self.listing(zone)
                .is_some_and(|records| records.at(&key.name).iter().any(|set| set.key.is("SOA")))
        };
        if !(key.is("SOA") || key.is("NS") && is_at_apex()) {
            self.records
                .entry(zone.clone())
                .or_default()
                .insert(key.clone(), None);
        }
    }

    fn set_vpc(&mut self, zone: &ZoneId, vpc: &str, is_attached: bool) {
        let id = ObjectId::Zone(zone.clone());
        if let Some(mut live) = self.object(&id) {
            live.settings.set_vpc(vpc, is_attached);
            self.set_object(&id, live);
        }
    }

    fn set_object(&mut self, id: &ObjectId, live: LiveObject) {
        self.parts
            .insert(Part::Object(id.clone()), Reading::Found(live.into()));
    }

    fn object(&self, id: &ObjectId) -> Option<LiveObject> {
        match self.parts.get(&Part::Object(id.clone())) {
            Some(Reading::Found(Content::Object(live))) => Some(LiveObject::clone(live)),
            Some(_) => None,
            None => self.estate.object(id).found().cloned(),
        }
    }

    /// A zone's records before any is edited. `None` if it is deleted or unreadable.
    fn listing(&self, zone: &ZoneId) -> Option<&Records> {
        match self.parts.get(&Part::Records(zone.clone())) {
            Some(Reading::Found(Content::Records(records))) => Some(records),
            Some(_) => None,
            None => self.estate.records(zone).found(),
        }
    }
}

/// The records that a cloud puts in a new zone.
fn first_records(zone: &Zone) -> Records {
    let set = |record_type, values| {
        let data = RecordData {
            values,
            ..RecordData::default()
        };
        RecordSet::new(RecordKey::new(zone.name.clone(), record_type, None), data)
    };
    let servers = zone
        .name_servers
        .iter()
        .map(|server| server.as_str().into());
    Records::new(vec![
        set("SOA", RecordValues::new()),
        set("NS", servers.collect()),
    ])
}

/// A new record whose values are unknown has none. An empty set of these types would change how other
/// names resolve.
pub fn is_too_unknown_to_write(set: &RecordSet) -> bool {
    set.all_values().next().is_none() && ["NS", "DS", "CAA"].iter().any(|each| set.key.is(each))
}
