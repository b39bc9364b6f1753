//! What a prediction could not read, and what it could not judge.

use std::collections::BTreeSet;

use zonedrift_model::{Declared, Inventory, Part, Provider};

use super::overlay::Overlay;
use super::result::{Impact, Unjudged};
use crate::estate::Estate;
use crate::evaluation::Evaluation;
use crate::options::Options;

/// An unread part of the watched estate is an error. One that only the plan refers to, and that
/// nobody has tried to read, leaves its changes unjudged.
pub fn add_gaps(
    impact: &mut Impact,
    inventory: &Inventory,
    overlay: &Overlay<'_>,
    [before, after]: &[Evaluation; 2],
    options: &Options,
) {
    let estate = Estate::new(inventory);
    let watched = estate.scope(&estate.public_dns(), options);
    let needed = before.scope.keys().chain(
        after
            .scope
            .keys()
            .filter(|part| !overlay.is_simulated(part)),
    );
    let mut unwatched = BTreeSet::new();
    for part in inventory
        .state_parts()
        .chain(needed.cloned())
        .filter(|part| !inventory.covers(part))
    {
        let source = part.source();
        let observation = inventory.get(&source);
        let was_never_asked_for = observation.is_none_or(|each| {
            each.snapshot
                .as_ref()
                .is_some_and(|snapshot| snapshot.get(&part).is_none())
        });
        if was_never_asked_for && !source.kind.holds_states() && !watched.contains_key(&part) {
            unwatched.insert(part);
            continue;
        }
        let outage = observation.and_then(|each| each.condition.outage.as_ref());
        impact.add_error(
            &source.name,
            outage.map_or("it has no recent, successful read", |outage| &outage.detail),
        );
    }
    for change in &overlay.changes {
        let is_unwatched = |declared: &Declared| match (declared.object(), declared.zone()) {
            (Some(object), _) => unwatched.contains(&Part::Object(object.id.clone())),
            (None, zone) => unwatched.iter().any(|part| match part {
                Part::Records(own) | Part::ZoneSetting(own, _) => zone == Some(own),
                _ => false,
            }),
        };
        let reason = if change.old.iter().chain(&change.new).any(is_unwatched) {
            Some(
                "The daemon does not watch it or its zone yet. `explain --from` reads those too."
                    .into(),
            )
        } else if let Some(off) = Provider::of_record_resource(&change.effect.resource_type)
            .filter(|own| options.providers_off.contains(own))
        {
            Some(off.dialect().not_watched())
        } else {
            change.why_unjudged()
        };
        impact.unjudged.extend(reason.map(|reason| Unjudged {
            plan: change.plan,
            address: change.effect.address.clone(),
            reason,
        }));
    }
}
