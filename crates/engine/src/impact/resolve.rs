//! Turns the effects of a plan into changes that can be simulated.

use std::collections::BTreeSet;

use zonedrift_model::plan_effects::{Action, NameServers, PlanEffects, ResourceEffect};
use zonedrift_model::{Declared, DnsName};

use super::change::{Assumption, Change, zone_of};
use super::placement::RecordPlacer;
use crate::estate::Estate;

/// Stands for the name servers of a zone that does not exist yet.
const PLACEHOLDER_SERVER: &str = "known-after-apply.invalid";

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
        assumed_values: Vec::new(),
        is_zone_guessed: false,
    };
    let mut changes = Vec::from_iter(plan.resources.iter().filter(is_changed).map(start));
    changes
        .iter_mut()
        .for_each(|change| resolve_object(estate, change));
    let placer = RecordPlacer::new(estate, &changes);
    changes.iter_mut().for_each(|change| placer.resolve(change));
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
            change.leave_unchanged();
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

/// A new certificate gets the same validation record for a domain as its predecessor had, but the
/// plan cannot show that.
fn keep_recreated_validation_records(changes: &mut [Change<'_>]) {
    if !changes.iter().any(Change::is_unplaced_record) {
        return;
    }
    let requested = changes.iter().filter_map(Change::requested_certificate);
    let domains = BTreeSet::from_iter(
        requested
            .flat_map(|each| &each.domains)
            .map(DnsName::without_wildcard),
    );
    let predecessors = changes
        .iter()
        .filter_map(|change| change.effect.before.as_ref()?.object());
    let mut names = BTreeSet::from_iter(predecessors.flat_map(|old| &old.validation_records));
    names.retain(|name| {
        name.parent()
            .is_some_and(|domain| domains.contains(&domain))
    });
    for change in changes
        .iter_mut()
        .filter(|change| change.action == Action::Delete)
    {
        if change
            .old_record()
            .is_some_and(|(_, set)| names.contains(&set.key.name))
        {
            change.action = Action::Forget;
            change.assumption = Some(Assumption::Recreated);
        }
    }
}
