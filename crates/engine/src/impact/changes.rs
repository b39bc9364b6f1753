//! Turns each planned resource into a change with full names and a definite zone.
//!
//! A value that is unknown until the apply must raise no finding. So whatever is unknown is assumed
//! to stay as it is today, and the change says what was assumed.

use std::collections::BTreeSet;

use zonedrift_model::plan_effects::{Action, NameServers, PlanEffects, ResourceEffect};
use zonedrift_model::{Address, Declared, DnsName, RecordKey, RecordSet, Zone, ZoneId, listed};

use super::result::Cause;
use crate::estate::Estate;
use crate::explain::code;

/// Stands for the name servers of a zone that does not exist yet.
const PLACEHOLDER_SERVER: &str = "known-after-apply.invalid";

/// One planned resource, ready to be applied to its state and to the cloud.
pub struct Change<'p> {
    /// Which of the plans it is in, counted from 1.
    pub plan: usize,
    pub state: &'p str,
    pub effect: &'p ResourceEffect,
    /// The action to simulate. It is `Keep` if the planned one cannot be judged.
    pub action: Action,
    pub old: Option<Declared>,
    /// What the state will declare.
    pub new: Option<Declared>,
    pub assumption: Option<Assumption>,
}

/// What is assumed in place of an unknown value.
#[derive(Clone, Copy, PartialEq)]
pub enum Assumption {
    /// The whole resource stays as it is.
    Unchanged,
    /// The record is written, with the values that it has today, if any.
    SameValues,
    /// The record is written with its planned values, but something like its TTL is unknown.
    SameSettings,
    /// A deleted validation record is one of those that the plan creates under unknown names.
    Recreated,
}

/// A zone that a plan creates.
struct NewZone {
    id: ZoneId,
    details: Zone,
    block: String,
    replaces: Option<ZoneId>,
}

impl Change<'_> {
    pub fn cause(&self) -> Cause {
        let effect = self.effect;
        let action = match effect.action {
            Action::Keep | Action::Update if effect.is_imported => "import".into(),
            Action::Keep if effect.previous_address.is_some() => "move".into(),
            Action::Keep => "refresh".into(),
            action => action.to_string(),
        };
        Cause {
            plan: self.plan,
            address: effect.address.clone(),
            action,
        }
    }

    /// What is not known about the change, if that could matter.
    pub fn why_unjudged(&self) -> Option<String> {
        let ResourceEffect { unknown, after, .. } = self.effect;
        let is_new_certificate = self.action.creates()
            && after
                .as_ref()
                .is_some_and(|after| after.certificate.is_some());
        let has_unknown_servers = self.action.creates()
            && after
                .as_ref()
                .is_some_and(|after| after.name_servers == NameServers::Unknown);
        Some(match self.assumption {
            None if is_new_certificate => "Its validation records are not known until the apply.".into(),
            None if has_unknown_servers => "Its name servers are not known until the apply.".into(),
            None => return None,
            Some(Assumption::Recreated) => "The plan may create this validation record again, under a name that is not known until the apply.".into(),
            Some(_) if unknown.is_empty() => "zonedrift cannot predict what this resource does.".into(),
            Some(_) => format!("Not known until the apply: {}.", listed(unknown.iter().map(|name| code(name)))),
        })
    }

    pub fn old_record(&self) -> Option<(&ZoneId, &RecordSet)> {
        self.old.as_ref()?.record()
    }

    pub fn new_record(&self) -> Option<(&ZoneId, &RecordSet)> {
        self.new.as_ref()?.record()
    }

    /// Whether it is a record that keeps its zone, name, type and set identifier.
    pub fn keeps_its_key(&self) -> bool {
        let both = self.old_record().zip(self.new_record());
        both.is_some_and(|((a, old), (b, new))| a == b && old.key == new.key)
    }

    /// The zone that it deletes, if any.
    pub fn deleted_zone(&self) -> Option<(&ZoneId, &Zone)> {
        zone_of(self.old.as_ref().filter(|_| self.action.deletes())?)
    }

    pub fn created_zone(&self) -> Option<(&ZoneId, &Zone)> {
        zone_of(self.new.as_ref().filter(|_| self.action.creates())?)
    }

    /// Whether it writes records, and the zone or the names that it writes to are unknown.
    pub fn is_unplaced_record(&self) -> bool {
        let is_object = self
            .effect
            .after
            .as_ref()
            .is_some_and(|after| after.declared.object().is_some());
        let record_types = zonedrift_model::Provider::dialects().flat_map(|dialect| {
            let list = dialect.records.exclusive_list.as_ref();
            list.map(|list| list.resource_type)
                .into_iter()
                .chain([dialect.records.resource_type])
        });
        self.assumption == Some(Assumption::Unchanged)
            && !is_object
            && record_types
                .into_iter()
                .any(|name| name == self.effect.resource_type)
    }

    fn leave_unchanged(&mut self) {
        self.action = Action::Keep;
        self.new.clone_from(&self.old);
        self.assumption = Some(Assumption::Unchanged);
    }
}

fn zone_of(declared: &Declared) -> Option<(&ZoneId, &Zone)> {
    declared.zone().zip(declared.object()?.zone.as_ref())
}

/// The changes of one plan. `estate` is today's.
pub fn resolve<'p>(
    estate: &Estate<'_>,
    number: usize,
    state: &'p str,
    plan: &'p PlanEffects,
) -> Vec<Change<'p>> {
    let is_changed = |effect: &&ResourceEffect| {
        effect.action != Action::Keep
            || effect.is_imported
            || effect.saved.is_some()
            || effect.previous_address.is_some()
    };
    let start = |effect: &'p ResourceEffect| Change {
        plan: number,
        state,
        effect,
        action: effect.action,
        old: effect.before.clone(),
        new: match effect.action {
            Action::Keep => effect.before.clone(),
            _ => effect.after.as_ref().map(|after| after.declared.clone()),
        },
        assumption: None,
    };
    let mut changes = Vec::from_iter(plan.resources.iter().filter(is_changed).map(start));
    changes
        .iter_mut()
        .for_each(|change| resolve_object(estate, change));
    let resolver = Resolver {
        estate,
        new_zones: changes.iter().filter_map(new_zone).collect(),
        deleted_zones: changes
            .iter()
            .filter_map(|change| Some(change.deleted_zone()?.0.clone()))
            .collect(),
    };
    changes
        .iter_mut()
        .for_each(|change| resolver.resolve_records(change));
    keep_recreated_validation_records(&mut changes);
    changes
}

/// Handles zones, certificates and the like, and anything of which too little is known.
fn resolve_object(estate: &Estate<'_>, change: &mut Change<'_>) {
    let effect = change.effect;
    let old = effect.before.as_ref().and_then(Declared::object);
    let is_unsupported =
        effect.before.is_none() && !matches!(effect.action, Action::Keep | Action::Create);
    match (&mut change.new, &effect.after) {
        // Its successor gets a new id, so this one is gone whatever else is unknown.
        (None, _)
            if effect.action.deletes()
                && old.is_some_and(|old| old.zone.is_none())
                && effect.unknown.is_empty() => {}
        (None, _) if effect.action.writes() || is_unsupported => change.leave_unchanged(),
        (Some(Declared::Object(_)), _)
            if effect.action == Action::Update && !effect.unknown.is_empty() =>
        {
            change.leave_unchanged()
        }
        (Some(Declared::Object(new)), Some(after)) if effect.action.creates() => {
            let is_same_object = old.is_some_and(|old| old.id == new.id);
            if let Some(zone) = &mut new.zone {
                let old_zone = effect.before.as_ref().and_then(zone_of);
                zone.name_servers = match (after.name_servers, old_zone) {
                    (NameServers::Same, Some((id, old))) => {
                        estate.zone(id).found().unwrap_or(old).name_servers.clone()
                    }
                    (NameServers::New, _) => PLACEHOLDER_SERVER.parse().into_iter().collect(),
                    _ => BTreeSet::new(),
                };
            } else if is_same_object && after.certificate.is_none() {
                change.leave_unchanged();
            } else if after.certificate.is_none() {
                // No check could say anything about it.
                change.new = None;
            }
        }
        _ => {}
    }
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

struct Resolver<'e, 'a> {
    estate: &'e Estate<'a>,
    new_zones: Vec<NewZone>,
    deleted_zones: BTreeSet<ZoneId>,
}

impl Resolver<'_, '_> {
    /// Handles records, exclusive lists and VPC associations.
    fn resolve_records(&self, change: &mut Change<'_>) {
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
            zone = self.likely_zone(change, &new);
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
                let mut assumed = RecordSet::clone(set);
                if let Some(servers) = self.new_name_servers(&set.key) {
                    assumed.data.values = servers;
                } else {
                    let live = self
                        .estate
                        .records(zone)
                        .found()
                        .and_then(|records| records.get(&set.key));
                    let today = live.or(change
                        .old_record()
                        .map(|(_, old)| old)
                        .filter(|old| old.key == set.key));
                    assumed.data = today.map_or(assumed.data, |today| today.data.clone());
                    change.assumption = Some(Assumption::SameValues);
                }
                *set = assumed.into();
            }
            Declared::Record { .. } => change.assumption = Some(Assumption::SameSettings),
            _ => return change.leave_unchanged(),
        }
        change.new = Some(new);
    }

    /// An NS record with unknown values, at the name of a new zone, is taken to delegate to it.
    fn new_name_servers(&self, key: &RecordKey) -> Option<Box<[Box<str>]>> {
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

    /// The zone of a resource whose zone id is unknown. The id is that of a new zone, or else comes
    /// from a data source that is read during the apply.
    fn likely_zone(&self, change: &Change<'_>, new: &Declared) -> Option<ZoneId> {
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
        let is_old_zone_kept =
            old.is_some_and(|old| !self.deleted_zones.contains(old)) && effect.before.is_some();
        let key = new.record().map(|(_, set)| &set.key);
        // A delegation refers to the child zone too, but is in the parent.
        let is_delegation = |zone: &NewZone| {
            key.is_some_and(|key| key.name == zone.details.name && (key.is("NS") || key.is("DS")))
        };
        let mut candidates = if referenced.is_empty() && !is_old_zone_kept {
            zones
        } else {
            referenced
        };
        candidates.retain(|zone| !is_delegation(zone));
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

/// A new certificate gets the same validation record for a domain as the old one had, but the plan
/// cannot show that.
fn keep_recreated_validation_records(changes: &mut [Change<'_>]) {
    if !changes.iter().any(Change::is_unplaced_record) {
        return;
    }
    let requested = changes
        .iter()
        .filter(|change| change.action.creates())
        .filter_map(|change| change.effect.after.as_ref()?.certificate.as_ref());
    let domains = BTreeSet::from_iter(
        requested
            .flat_map(|each| &each.domains)
            .map(DnsName::without_wildcard),
    );
    for change in changes
        .iter_mut()
        .filter(|change| change.action == Action::Delete)
    {
        let validates = |(_, set): (_, &RecordSet)| {
            let name = &set.key.name;
            set.key.is("CNAME")
                && name.as_str().starts_with('_')
                && name
                    .parent()
                    .is_some_and(|domain| domains.contains(&domain))
        };
        if change.old_record().is_some_and(validates) {
            change.action = Action::Forget;
            change.assumption = Some(Assumption::Recreated);
        }
    }
}
