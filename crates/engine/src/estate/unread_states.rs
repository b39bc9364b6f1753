//! Where a state that cannot be read might own a record.

use std::collections::BTreeSet;

use zonedrift_model::{Inventory, Observation, Part, SourceKind};

#[derive(Default)]
pub struct UnreadStates<'a> {
    /// Some state or listing is unread.
    pub any: bool,
    /// Nothing is known of one of them, so it might have records in any zone.
    pub could_be_anywhere: bool,
    /// The others. Each is taken to touch only the zones that it touched when it was last read.
    confined: BTreeSet<&'a str>,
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
                if is_confined(observation) {
                    unread.confined.insert(&source.name);
                } else {
                    unread.could_be_anywhere = true;
                }
            }
        }
        unread
    }

    /// For a zone in which these states had something when they were last read.
    pub fn could_be_among(&self, states: &BTreeSet<&str>) -> bool {
        self.could_be_anywhere || self.confined.iter().any(|state| states.contains(state))
    }
}

/// A read that is only late will soon say more, so it is waited for. So is a state that has been
/// replaced by another, whose records do not count yet.
pub fn is_confined(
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
