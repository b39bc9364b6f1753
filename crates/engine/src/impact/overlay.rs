//! Lays plans over an inventory, as if they were applied.

use std::collections::BTreeSet;

use jiff::Timestamp;
use zonedrift_model::plan_effects::PlanEffects;
use zonedrift_model::{Inventory, Part, RecordKey, ZoneId};

use super::change::Change;
use super::cloud::Cloud;
use super::resolve::resolve;
use super::states;
use crate::estate::Estate;

/// A plan, with the name of its state.
pub struct StatePlan<'p> {
    pub state: String,
    pub is_new: bool,
    pub effects: &'p PlanEffects,
}

/// The estate before and after some plans.
pub struct Overlay<'p> {
    pub before: Inventory,
    pub after: Inventory,
    pub changes: Vec<Change<'p>>,
    /// The live records that are written or deleted.
    pub touched: Vec<(ZoneId, RecordKey)>,
    /// The parts of `after` that are predicted, and cannot be read.
    simulated: BTreeSet<Part>,
}

impl<'p> Overlay<'p> {
    pub fn new(inventory: &Inventory, plans: &'p [StatePlan<'p>], now: Timestamp) -> Self {
        let mut before = inventory.clone();
        for plan in plans {
            if plan.is_new {
                states::add_prior_state(&mut before, &plan.state, plan.effects, now);
            }
            states::mention_zones(&mut before, &plan.state, plan.effects);
        }
        let estate = Estate::new(&before);
        let mut after = before.clone();
        let mut all = Vec::new();
        for (number, plan) in (1..).zip(plans) {
            let changes = resolve(&estate, number, &plan.state, plan.effects);
            states::apply(&mut after, &plan.state, &changes);
            all.extend(changes);
        }
        let cloud = Cloud::after(&estate, &all);
        let touched = cloud
            .touched()
            .map(|(zone, key)| (zone.clone(), key.clone()))
            .collect();
        let simulated = cloud.store_in(&mut after, now);
        Self {
            before,
            after,
            changes: all,
            touched,
            simulated,
        }
    }

    /// Whether `part` belongs to something that the plans create, change or delete.
    pub fn is_simulated(&self, part: &Part) -> bool {
        match part {
            Part::Signing(zone) | Part::ZoneSetting(zone, _) => {
                self.simulated.contains(&Part::Records(zone.clone()))
            }
            part => self.simulated.contains(part),
        }
    }
}
