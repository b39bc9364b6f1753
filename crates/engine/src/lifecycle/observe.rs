//! What an evaluation says about a finding that is already known.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use zonedrift_model::{
    Detection, DnsName, FieldDiff, Finding, FindingId, Kind, Need, Part, Resolution, SourceId,
    Subject, Tracked, ZoneId,
};

use super::successors::Successors;
use super::{Policy, StoredFindings};
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// Whether a known finding is still present, has cleared, or cannot be checked.
pub enum Observed<'a> {
    Drift(Arc<Detection>, Reads),
    Cleared(Resolution, Reads),
    /// It is gone, but this other finding shows that nothing was fixed.
    Replaced(&'a FindingId),
    Unknown,
}

/// A summary of the reads that an observation is based on.
#[derive(Clone, Copy)]
pub struct Reads {
    /// When the oldest of them began.
    pub oldest: Timestamp,
    /// A state was locked, so a Terraform run may have been changing what was read.
    pub locked: bool,
}

impl Reads {
    const NONE: Self = Self {
        oldest: Timestamp::MAX,
        locked: false,
    };

    fn and(self, other: Self) -> Self {
        Self {
            oldest: self.oldest.min(other.oldest),
            locked: self.locked || other.locked,
        }
    }
}

pub struct Observer<'a> {
    estate: &'a Estate<'a>,
    evaluation: &'a Evaluation,
    detections: HashMap<&'a FindingId, &'a Arc<Detection>>,
    ignored: HashMap<&'a FindingId, &'a Finding>,
    successors: Successors<'a>,
    /// The findings that cause others, and that cannot be checked now.
    unknown_causes: HashSet<FindingId>,
    /// The states that are locked, excluding those whose lock counts as stuck.
    locked: HashSet<&'a str>,
    /// The reads of all readable states. A finding that needs an unreadable one is `Unknown`.
    all_states: Reads,
    now: Timestamp,
}

impl<'a> Observer<'a> {
    pub fn new(
        estate: &'a Estate<'a>,
        evaluation: &'a Evaluation,
        known: &StoredFindings,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let detections = evaluation.detections.iter();

        let locked = estate.inventory.states().filter(|(_, state)| {
            let lock = state.condition.lock.as_ref();
            let since = lock.map(|lock| known.adjust_for_clock_jump(lock.since, now));
            since.is_some_and(|since| now.duration_since(since) < policy.lock_limit)
        });
        let mut observer = Self {
            estate,
            evaluation,
            detections: detections.map(|each| (&each.finding.id, each)).collect(),
            ignored: evaluation
                .ignored
                .iter()
                .map(|each| (&each.finding.id, &each.finding))
                .collect(),
            successors: Successors::new(evaluation),
            unknown_causes: HashSet::new(),
            locked: locked.map(|(name, _)| name).collect(),
            all_states: Reads::NONE,
            now,
        };
        let readable = estate
            .inventory
            .state_parts()
            .filter(|part| estate.inventory.covers(part));
        let states = readable.map(|part| observer.read_of(&part, None));
        observer.all_states = states.fold(Reads::NONE, Reads::and);
        let causes: HashSet<_> = known
            .active
            .iter()
            .filter_map(|each| each.finding().caused_by.as_ref())
            .collect();
        let is_unknown_cause = |each: &&Tracked| {
            causes.contains(&each.finding().id)
                && matches!(observer.observe(each), Observed::Unknown)
        };
        observer.unknown_causes = known
            .active
            .iter()
            .filter(is_unknown_cause)
            .map(|each| each.finding().id.clone())
            .collect();
        observer
    }

    pub fn is_detected(&self, id: &FindingId) -> bool {
        self.detections.contains_key(id)
    }

    pub fn observe(&self, tracked: &Tracked) -> Observed<'a> {
        let Detection { finding, evidence } = &*tracked.detection;
        let is_unreadable =
            |need: &Need| !self.estate.covers(need, &evidence.subject) && self.in_scope(need);
        if evidence.needs.iter().any(is_unreadable)
            || self.evaluation.withheld.contains(&finding.id)
        {
            return Observed::Unknown;
        }
        match self.detections.get(&finding.id) {
            Some(detection) => Observed::Drift(
                self.keeping_unknown_cause(detection, finding),
                self.reads(detection),
            ),
            None if self.successors.is_withheld(finding) => Observed::Unknown,
            None => match self.resolution(&tracked.detection) {
                // The resource may have moved to the unread state, or that state's name may be a
                // typo.
                Resolution::OutOfScope if self.estate.unread_states.any => Observed::Unknown,
                resolution => match self.successors.of(&tracked.detection) {
                    Some(successor) if resolution != Resolution::Ignored => {
                        Observed::Replaced(successor)
                    }
                    _ => Observed::Cleared(resolution, self.reads(&tracked.detection)),
                },
            },
        }
    }

    /// A cause that cannot be checked is missing from the evaluation. It is kept, or a failed read would
    /// make its effects page on their own.
    fn keeping_unknown_cause(
        &self,
        detection: &Arc<Detection>,
        before: &Finding,
    ) -> Arc<Detection> {
        let mut detection = detection.clone();
        let is_unknown = before
            .caused_by
            .as_ref()
            .is_some_and(|cause| self.unknown_causes.contains(cause));
        if is_unknown && detection.finding.severity <= before.severity {
            Arc::make_mut(&mut detection)
                .finding
                .caused_by
                .clone_from(&before.caused_by);
        }
        detection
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

    fn reads(&self, detection: &Detection) -> Reads {
        let Detection { finding, evidence } = detection;
        // These checks read live records, which an apply of any state in the zone could be
        // changing.
        let is_cross_source = !matches!(finding.kind, Kind::Changed | Kind::Missing);
        let needs = evidence.needs.iter().filter(|need| self.in_scope(need));
        let reads = needs.map(|need| match need {
            Need::AllStates => self.all_states,
            Need::Part(part @ Part::Records(zone)) if is_cross_source => Reads {
                locked: self.is_being_applied_to(zone),
                ..self.read_of(part, None)
            },
            Need::Part(part @ Part::Records(_)) => {
                self.read_of(part, detection.only_name().map(|(_, name)| name))
            }
            Need::Part(part) => self.read_of(part, None),
        });
        reads.fold(Reads::NONE, Reads::and)
    }

    fn read_of(&self, part: &Part, only_name: Option<&DnsName>) -> Reads {
        let observation = self.estate.inventory.get(&part.source());
        Reads {
            oldest: observation
                .and_then(|each| each.condition.read_began(only_name))
                // A read from the future means that the clock was set back, so it does not count.
                .filter(|began| *began <= self.now)
                .unwrap_or(Timestamp::MIN),
            locked: matches!(part, Part::State(name) if self.locked.contains(name.as_str())),
        }
    }

    fn is_being_applied_to(&self, zone: &ZoneId) -> bool {
        let states = self
            .estate
            .zones
            .get(zone)
            .map(|scope| &scope.references.states);
        states.is_some_and(|states| self.locked.iter().any(|state| states.contains(state)))
    }

    fn resolution(&self, Detection { finding, evidence }: &Detection) -> Resolution {
        let mut dropped = evidence.needs.iter().filter(|need| !self.in_scope(need));
        let declaration = self
            .estate
            .declaration(&evidence.subject, finding.state.as_deref());
        let is_adopted = match (&evidence.subject, finding.kind) {
            (Subject::Object(id), Kind::UnmanagedZone | Kind::UnmanagedCertificate) => {
                self.estate.is_mentioned(id)
            }
            _ => false,
        };
        let is_drift = matches!(
            finding.kind,
            Kind::Changed | Kind::Missing | Kind::Unmanaged | Kind::Conflict
        );
        if self
            .ignored
            .get(&finding.id)
            .is_some_and(|ignored| shares_a_field(ignored, finding))
            || self.successors.is_ignored(finding)
        {
            Resolution::Ignored
        } else if dropped
            .clone()
            .any(|need| matches!(need, Need::Part(Part::State(_))))
        {
            Resolution::OutOfScope
        } else if is_adopted || is_drift && declaration != evidence.declaration {
            Resolution::StateUpdated
        } else if dropped.any(|need| {
            !matches!(
                need,
                Need::Part(Part::Probe(_) | Part::Module(_) | Part::Signing(_) | Part::Bucket(..))
            )
        }) {
            Resolution::OutOfScope
        } else if is_drift {
            Resolution::CloudRestored
        } else {
            Resolution::ConditionCleared
        }
    }
}

/// Whether the ignored finding covers a field of the open one. If not, the open finding's fields
/// were fixed, and only fields that were always ignored still differ.
fn shares_a_field(ignored: &Finding, before: &Finding) -> bool {
    let was_there = |diff: &FieldDiff| before.fields.iter().any(|old| overlap(old, diff));
    before.kind != Kind::Changed || ignored.fields.iter().any(was_there)
}

fn overlap(old: &FieldDiff, new: &FieldDiff) -> bool {
    let sides = [&old.expected, &old.actual]
        .into_iter()
        .filter_map(Value::as_object);
    let mut keys = sides.flat_map(|map| map.keys()).peekable();
    let differs = |diff: &FieldDiff, key: &String| diff.expected[key] != diff.actual[key];
    old.field == new.field
        && (keys.peek().is_none() || keys.any(|key| differs(old, key) && differs(new, key)))
}
