//! Narrows an evaluation to some states, for a report on one team's part of the estate.

use std::collections::BTreeSet;

use zonedrift_model::{Finding, Inventory, LabelSelector, glob_matches};

use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// The states to report on.
pub struct Selection(BTreeSet<String>);

impl Selection {
    /// The states that have the labels and, if there are patterns, match one of them.
    pub fn new(inventory: &Inventory, labels: &LabelSelector, patterns: &[String]) -> Self {
        let is_selected = |state: &&str| {
            labels.selects(&inventory.labels(state))
                && (patterns.is_empty()
                    || patterns
                        .iter()
                        .any(|pattern| glob_matches(pattern, Some(state))))
        };
        Self(
            inventory
                .states()
                .map(|(name, _)| name)
                .filter(is_selected)
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn includes(&self, state: &str) -> bool {
        self.0.contains(state)
    }

    /// Drops what belongs to other states. What could not be read is kept, since a finding of a
    /// selected state can depend on any state or zone.
    pub fn apply(&self, estate: &Estate<'_>, evaluation: &mut Evaluation) {
        let includes = |finding: &Finding| {
            let state = finding
                .state
                .as_deref()
                .or_else(|| estate.responsible_for(finding.zone.as_ref()?));
            let claimants = finding.claims.iter().map(|claim| claim.state.as_str());
            claimants.chain(state).any(|state| self.includes(state))
        };
        evaluation.detections.retain(|each| includes(&each.finding));
        evaluation.ignored.retain(|each| includes(&each.finding));
        evaluation
            .equivalences
            .retain(|each| self.includes(&each.state));
        evaluation
            .shared
            .retain(|each| each.owners.iter().any(|owner| self.includes(&owner.state)));
        evaluation.unwatched = estate.unwatched_in(|state| self.includes(state));
    }
}
