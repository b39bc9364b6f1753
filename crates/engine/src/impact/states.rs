//! Applies changes to a copy of a state.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use zonedrift_model::plan_effects::{Action, PlanEffects, ResourceEffect};
use zonedrift_model::{
    Declared, Inventory, Observation, Resource, ResourceMetadata, ServiceRecord, Snapshot,
    SourceId, State,
};

use super::change::Change;

/// Adds a plan's prior state to the inventory, for a state that is not watched.
pub fn add_prior_state(inventory: &mut Inventory, name: &str, plan: &PlanEffects, now: Timestamp) {
    let resources = plan.resources.iter().filter_map(|effect| {
        let (address, declared) = effect.in_saved_state()?;
        Some(resource(effect, address, declared.clone(), None))
    });
    let state = State {
        resources: resources.collect(),
        ..State::default()
    };
    inventory.insert(
        SourceId::state(name),
        Observation::current(Snapshot::of_state(name, state), now),
    );
}

/// Keeps each existing zone that the plan touches in scope, both before and after. Otherwise its
/// findings would seem to come with its first resource, and to go with its last.
pub fn mention_zones(inventory: &mut Inventory, name: &str, plan: &PlanEffects) {
    let saved = inventory
        .get(&SourceId::state(name))
        .cloned()
        .unwrap_or_default();
    let saved = saved.declared().map_or(&[][..], |state| &state.resources);
    let is_created_zone = |effect: &ResourceEffect, declared: &Declared| {
        effect.action.creates() && declared.object().is_some()
    };
    let planned = plan
        .resources
        .iter()
        .filter_map(|effect| Some((effect, &effect.after.as_ref()?.declared)));
    let created = BTreeSet::from_iter(
        planned
            .clone()
            .filter(|(effect, each)| is_created_zone(effect, each))
            .filter_map(|(_, each)| each.zone()),
    );
    let existing = planned.filter(|(effect, each)| {
        !effect.is_unknown(each.provider().dialect().records.zone_field)
            && each
                .zone()
                .is_some_and(|zone| !created.contains(zone) && !zone.is_partial())
    });
    let prior = plan
        .resources
        .iter()
        .filter_map(|effect| Some((effect, effect.before.as_ref()?)));

    let mut seen = BTreeSet::new();
    for (effect, declared) in prior.chain(existing) {
        let is_touched = effect.action != Action::Keep || effect.is_imported;
        let is_association = matches!(declared, Declared::VpcAssociation { .. });
        if is_touched
            && !is_association
            && declared.zone().is_some()
            && seen.insert((declared.zone(), declared.object().is_some()))
        {
            let sibling = saved
                .iter()
                .find(|each| each.declared.zone() == declared.zone());
            let sibling = sibling.or_else(|| {
                saved
                    .iter()
                    .find(|each| each.declared.provider() == declared.provider())
            });
            inventory.mention(
                name,
                resource(effect, &effect.address, declared.clone(), sibling),
            );
        }
    }
}

/// Replaces the state `name` by what it will be after `changes`, which are all of its plan's.
pub fn apply(inventory: &mut Inventory, name: &str, changes: &[Change<'_>]) {
    let source = SourceId::state(name);
    let mut observation = inventory.get(&source).cloned().unwrap_or_default();
    let Some(mut state) = observation.declared().cloned() else {
        return;
    };
    let changes = Vec::from_iter(
        changes
            .iter()
            .filter(|change| change.action != Action::DeleteDeposed),
    );

    let addresses = changes.iter().flat_map(|change| {
        change
            .effect
            .previous_address
            .iter()
            .chain([&change.effect.address])
    });
    let mut replaced: HashMap<&str, Option<Resource>> =
        addresses.map(|address| (address.as_str(), None)).collect();
    let some_resource = state.resources.first().cloned();
    for old in std::mem::take(&mut state.resources) {
        match replaced.get_mut(&*old.address) {
            Some(place) => *place = Some(old),
            None => state.resources.push(old),
        }
    }
    for Change {
        effect, old, new, ..
    } in changes
    {
        let Some(new) = new else { continue };
        let saved = replaced.get(
            effect
                .previous_address
                .as_ref()
                .unwrap_or(&effect.address)
                .as_str(),
        );
        let sibling = saved.and_then(Option::as_ref).or(some_resource.as_ref());
        state
            .resources
            .push(resource(effect, &effect.address, new.clone(), sibling));
        // The successor of a certificate uses the same validation records, but the plan cannot show them.
        let kept = old
            .as_ref()
            .and_then(Declared::object)
            .filter(|_| effect.action.creates());
        let names = kept
            .into_iter()
            .flat_map(|old| old.validation_records.iter().cloned());
        state
            .service_records
            .extend(names.map(ServiceRecord::Cname));
    }
    observation.snapshot = Some(Snapshot::of_state(name, state).into());
    inventory.insert(source, observation);
}

/// A plan does not say which account a resource is in, so that is taken from `sibling`.
fn resource(
    effect: &ResourceEffect,
    address: &str,
    declared: Declared,
    sibling: Option<&Resource>,
) -> Resource {
    let sibling = sibling.filter(|sibling| sibling.declared.provider() == declared.provider());
    let is_in_same_zone = sibling.is_some_and(|sibling| sibling.declared.zone() == declared.zone());
    let sibling = sibling.map(|sibling| &sibling.metadata);
    let metadata = ResourceMetadata {
        resource_type: effect.resource_type.clone(),
        accounts: sibling
            .map(|sibling| sibling.accounts.clone())
            .unwrap_or_default(),
        accounts_guessed: sibling.is_some_and(|sibling| {
            sibling.accounts_guessed || !is_in_same_zone && !sibling.accounts.is_empty()
        }),
        sensitive: effect.sensitive.clone(),
    };
    Resource {
        address: address.into(),
        metadata: metadata.into(),
        declared,
    }
}
