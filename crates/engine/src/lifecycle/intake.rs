//! The findings that come with a first run or a new state open together, and so make one digest.
//! Findings that rest only on older sources are not held up.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Need, SourceId, SourceKind, Tracked};

use super::Policy;
use super::step::Step;
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// How long a hung source or a held lock may keep the others' findings waiting.
const INTERVALS_OF_PATIENCE: i32 = 5;
/// In case new states never stop arriving.
const LONGEST: SignedDuration = SignedDuration::from_hours(2);

pub struct Intake<'a> {
    newcomers: HashMap<&'a SourceId, Timestamp>,
    has_new_state: bool,
    awaits_a_read: bool,
}

impl<'a> Intake<'a> {
    pub fn new(estate: &Estate<'a>, evaluation: &Evaluation) -> Self {
        let inventory = estate.inventory;
        let newcomers: HashMap<_, _> = (inventory.sources())
            .filter_map(|(source, observation)| Some((source, observation.condition.new_since?)))
            .collect();
        let mut parts = inventory
            .state_parts()
            .chain(evaluation.scope.keys().cloned());
        Self {
            has_new_state: newcomers
                .keys()
                .any(|source| source.kind == SourceKind::State),
            awaits_a_read: parts.any(|part| inventory.awaits(&part)),
            newcomers,
        }
    }

    pub fn brought(&self, tracked: &Tracked) -> bool {
        tracked
            .detection
            .evidence
            .needs
            .iter()
            .any(|need| match need {
                Need::AllStates => self.has_new_state,
                Need::Part(part) => {
                    !self.newcomers.is_empty() && self.newcomers.contains_key(&part.source())
                }
            })
    }

    pub fn is_over(
        &self,
        mut steps: impl Iterator<Item = Step>,
        policy: &Policy,
        now: Timestamp,
    ) -> bool {
        let times = || self.newcomers.values();
        let (Some(&first), Some(&last)) = (times().min(), times().max()) else {
            return true;
        };
        // Confirming takes a second pass, which is as slow as the first.
        let patience = last.duration_since(first) + policy.interval * INTERVALS_OF_PATIENCE;
        let is_late = now.duration_since(last) >= policy.confirm_after + patience
            || now.duration_since(first) >= policy.confirm_after + LONGEST;
        let is_unconfirmed = |step: Step| matches!(&step, Step::Keep(tracked, _) if tracked.confirmed.is_none() && !tracked.stale && self.brought(tracked));
        is_late || !(self.awaits_a_read || steps.any(is_unconfirmed))
    }
}
