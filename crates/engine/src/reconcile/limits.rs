//! What keeps a daemon from fighting over a record, or from rewriting a zone by mistake.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{FindingId, PastRepair, Repair, RepairOutcome, Swap, Tracked};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// A repair that an evaluation proposes.
pub struct Candidate {
    pub repair: Repair,
    /// The states that it rests on.
    pub states: Vec<String>,
    /// What is not known, and must be before it is written.
    pub obstacle: Option<Obstacle>,
    /// When the read of its zone began.
    pub read_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "The ignore_changes of {0} are not known. Give it a terraform_dir, or set assume_no_ignore_changes."
    )]
    UnknownIgnoreChanges(String),
    #[error("{0} cannot be read, and may declare the record too. It waits for that.")]
    UnreadStates(String),
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Write,
    /// Somebody has changed the record again.
    Stop,
    /// It has to wait for this reason, and nobody has been told so yet.
    Defer(String),
    Wait,
}

pub struct ReconcileLimits {
    cap: usize,
    confirm_after: SignedDuration,
    /// Since when each swap has been proposed just as it is.
    steady: HashMap<FindingId, (Swap, Timestamp)>,
    past: HashMap<String, Vec<PastRepair>>,
    /// How many more records may be written in this hour.
    room: usize,
    now: Timestamp,
}

impl ReconcileLimits {
    /// For this long after a record was put back, a further change is taken to be meant.
    pub const MEMORY: SignedDuration = SignedDuration::from_hours(24);

    pub fn new(cap: usize, confirm_after: SignedDuration) -> Self {
        let (steady, past) = Default::default();
        Self {
            cap,
            confirm_after,
            steady,
            past,
            room: 0,
            now: Timestamp::MIN,
        }
    }

    /// Takes over how long each swap has been proposed, so that a reload begins no wait anew.
    pub fn continuing(self, earlier: Option<Self>) -> Self {
        Self {
            steady: earlier.map(|earlier| earlier.steady).unwrap_or_default(),
            ..self
        }
    }

    /// Whether it is open, in view, and no person has taken it in hand.
    pub fn admits(tracked: &Tracked) -> bool {
        let is_settled = tracked.suspected_at.is_none() && tracked.clearing_since.is_none();
        let is_in_hand = tracked.acknowledged || tracked.silenced_until.is_some();
        tracked.confirmed.is_some() && is_settled && !tracked.stale && !is_in_hand
    }

    /// Takes in an evaluation. `past` holds what was done within [`Self::MEMORY`], and all that is current.
    pub fn observe(&mut self, candidates: &[Candidate], past: Vec<PastRepair>, now: Timestamp) {
        let steady = candidates
            .iter()
            .flat_map(|each| &each.repair.swaps)
            .map(|swap| {
                let known = self
                    .steady
                    .remove(&swap.finding)
                    .filter(|(known, _)| known == swap);
                (
                    swap.finding.clone(),
                    known.unwrap_or_else(|| (swap.clone(), now)),
                )
            });
        self.steady = steady.collect();
        let written = past.iter().filter(|each| each.outcome.may_have_written());
        let used = written
            .filter(|each| now.duration_since(each.at) < HOUR)
            .count();
        (self.room, self.now) = (self.cap.saturating_sub(used), now);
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
        // A read that began sooner may show an apply under way, or not show a repair yet.
        let is_confirmed = |since| candidate.read_at.duration_since(since) > self.confirm_after;
        let is_steady = |swap: &Swap| {
            self.steady
                .get(&swap.finding)
                .is_some_and(|(_, since)| is_confirmed(*since))
        };
        let is_on_hold = self.past(repair).any(|past| match past.outcome {
            // Had the write arrived and been undone, the zone would look the same.
            Stopped | InDoubt => past.is_current,
            Failed => self.now.duration_since(past.at) < HOUR,
            Done => !is_confirmed(past.at),
            Deferred => false,
        });
        if is_on_hold || !repair.swaps.iter().all(is_steady) {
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

    /// Counts a repair that was, or may have been, made.
    pub fn spend(&mut self, repair: &Repair) {
        self.room = self.room.saturating_sub(repair.swaps.len());
    }

    /// Whether this has been said since the finding opened.
    pub fn was_reported(&self, repair: &Repair, outcome: RepairOutcome) -> bool {
        self.past(repair)
            .any(|past| past.outcome == outcome && past.is_current)
    }

    fn reason_to_defer(&self, candidate: &Candidate) -> Option<String> {
        let (cap, count) = (self.cap, candidate.repair.swaps.len());
        if let Some(obstacle) = &candidate.obstacle {
            Some(obstacle.to_string())
        } else if count > cap {
            Some(format!(
                "The {count} records of its name must change together, and max_changes_per_hour is {cap}. Raise that, or run zonedrift reconcile."
            ))
        } else {
            (count > self.room).then(|| {
                format!("It would exceed max_changes_per_hour, which is {cap}, so it waits.")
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
