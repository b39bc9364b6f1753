//! What an evaluation says about a finding that is already known.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use zonedrift_model::{
    Detection, FindingId, Kind, Need, Observation, Part, Resolution, SourceId, Subject, Tracked,
};

use crate::{Estate, Evaluation};

pub enum Observed<'a> {
    Drift(&'a Detection, Reads),
    Cleared(Resolution),
    Unknown,
}

/// The reads behind a verdict.
#[derive(Clone, Copy)]
pub struct Reads {
    /// When the stalest of them began.
    pub oldest: Timestamp,
    /// One was of a state whose lock was held.
    pub locked: bool,
}

impl Reads {
    const NONE: Self = Self { oldest: Timestamp::MAX, locked: false };

    fn of(observation: Option<&Observation>) -> Self {
        let oldest = observation.and_then(|each| each.current_since).unwrap_or(Timestamp::MIN);
        Self { oldest, locked: observation.is_some_and(|each| each.locked) }
    }

    fn and(self, other: Self) -> Self {
        Self { oldest: self.oldest.min(other.oldest), locked: self.locked || other.locked }
    }
}

pub struct Observer<'a> {
    estate: &'a Estate<'a>,
    evaluation: &'a Evaluation,
    detections: HashMap<&'a FindingId, &'a Detection>,
    /// Subjects on which a state and a cloud, or two states, still disagree.
    disputed: HashSet<&'a Subject>,
    all_states: Reads,
}

impl<'a> Observer<'a> {
    pub fn new(estate: &'a Estate<'a>, evaluation: &'a Evaluation) -> Self {
        let detections = evaluation.detections.iter();
        let disputes = (detections.clone()).filter(|each| {
            matches!(each.finding.kind, Kind::Changed | Kind::Missing | Kind::Conflict)
        });
        let states = estate.inventory.states().map(|(_, observation)| Reads::of(Some(observation)));
        Self {
            estate,
            evaluation,
            detections: detections.map(|each| (&each.finding.id, each)).collect(),
            disputed: disputes.map(|each| &each.evidence.subject).collect(),
            all_states: states.fold(Reads::NONE, Reads::and),
        }
    }

    pub fn observe(&self, tracked: &Tracked) -> Observed<'a> {
        let Detection { finding, evidence } = &tracked.detection;
        let is_blind = |need: &Need| !self.estate.covers(need) && self.in_scope(need);
        if evidence.needs.iter().any(is_blind) || self.evaluation.withheld.contains(&finding.id) {
            return Observed::Unknown;
        }
        match self.detections.get(&finding.id) {
            Some(detection) => {
                let reads = detection.evidence.needs.iter().map(|need| self.reads(need));
                Observed::Drift(detection, reads.fold(Reads::NONE, Reads::and))
            }
            None => Observed::Cleared(self.resolution(&tracked.detection)),
        }
    }

    fn in_scope(&self, need: &Need) -> bool {
        match need {
            Need::AllStates => true,
            Need::Part(Part::State(name)) => {
                self.estate.inventory.get(&SourceId::state(name)).is_some()
            }
            Need::Part(part) => self.evaluation.scope.contains_key(part),
        }
    }

    fn reads(&self, need: &Need) -> Reads {
        match need {
            Need::AllStates => self.all_states,
            Need::Part(part) => Reads::of(self.estate.inventory.get(&part.source())),
        }
    }

    fn resolution(&self, Detection { finding, evidence }: &Detection) -> Resolution {
        let mut dropped = evidence.needs.iter().filter(|need| !self.in_scope(need));
        let declaration = self.estate.declaration(&evidence.subject, finding.state.as_deref());
        let compares = matches!(
            finding.kind,
            Kind::Changed | Kind::Missing | Kind::Unmanaged | Kind::Conflict
        );
        if dropped.clone().any(|need| matches!(need, Need::Part(Part::State(_)))) {
            Resolution::OutOfScope
        } else if compares && declaration != evidence.declaration {
            Resolution::StateUpdated
        } else if dropped.any(|need| !matches!(need, Need::Part(Part::Probe(_)))) {
            Resolution::OutOfScope
        } else if compares && !self.disputed.contains(&evidence.subject) {
            Resolution::CloudRestored
        } else {
            Resolution::ConditionCleared
        }
    }
}
