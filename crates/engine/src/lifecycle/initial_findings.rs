//! Holds back the findings of a first run or a new state, so that they open together and are sent
//! as one digest. Findings that depend only on older sources are not delayed.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Need, SourceId, SourceKind, Tracked};

use super::Policy;
use super::step::Step;
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// How many poll intervals a hung source or a held lock may delay the other findings.
const MAX_WAIT_INTERVALS: i32 = 5;
/// An overall limit, in case new states keep arriving.
const MAX_TOTAL_WAIT: SignedDuration = SignedDuration::from_hours(2);

pub struct InitialFindings<'a> {
    added_at: HashMap<&'a SourceId, Timestamp>,
    has_new_state: bool,
    awaits_first_read: bool,
}

impl<'a> InitialFindings<'a> {
    pub fn new(estate: &Estate<'a>, evaluation: &Evaluation) -> Self {
        let inventory = estate.inventory;
        let added_at: HashMap<_, _> = inventory
            .sources()
            .filter_map(|(source, observation)| Some((source, observation.condition.new_since?)))
            .collect();
        let mut parts = inventory
            .state_parts()
            .chain(evaluation.scope.keys().cloned());
        Self {
            has_new_state: added_at
                .keys()
                .any(|source| source.kind == SourceKind::State),
            awaits_first_read: parts.any(|part| inventory.awaits_first_read(&part)),
            added_at,
        }
    }

    /// Whether the finding depends on a new source.
    pub fn includes(&self, tracked: &Tracked) -> bool {
        tracked
            .detection
            .evidence
            .needs
            .iter()
            .any(|need| match need {
                Need::AllStates => self.has_new_state,
                Need::Part(part) => {
                    !self.added_at.is_empty() && self.added_at.contains_key(&part.source())
                }
            })
    }

    /// Whether the held findings can open: all are confirmed, or they have waited long enough.
    pub fn is_over(
        &self,
        mut steps: impl Iterator<Item = Step>,
        policy: &Policy,
        now: Timestamp,
    ) -> bool {
        let times = || self.added_at.values();
        let (Some(&first), Some(&last)) = (times().min(), times().max()) else {
            return true;
        };
        // Confirmation needs a second round of reads, which takes as long as the first.
        let max_wait = last.duration_since(first) + policy.interval * MAX_WAIT_INTERVALS;
        let has_timed_out = now.duration_since(last) >= policy.confirm_after + max_wait
            || now.duration_since(first) >= policy.confirm_after + MAX_TOTAL_WAIT;
        let is_unconfirmed = |step: Step| match &step {
            Step::Keep(tracked, _) => {
                tracked.confirmed.is_none() && !tracked.stale && self.includes(tracked)
            }
            _ => false,
        };
        has_timed_out || !(self.awaits_first_read || steps.any(is_unconfirmed))
    }
}
