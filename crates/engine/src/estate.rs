//! What the states declare, indexed by cloud identity, beside what the clouds hold.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use zonedrift_model::{
    Content, Declared, DeclaredObject, DnsName, Inventory, Labels, LiveObject, Need, ObjectId,
    Part, Reading, RecordData, RecordKey, Records, Resource, Role, Subject, Tags, Zone, ZoneId,
    digest,
};

use crate::scope::Whereabouts;

/// An unreadable state's last snapshot still counts here. That keeps its zones in scope and its
/// records owned, while any finding that needs the state itself is withheld.
pub struct Estate<'a> {
    pub(crate) inventory: &'a Inventory,
    pub(crate) zones: BTreeMap<&'a ZoneId, ZoneScope<'a>>,
    pub(crate) objects: BTreeMap<&'a ObjectId, Vec<Owned<'a, DeclaredObject>>>,
    pub(crate) associations: BTreeMap<(&'a ZoneId, &'a str), Vec<Owned<'a, ()>>>,
    zones_by_name: BTreeMap<DnsName, Vec<&'a ZoneId>>,
    /// The name and type of each set whose values some state marks as sensitive.
    pub(crate) sensitive_sets: OnceLock<BTreeSet<RecordKey>>,
    all_states_read: bool,
}

/// A zone that some state manages, or holds a record in.
#[derive(Default)]
pub struct ZoneScope<'a> {
    pub name: Option<DnsName>,
    pub declared: Option<&'a Zone>,
    /// A state declares the full list of its records.
    pub exclusive: bool,
    pub whereabouts: Whereabouts<'a>,
    pub claims: BTreeMap<Cow<'a, RecordKey>, Vec<Owned<'a, RecordData>>>,
}

#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub state: &'a str,
    pub resource: &'a Resource,
    /// How many addresses before this one, in the same state, claim the same thing.
    pub twin: usize,
}

pub struct Owned<'a, T> {
    pub owner: Owner<'a>,
    pub value: &'a T,
}

/// There is no `Option` to misread: absence needs proof.
pub enum Seen<T> {
    Found(T),
    Gone,
    Unknown,
}

impl<T> Seen<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Gone | Self::Unknown => None,
        }
    }
}

impl<'a> Estate<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut estate = Self {
            inventory,
            zones: BTreeMap::new(),
            objects: BTreeMap::new(),
            associations: BTreeMap::new(),
            zones_by_name: BTreeMap::new(),
            sensitive_sets: OnceLock::new(),
            all_states_read: inventory.state_parts().all(|part| inventory.covers(&part)),
        };
        let mut owners: Vec<Owner<'a>> = Vec::new();
        for (state, observation) in inventory.states() {
            let declared = observation.declared().into_iter();
            let resources = declared.flat_map(|declared| &declared.resources);
            owners.extend(resources.map(|resource| Owner { state, resource, twin: 0 }));
        }
        owners.sort_by_key(|owner| (owner.state, &owner.resource.address));

        // A record's name may be relative to its zone's, so the zones are named first.
        owners.iter().for_each(|owner| estate.index(*owner));
        let names: Vec<_> = estate.zones.keys().map(|id| estate.zone_name(id)).collect();
        for ((&id, scope), name) in estate.zones.iter_mut().zip(names) {
            scope.name = name.or(scope.name.take());
            if let Some(name) = &scope.name {
                estate.zones_by_name.entry(name.clone()).or_default().push(id);
            }
        }
        owners.iter().for_each(|owner| estate.index_records(*owner));
        estate
    }

    fn index(&mut self, owner: Owner<'a>) {
        match &owner.resource.declared {
            Declared::Record { zone, set, zone_labels, .. } => {
                // This stands only if neither the cloud nor a zone resource gives the name.
                let scope = self.bring_into_scope(zone, owner);
                if let (None, Some(count)) = (&scope.name, *zone_labels) {
                    let is_apex = |suffix: &DnsName| suffix.lineage().count() == usize::from(count);
                    scope.name = set.key.name.lineage().find(is_apex);
                }
            }
            Declared::ExclusiveRecords { zone, .. } => {
                self.bring_into_scope(zone, owner).exclusive = true
            }
            Declared::VpcAssociation { zone, vpc_id } => {
                claim(self.associations.entry((zone, vpc_id)).or_default(), owner, &());
            }
            Declared::Object(object) => {
                if let ObjectId::Zone(zone) = &object.id {
                    self.bring_into_scope(zone, owner).declared = object.zone.as_ref();
                }
                claim(self.objects.entry(&object.id).or_default(), owner, object);
            }
        }
    }

    fn bring_into_scope(&mut self, zone: &'a ZoneId, owner: Owner<'a>) -> &mut ZoneScope<'a> {
        let scope = self.zones.entry(zone).or_default();
        scope.whereabouts.note(self.inventory, owner);
        scope
    }

    fn index_records(&mut self, owner: Owner<'a>) {
        let (zone, sets, relative) = match &owner.resource.declared {
            Declared::Record { zone, set, relative, .. } => {
                (zone, std::slice::from_ref(set), *relative)
            }
            Declared::ExclusiveRecords { zone, sets } => (zone, &sets[..], false),
            Declared::VpcAssociation { .. } | Declared::Object(_) => return,
        };
        let scope = self.zones.entry(zone).or_default();
        for set in sets {
            let key = match &scope.name {
                Some(apex) if relative && !set.key.name.is_within(apex) => {
                    Cow::Owned(RecordKey { name: set.key.name.under(apex), ..set.key.clone() })
                }
                _ => Cow::Borrowed(&set.key),
            };
            claim(scope.claims.entry(key).or_default(), owner, &set.data);
        }
    }

    fn zone_name(&self, id: &ZoneId) -> Option<DnsName> {
        let described = self.zone(id).found().or(self.zones.get(id)?.declared);
        described.map(|zone| &zone.name).or_else(|| self.records(id).found()?.apex()).cloned()
    }

    /// The zones, public or private, that `name` lies in, the nearest first.
    pub(crate) fn zones_over<'s>(
        &'s self,
        name: &DnsName,
    ) -> impl Iterator<Item = (&'a ZoneId, &'s ZoneScope<'a>)> + use<'a, 's> {
        let ids = name.lineage().filter_map(|suffix| self.zones_by_name.get(&suffix)).flatten();
        ids.filter_map(|&id| Some((id, self.zones.get(id)?)))
    }

    pub(crate) fn covers(&self, need: &Need) -> bool {
        match need {
            Need::AllStates => self.all_states_read,
            Need::Part(part) => self.inventory.covers(part),
        }
    }

    pub(crate) fn seen<T>(
        &self,
        part: &Part,
        pick: impl FnOnce(&'a Content) -> Option<T>,
    ) -> Seen<T> {
        match self.inventory.current(part) {
            Some(Reading::Found(content)) => pick(content).map_or(Seen::Unknown, Seen::Found),
            Some(Reading::Gone) => Seen::Gone,
            Some(Reading::Unreadable(_)) | None => Seen::Unknown,
        }
    }

    pub(crate) fn records(&self, zone: &ZoneId) -> Seen<&'a Records> {
        self.seen(&Part::Records(zone.clone()), |content| match content {
            Content::Records(records) => Some(records),
            _ => None,
        })
    }

    pub(crate) fn object(&self, id: &ObjectId) -> Seen<&'a LiveObject> {
        self.seen(&Part::Object(id.clone()), |content| match content {
            Content::Object(object) => Some(&**object),
            _ => None,
        })
    }

    pub(crate) fn tags(&self, id: &ObjectId) -> Seen<&'a Tags> {
        self.seen(&Part::Tags(id.clone()), |content| match content {
            Content::Tags(tags) => Some(tags),
            _ => None,
        })
    }

    pub(crate) fn zone(&self, id: &ZoneId) -> Seen<&'a Zone> {
        match self.object(&ObjectId::Zone(id.clone())) {
            Seen::Found(LiveObject { role: Role::Zone(zone), .. }) => Seen::Found(zone),
            Seen::Gone => Seen::Gone,
            Seen::Found(_) | Seen::Unknown => Seen::Unknown,
        }
    }

    pub(crate) fn claims(&self, zone: &ZoneId, key: &RecordKey) -> &[Owned<'a, RecordData>] {
        self.zones.get(zone).and_then(|scope| scope.claims.get(key)).map_or(&[], Vec::as_slice)
    }

    /// The labels of `state` or, with none, of the state that has most to do with the zone.
    pub(crate) fn labels(&self, state: Option<&str>, zone: Option<&ZoneId>) -> Labels {
        let manager =
            || Some(self.objects.get(&ObjectId::Zone(zone?.clone()))?.first()?.owner.state);
        let tenant = || self.zones.get(zone?)?.whereabouts.states.first().copied();
        let settings =
            state.or_else(manager).or_else(tenant).and_then(|state| self.inventory.settings(state));
        settings.map(|settings| settings.labels.clone()).unwrap_or_default()
    }

    /// A digest of what is declared for `subject`, by one state or by all; `None` if nothing is.
    pub(crate) fn declaration(&self, subject: &Subject, state: Option<&str>) -> Option<String> {
        fn digest_of<T: serde::Serialize>(
            claims: &[Owned<'_, T>],
            state: Option<&str>,
        ) -> Option<String> {
            let own =
                claims.iter().filter(|claim| state.is_none_or(|state| claim.owner.state == state));
            let values: Vec<&T> = own.map(|claim| claim.value).collect();
            let json = serde_json::to_vec(&values).ok().filter(|_| !values.is_empty())?;
            Some(digest(&[&json]))
        }
        match subject {
            Subject::Record(zone, key) => digest_of(self.claims(zone, key), state),
            Subject::Object(id) => digest_of(self.objects.get(id)?, state),
            Subject::VpcAssociation(zone, vpc) => {
                digest_of(self.associations.get(&(zone, vpc))?, state)
            }
            Subject::Delegation(_) => None,
        }
    }
}

fn claim<'a, T>(claims: &mut Vec<Owned<'a, T>>, owner: Owner<'a>, value: &'a T) {
    let earlier = claims.last().filter(|last| last.owner.state == owner.state);
    let twin = earlier.map_or(0, |last| last.owner.twin + 1);
    // Nearly everything has one owner, and a vector's first push would make room for four.
    claims.reserve_exact(usize::from(claims.is_empty()));
    claims.push(Owned { owner: Owner { twin, ..owner }, value });
}
