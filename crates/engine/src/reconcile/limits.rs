//! Safety limits for automatic reconciling, so that the daemon does not fight another writer over a
//! record or rewrite a whole zone by mistake.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{FindingId, PastRepair, Repair, RepairOutcome, Swap, Tracked};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// A repair that an evaluation proposes.
pub struct Candidate {
    pub repair: Repair,
    /// The states that could be changing its records.
    pub states: Vec<String>,
    /// Missing information that blocks the write, if any.
    pub obstacle: Option<Obstacle>,
    /// When the read of its zone began.
    pub read_at: Timestamp,
}

/// Missing information that stops the daemon from applying a repair.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "The ignore_changes of {0} are not known. Give it a terraform_dir, or set assume_no_ignore_changes."
    )]
    UnknownIgnoreChanges(String),
    #[error("{0} cannot be read, and may declare the record too. It waits for that.")]
    UnreadStates(String),
}

/// What the daemon should do with a [`Candidate`].
#[derive(Debug, PartialEq)]
pub enum Decision {
    Write,
    /// The record changed again after a repair, so stop reconciling it.
    Stop,
    /// Wait, and report this reason, which has not been reported yet.
    Defer(String),
    /// Wait, with nothing new to report.
    Wait,
}

/// Decides which proposed repairs may be applied now.
pub struct ReconcileLimits {
    max_per_hour: usize,
    confirm_after: SignedDuration,
    /// Each proposed swap, and since when it has been proposed unchanged.
    proposed_since: HashMap<FindingId, (Swap, Timestamp)>,
    past: HashMap<String, Vec<PastRepair>>,
    /// How many more records may be written in this hour.
    remaining_this_hour: usize,
    now: Timestamp,
}

impl ReconcileLimits {
    /// A record that changes again within this time of a repair is assumed to be changed on
    /// purpose.
    pub const HISTORY_WINDOW: SignedDuration = SignedDuration::from_hours(24);

    pub fn new(max_per_hour: usize, confirm_after: SignedDuration) -> Self {
        Self {
            max_per_hour,
            confirm_after,
            proposed_since: HashMap::new(),
            past: HashMap::new(),
            remaining_this_hour: 0,
            now: Timestamp::MIN,
        }
    }

    /// Carries over how long each swap has been proposed, so that a config reload restarts no
    /// waits.
    pub fn continuing(self, earlier: Option<Self>) -> Self {
        Self {
            proposed_since: earlier
                .map(|earlier| earlier.proposed_since)
                .unwrap_or_default(),
            ..self
        }
    }

    /// Whether the finding may be reconciled: it is open, stable, up to date, and neither
    /// acknowledged nor silenced.
    pub fn is_eligible(tracked: &Tracked) -> bool {
        let is_settled = tracked.suspected_at.is_none() && tracked.clearing_since.is_none();
        let is_being_handled = tracked.acknowledged || tracked.silenced_until.is_some();
        tracked.confirmed.is_some() && is_settled && !tracked.stale && !is_being_handled
    }

    /// Updates the limits from an evaluation. `past` must include the history within
    /// [`Self::HISTORY_WINDOW`], and all the history of findings that are still open.
    pub fn observe(&mut self, candidates: &[Candidate], past: Vec<PastRepair>, now: Timestamp) {
        let proposed_since = candidates
            .iter()
            .flat_map(|each| &each.repair.swaps)
            .map(|swap| {
                let known = self
                    .proposed_since
                    .remove(&swap.finding)
                    .filter(|(known, _)| known == swap);
                (
                    swap.finding.clone(),
                    known.unwrap_or_else(|| (swap.clone(), now)),
                )
            });
        self.proposed_since = proposed_since.collect();
        let written = past.iter().filter(|each| each.outcome.may_have_written());
        let used = written
            .filter(|each| now.duration_since(each.at) < HOUR)
            .count();
        self.remaining_this_hour = self.max_per_hour.saturating_sub(used);
        self.now = now;
        self.past.clear();
        for each in past {
            self.past
                .entry(each.subject.clone())
                .or_default()
                .push(each);
        }
    }

    pub fn decide(&self, candidate: &Candidate) -> Decision {
        use RepairOutcome::{Deferred, Done, Failed, InDoubt, Stopped};

        let repair = &candidate.repair;
        // An earlier read may have caught a running apply, or may not show a recent repair yet.
        let is_confirmed = |since| candidate.read_at.duration_since(since) > self.confirm_after;
        let is_stable = |swap: &Swap| {
            self.proposed_since
                .get(&swap.finding)
                .is_some_and(|(_, since)| is_confirmed(*since))
        };
        let is_on_hold = self.past(repair).any(|past| match past.outcome {
            // A lost write looks the same as one that was applied and then reverted.
            Stopped | InDoubt => past.is_current,
            Failed => self.now.duration_since(past.at) < HOUR,
            Done => !is_confirmed(past.at),
            Deferred => false,
        });
        if is_on_hold || !repair.swaps.iter().all(is_stable) {
            Decision::Wait
        } else if self
            .past(repair)
            .any(|past| matches!(past.outcome, Done | InDoubt | Stopped))
        {
            Decision::Stop
        } else {
            match self.reason_to_defer(candidate) {
                None => Decision::Write,
                Some(_) if self.was_reported(repair, Deferred) => Decision::Wait,
                Some(reason) => Decision::Defer(reason),
            }
        }
    }

    /// Counts a repair that was, or may have been, applied against the hourly limit.
    pub fn record_write(&mut self, repair: &Repair) {
        self.remaining_this_hour = self.remaining_this_hour.saturating_sub(repair.swaps.len());
    }

    /// Whether this outcome has been reported since the finding opened.
    pub fn was_reported(&self, repair: &Repair, outcome: RepairOutcome) -> bool {
        self.past(repair)
            .any(|past| past.outcome == outcome && past.is_current)
    }

    fn reason_to_defer(&self, candidate: &Candidate) -> Option<String> {
        let max_per_hour = self.max_per_hour;
        let count = candidate.repair.swaps.len();
        if let Some(obstacle) = &candidate.obstacle {
            Some(obstacle.to_string())
        } else if count > max_per_hour {
            Some(format!(
                "The {count} records of its name must change together, and max_changes_per_hour is {max_per_hour}. Raise that, or run zonedrift reconcile."
            ))
        } else {
            (count > self.remaining_this_hour).then(|| {
                format!(
                    "It would exceed max_changes_per_hour, which is {max_per_hour}, so it waits."
                )
            })
        }
    }

    fn past(&self, repair: &Repair) -> impl Iterator<Item = &PastRepair> {
        repair
            .swaps
            .iter()
            .filter_map(|swap| self.past.get(&repair.subject(swap)))
            .flatten()
    }
}
