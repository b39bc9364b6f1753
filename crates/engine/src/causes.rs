//! Links each finding that follows from another to its cause, so that one fault is reported once.

use std::collections::HashMap;
use std::sync::Arc;

use zonedrift_model::{
    Detection, DnsName, FindingId, Kind, ObjectId, Reading, Severity, Subject, ZoneId,
};

use crate::display::group_by_cause;
use crate::estate::Estate;
use crate::evaluation::{Evaluation, FaultLocation};

/// Sets `caused_by`, and moves each finding directly after its cause. The detections must be sorted,
/// most severe first.
pub fn link(estate: &Estate<'_>, evaluation: &mut Evaluation) {
    let index = Causes::new(estate, evaluation);
    let causes = index.of_each();
    let deleted_zones = index.deleted_zones.into_iter();
    evaluation.deleted_zones = deleted_zones
        .map(|(zone, each)| (zone.clone(), each.finding.id.clone()))
        .collect();
    if causes.iter().all(Option::is_none) {
        return;
    }
    for (detection, cause) in evaluation.detections.iter_mut().zip(causes) {
        if cause.is_some() {
            Arc::make_mut(detection).finding.caused_by = cause;
        }
    }
    let groups = group_by_cause(&evaluation.detections, |each| &each.finding);
    let in_order = groups
        .into_iter()
        .flat_map(|(cause, effects)| [cause].into_iter().chain(effects));
    evaluation.detections = in_order.cloned().collect();
}

struct Causes<'e> {
    evaluation: &'e Evaluation,
    /// The finding that stands for each deleted zone.
    deleted_zones: HashMap<&'e ZoneId, &'e Detection>,
    /// The findings that say that the answer for a name is not the declared one.
    drift: HashMap<(&'e ZoneId, &'e DnsName), Vec<&'e Detection>>,
}

impl<'e> Causes<'e> {
    fn new(estate: &Estate<'_>, evaluation: &'e Evaluation) -> Self {
        let mut causes = Self {
            evaluation,
            deleted_zones: HashMap::new(),
            drift: HashMap::new(),
        };
        let has_faults = !evaluation.fault_locations.is_empty();
        for detection in evaluation.detections.iter().map(AsRef::as_ref) {
            match (&detection.evidence.subject, detection.finding.kind) {
                (Subject::Object(ObjectId::Zone(zone)), Kind::Missing) => {
                    let known = causes.deleted_zones.entry(zone).or_insert(detection);
                    if !matches!(known.evidence.subject, Subject::Object(_)) {
                        *known = detection;
                    }
                }
                // If no state declares the zone itself, its first record stands for it.
                (Subject::Record(zone, _), Kind::Missing)
                    if matches!(estate.records(zone), Reading::Gone) =>
                {
                    causes.deleted_zones.entry(zone).or_insert(detection);
                }
                (Subject::Record(zone, key), _) if has_faults && changes_the_answer(detection) => {
                    causes
                        .drift
                        .entry((zone, &key.name))
                        .or_default()
                        .push(detection);
                }
                _ => {}
            }
        }
        causes
    }

    fn of_each(&self) -> Vec<Option<FindingId>> {
        let cause_of = |detection: &Arc<Detection>| {
            let (finding, cause) = (&detection.finding, &self.cause_of(detection)?.finding);
            // A finding that is worse than its cause must not be hidden under it.
            (cause.id != finding.id && cause.severity >= finding.severity).then(|| cause.id.clone())
        };
        self.evaluation.detections.iter().map(cause_of).collect()
    }

    fn cause_of(&self, Detection { finding, .. }: &Detection) -> Option<&'e Detection> {
        if finding.kind == Kind::Missing {
            return self.deleted_zones.get(finding.zone.as_ref()?).copied();
        }
        match self.evaluation.fault_locations.get(&finding.id)? {
            FaultLocation::Zone(zone) => self.deleted_zones.get(zone).copied(),
            FaultLocation::Records { zone, name, types } => {
                let has_type = |cause: &&Detection| {
                    let record_type = cause.finding.record_type.as_ref();
                    types.is_empty() || record_type.is_some_and(|own| types.contains(&own.as_str()))
                };
                self.drift
                    .get(&(zone, name))?
                    .iter()
                    .copied()
                    .find(has_type)
            }
        }
    }
}

/// A `changed` finding that is not critical is about a TTL or the like, which breaks nothing else.
fn changes_the_answer(Detection { finding, .. }: &Detection) -> bool {
    match finding.kind {
        Kind::Missing | Kind::Unmanaged => true,
        Kind::Changed => finding.severity == Severity::Critical,
        _ => false,
    }
}
