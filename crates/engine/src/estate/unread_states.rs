//! Tracks the unreadable states, and which zones they might own records in.

use std::collections::BTreeSet;

use zonedrift_model::{Inventory, Observation, Part, SourceKind};

#[derive(Default)]
pub struct UnreadStates<'a> {
    /// Some state or listing is unread.
    pub any: bool,
    /// At least one of them might have records in any zone.
    pub could_be_anywhere: bool,
    /// The unread states that are assumed to use only the zones that they used when last read.
    limited_to_known_zones: BTreeSet<&'a str>,
}

impl<'a> UnreadStates<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let mut unread = Self::default();
        for (source, observation) in inventory.sources() {
            let part = match source.kind {
                SourceKind::State => Part::State(source.name.clone()),
                SourceKind::StateListing => Part::Listing(source.name.clone()),
                _ => continue,
            };
            if !inventory.covers(&part) {
                unread.any = true;
                if is_limited_to_known_zones(observation) {
                    unread.limited_to_known_zones.insert(&source.name);
                } else {
                    unread.could_be_anywhere = true;
                }
            }
        }
        unread
    }

    /// Whether an unread state might own records in a zone that `states` are known to use.
    pub fn could_be_among(&self, states: &BTreeSet<&str>) -> bool {
        self.could_be_anywhere
            || self
                .limited_to_known_zones
                .iter()
                .any(|state| states.contains(state))
    }
}

/// Whether an unread state is assumed to use only the zones in its last snapshot.
///
/// This is false if the read is only overdue, since it will finish soon. It is also false if the
/// state was replaced by another whose records have not been accepted yet.
pub fn is_limited_to_known_zones(
    Observation {
        snapshot,
        former,
        condition,
    }: &Observation,
) -> bool {
    let Some(snapshot) = snapshot else {
        return false;
    };
    let has_resources = snapshot
        .state()
        .is_some_and(|state| !state.resources.is_empty());
    condition.failing && !(former.is_some() && has_resources)
}
