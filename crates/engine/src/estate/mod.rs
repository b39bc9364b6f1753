//! An index of what the states declare, by cloud id, with access to the matching live data.

mod claims;
mod discovered;
mod focus;
mod owner;
mod ownership;
mod pairing;
mod public_zones;
mod references;
mod sensitivity;
mod source_users;
mod state_anomalies;
mod unread_states;
mod zone_ids;
mod zone_scope;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use zonedrift_model::{
    Content, Declared, DeclaredObject, DnsName, Inventory, LiveObject, Need, ObjectId, Part,
    Reading, RecordData, RecordKey, Records, Resource, Role, ServiceRecord, Subject, Tags, Zone,
    ZoneId, ZoneSetting, digest,
};

use self::claims::ResourceGroup;
pub use self::discovered::{Sighting, listings};
pub use self::focus::Focus;
use self::owner::claim;
pub use self::owner::{Claimed, Owner};
pub use self::pairing::Pairing;
pub use self::references::References;
pub use self::sensitivity::Sensitivity;
pub use self::source_users::SourceUsers;
use self::unread_states::UnreadStates;
pub use self::unread_states::is_limited_to_known_zones;
pub use self::zone_scope::ZoneScope;

/// The indexed contents of an [`Inventory`]: everything that is declared, and everything that is
/// live.
///
/// An unreadable state's last snapshot is still used. That keeps its zones in scope and its records
/// owned, while any finding that needs the state itself is withheld.
pub struct Estate<'a> {
    pub(crate) inventory: &'a Inventory,
    pub(crate) zones: BTreeMap<&'a ZoneId, ZoneScope<'a>>,
    pub(crate) objects: BTreeMap<&'a ObjectId, Vec<Claimed<'a, DeclaredObject>>>,
    pub(crate) associations: BTreeMap<(&'a ZoneId, &'a str), Vec<Claimed<'a, ()>>>,
    /// The objects that some listing has, whether or not a state declares them.
    pub(crate) sightings: BTreeMap<&'a ObjectId, Sighting<'a>>,
    /// The validation CNAMEs of declared certificates and authorizations, and the records that
    /// hosting services create.
    pub(crate) service_records: BTreeSet<ServiceRecord>,
    /// The zones that some state refers to by a numeric id or project number.
    pub(crate) numbered_zones: Vec<&'a ZoneId>,
    zones_by_name: BTreeMap<DnsName, Vec<&'a ZoneId>>,
    pub(crate) sensitive_sets: OnceLock<BTreeSet<RecordKey>>,
    /// If set, only findings that can depend on these zones are looked for.
    pub(crate) focus: Option<Focus>,
    pub(crate) unread_states: UnreadStates<'a>,
}

/// An up-to-date reading. It omits the cause of a failure, which is reported with the source.
pub type Current<T> = Reading<T, ()>;

impl<'a> Estate<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut estate = Self {
            inventory,
            zones: BTreeMap::new(),
            objects: BTreeMap::new(),
            associations: BTreeMap::new(),
            sightings: BTreeMap::new(),
            service_records: BTreeSet::new(),
            numbered_zones: Vec::new(),
            zones_by_name: BTreeMap::new(),
            sensitive_sets: OnceLock::new(),
            focus: None,
            unread_states: UnreadStates::of(inventory),
        };
        let mut others = Vec::new();
        for (state, observation) in inventory.states() {
            let Some(declared) = observation.declared() else {
                continue;
            };
            estate
                .service_records
                .extend(declared.service_records.iter().cloned());
            for group in declared.resources.chunk_by(can_be_grouped) {
                match &group[0].declared {
                    Declared::Record { zone, .. } | Declared::ExclusiveRecords { zone, .. } => {
                        estate.add_records(zone, (state, group));
                    }
                    _ => others.extend(group.iter().map(|resource| Owner::new(state, resource))),
                }
            }
        }
        others.sort_by_key(Owner::sort_key);
        others.into_iter().for_each(|owner| estate.add_other(owner));
        for (state, resource) in inventory.mentions() {
            estate.add_mention(Owner::new(state, resource));
        }
        estate.add_discovered();
        estate.merge_zone_ids();

        let names: Vec<_> = estate.zones.keys().map(|id| estate.zone_name(id)).collect();
        for ((&id, scope), name) in estate.zones.iter_mut().zip(names) {
            scope.name = name.or(scope.name.take());
            scope.claims.apex.clone_from(&scope.name);
            if let Some(name) = &scope.name {
                estate
                    .zones_by_name
                    .entry(name.clone())
                    .or_default()
                    .push(id);
            }
        }
        estate
    }

    fn add_records(&mut self, zone: &'a ZoneId, group @ (state, resources): ResourceGroup<'a>) {
        let first = &resources[0];
        let scope = self.bring_into_scope(zone, Owner::new(state, first));
        scope.claims.groups.push(group);
        if let Declared::ExclusiveRecords { .. } = first.declared {
            scope.exclusive_lists.push(Owner::new(state, first));
        }
        scope.has_sensitive_values |= !first.metadata.sensitive.is_empty();
        // A fallback, used only if neither the cloud nor a zone resource gives the name.
        scope.name = scope
            .name
            .take()
            .or_else(|| resources.iter().find_map(zone_name_in));
    }

    fn add_other(&mut self, owner: Owner<'a>) {
        match &owner.resource.declared {
            Declared::VpcAssociation { zone, vpc_id } => {
                claim(
                    self.associations.entry((zone, vpc_id)).or_default(),
                    owner,
                    &(),
                );
            }
            Declared::Object(object) => {
                if let ObjectId::Zone(zone) = &object.id {
                    self.bring_into_scope(zone, owner).declared = object.zone.as_ref();
                }
                let validation_records = object.validation_records.iter().cloned();
                self.service_records
                    .extend(validation_records.map(ServiceRecord::Cname));
                claim(self.objects.entry(&object.id).or_default(), owner, object);
            }
            Declared::Record { .. } | Declared::ExclusiveRecords { .. } => {}
        }
    }

    fn add_mention(&mut self, owner: Owner<'a>) {
        let declared = &owner.resource.declared;
        let Some(zone) = declared.zone() else { return };
        let is_gone = matches!(self.zone(zone), Reading::Gone);
        let scope = self.bring_into_scope(zone, owner);
        scope.name = scope.name.take().or_else(|| zone_name_in(owner.resource));
        // A delegation to a deleted zone is recognised by the name servers that the zone had.
        if is_gone && let Some(object) = declared.object() {
            scope.declared = object.zone.as_ref();
        }
    }

    fn bring_into_scope(&mut self, zone: &'a ZoneId, owner: Owner<'a>) -> &mut ZoneScope<'a> {
        let scope = self.zones.entry(zone).or_default();
        scope.references.note(self.inventory, owner);
        scope
    }

    fn zone_name(&self, id: &ZoneId) -> Option<DnsName> {
        let described = self.zone(id).found().or(self.zones.get(id)?.declared);
        described
            .map(|zone| &zone.name)
            .or_else(|| self.records(id).found()?.apex())
            .cloned()
    }

    /// The public and private zones that contain `name`, closest first.
    pub(crate) fn zones_containing<'s>(
        &'s self,
        name: &DnsName,
    ) -> impl Iterator<Item = (&'a ZoneId, &'s ZoneScope<'a>)> + use<'a, 's> {
        let ids = name
            .self_and_ancestors()
            .filter_map(|suffix| self.zones_by_name.get(&suffix))
            .flatten();
        ids.filter_map(|&id| Some((id, self.zones.get(id)?)))
    }

    /// Whether `need` has been read, for a finding about `subject`.
    pub(crate) fn covers(&self, need: &Need, subject: &Subject) -> bool {
        match (need, subject) {
            (Need::AllStates, Subject::Record(zone, _)) => self.knows_all_owners_in(zone),
            (Need::AllStates, _) => !self.unread_states.any,
            (Need::Part(part), _) => self.inventory.covers(part),
        }
    }

    /// Whether every state that might declare a record in the zone has been read.
    pub(crate) fn knows_all_owners_in(&self, zone: &ZoneId) -> bool {
        match self.zones.get(zone) {
            Some(scope) => !self.unread_states.could_be_among(&scope.references.states),
            None => !self.unread_states.any,
        }
    }

    /// The part's up-to-date reading. `pick` extracts the expected variant of its content.
    pub(crate) fn current<T>(
        &self,
        part: &Part,
        pick: impl FnOnce(&'a Content) -> Option<T>,
    ) -> Current<T> {
        match self.inventory.current(part) {
            Some(Reading::Found(content)) => {
                pick(content).map_or(Reading::Unreadable(()), Reading::Found)
            }
            Some(Reading::Gone) => Reading::Gone,
            Some(Reading::Unreadable(_)) | None => Reading::Unreadable(()),
        }
    }

    pub(crate) fn records(&self, zone: &ZoneId) -> Current<&'a Records> {
        self.current(&Part::Records(zone.clone()), |content| match content {
            Content::Records(records) => Some(records),
            _ => None,
        })
    }

    pub(crate) fn object(&self, id: &ObjectId) -> Current<&'a LiveObject> {
        self.current(&Part::Object(id.clone()), |content| match content {
            Content::Object(object) => Some(&**object),
            _ => None,
        })
    }

    pub(crate) fn tags(&self, id: &ObjectId) -> Current<&'a Tags> {
        self.current(&Part::Tags(id.clone()), |content| match content {
            Content::Tags(tags) => Some(tags),
            _ => None,
        })
    }

    /// `None` if it has not been read.
    pub(crate) fn setting(&self, zone: &ZoneId, setting: ZoneSetting) -> Option<bool> {
        let flag = |content: &Content| match content {
            Content::Flag(is_on) => Some(*is_on),
            _ => None,
        };
        self.current(&Part::ZoneSetting(zone.clone(), setting), flag)
            .found()
    }

    pub(crate) fn zone(&self, id: &ZoneId) -> Current<&'a Zone> {
        self.object(&ObjectId::Zone(id.clone()))
            .and_then(|object| match &object.role {
                Role::Zone(zone) => Reading::Found(zone),
                _ => Reading::Unreadable(()),
            })
    }

    pub(crate) fn claims(&self, zone: &ZoneId, key: &RecordKey) -> Vec<Claimed<'_, RecordData>> {
        self.zones
            .get(zone)
            .map_or_else(Vec::new, |scope| scope.claims.of(key))
    }

    /// Where records have ids, adds that of a declared one to a key that has none.
    pub(crate) fn declared_key(&self, zone: &ZoneId, key: RecordKey) -> RecordKey {
        let scope = self
            .zones
            .get(zone)
            .filter(|_| zone.provider().has_record_ids() && key.set_identifier.is_none());
        scope
            .and_then(|scope| scope.claims.first_of_type(&key))
            .cloned()
            .unwrap_or(key)
    }

    /// The name of the record, zone or certificate.
    pub(crate) fn name_of(&self, subject: &Subject) -> Option<DnsName> {
        match subject {
            Subject::Record(_, key) => Some(key.name.clone()),
            Subject::Object(id) => match self.objects.get(id) {
                Some(claims) => claims.first()?.value.name.clone(),
                None => self.object(id).found()?.name(),
            },
            Subject::VpcAssociation(zone, _) => self.zones.get(zone)?.name.clone(),
            Subject::Delegation(name) => Some(name.clone()),
        }
    }

    /// A digest of what is declared for `subject`, by one state or by all; `None` if nothing is.
    pub(crate) fn declaration(&self, subject: &Subject, state: Option<&str>) -> Option<String> {
        fn digest_of<T: serde::Serialize>(
            claims: &[Claimed<'_, T>],
            state: Option<&str>,
        ) -> Option<String> {
            let own = claims
                .iter()
                .filter(|claim| state.is_none_or(|state| claim.owner.state == state));
            let values: Vec<&T> = own.map(|claim| claim.value).collect();
            let json = serde_json::to_vec(&values)
                .ok()
                .filter(|_| !values.is_empty())?;
            Some(digest(&[&json]))
        }
        match subject {
            Subject::Record(zone, key) => digest_of(&self.claims(zone, key), state),
            Subject::Object(id) => digest_of(self.objects.get(id)?, state),
            Subject::VpcAssociation(zone, vpc) => {
                digest_of(self.associations.get(&(zone, vpc))?, state)
            }
            Subject::Delegation(_) => None,
        }
    }
}

/// Whether both are records with the same zone and metadata, so that they can be indexed as a group.
fn can_be_grouped(a: &Resource, b: &Resource) -> bool {
    let (Declared::Record { zone: first, .. }, Declared::Record { zone: second, .. }) =
        (&a.declared, &b.declared)
    else {
        return false;
    };
    (first, &a.metadata) == (second, &b.metadata)
}

fn zone_name_in(record: &Resource) -> Option<DnsName> {
    let Declared::Record {
        set,
        zone_labels: Some(count),
        ..
    } = &record.declared
    else {
        return None;
    };
    set.key
        .name
        .self_and_ancestors()
        .find(|suffix| suffix.self_and_ancestors().count() == usize::from(*count))
}
