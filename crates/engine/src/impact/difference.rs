//! Compares the findings before and after the plans.

use std::collections::{HashMap, HashSet};

use zonedrift_model::{Declared, Detection, Finding, Kind, Need, Part, Subject, ZoneId};

use super::changes::{Assumption, Change};
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// The findings that are introduced, and those that are resolved.
pub fn compare<'e>(
    [before, after]: [&'e Evaluation; 2],
    estate_after: &Estate<'_>,
    changes: &[Change<'_>],
) -> [Vec<&'e Detection>; 2] {
    let replaced = changes
        .iter()
        .filter_map(|change| Some((change.deleted_zone()?.0, change.created_zone()?.0)));
    let successors: HashMap<_, _> = replaced.collect();
    let index = |evaluation: &'e Evaluation| {
        let findings = evaluation.detections.iter().map(|each| &each.finding);
        let by_id: HashMap<_, _> = findings
            .clone()
            .map(|each| (&each.id, each.severity))
            .collect();
        let by_meaning: HashMap<_, _> = findings
            .map(|each| (meaning(each, &successors), each.severity))
            .collect();
        (by_id, by_meaning)
    };
    let indexes = [index(before), index(after)];
    let severity_in = |side: usize, finding: &Finding| {
        let (by_id, by_meaning) = &indexes[side];
        by_id
            .get(&finding.id)
            .or_else(|| by_meaning.get(&meaning(finding, &successors)))
            .copied()
    };
    let doubts = Doubts::about(changes);

    let is_introduced = |each: &&Detection| {
        // A stray record only gets more severe because its zone comes under Terraform.
        let is_worse = |old| each.finding.severity > old && each.finding.kind != Kind::Unmanaged;
        severity_in(0, &each.finding).is_none_or(is_worse) && !doubts.cover(each)
    };
    let is_resolved = |each: &&Detection| {
        severity_in(1, &each.finding).is_none()
            && !doubts.cover(each)
            && !doubts.may_hide(each)
            && !after.withheld.contains(&each.finding.id)
            && each
                .evidence
                .needs
                .iter()
                .all(|need| estate_after.covers(need, &each.evidence.subject))
    };
    [
        after
            .detections
            .iter()
            .map(AsRef::as_ref)
            .filter(is_introduced)
            .collect(),
        before
            .detections
            .iter()
            .map(AsRef::as_ref)
            .filter(is_resolved)
            .collect(),
    ]
}

/// What a finding is about, in terms that outlast the replacement of a zone or a certificate.
fn meaning(
    finding: &Finding,
    successors: &HashMap<&ZoneId, &ZoneId>,
) -> (Kind, String, Option<ZoneId>, [Option<String>; 2]) {
    let zone = finding
        .zone
        .as_ref()
        .map(|zone| *successors.get(zone).unwrap_or(&zone));
    let address = finding
        .address
        .clone()
        .filter(|_| finding.record_type.is_none());
    (
        finding.kind,
        finding.title(),
        zone.cloned(),
        [finding.state.clone(), address],
    )
}

/// The findings that depend on a value which is not known until the apply.
#[derive(Default)]
struct Doubts {
    findings: HashSet<(Subject, Kind)>,
    /// New zones that may get more records than are known.
    incomplete_zones: HashSet<ZoneId>,
    deleted_zones: HashSet<ZoneId>,
    replaced_objects: HashSet<Subject>,
}

impl Doubts {
    fn about(changes: &[Change<'_>]) -> Self {
        use Kind::*;
        let mut doubts = Self::default();
        let has_unplaced_records = changes.iter().any(Change::is_unplaced_record);
        for change in changes {
            let has_no_values = || {
                change
                    .new_record()
                    .is_some_and(|(_, set)| set.all_values().next().is_none())
            };
            let kinds: &[Kind] = match change.assumption {
                None => &[],
                Some(Assumption::SameSettings) => &[Changed, Conflict],
                Some(Assumption::SameValues)
                    if has_no_values() && change.old.is_none() && change.effect.saved.is_none() =>
                {
                    &[Changed, Conflict, Dangling, Missing]
                }
                Some(Assumption::SameValues) => &[Changed, Conflict, Dangling],
                Some(Assumption::Unchanged | Assumption::Recreated) => {
                    &[Changed, Conflict, Dangling, Missing, Unmanaged]
                }
            };
            let sides = [&change.effect.saved, &change.old, &change.new];
            for subject in sides.into_iter().flatten().filter_map(subject) {
                doubts
                    .findings
                    .extend(kinds.iter().map(|kind| (subject.clone(), *kind)));
            }
            doubts.incomplete_zones.extend(
                change
                    .created_zone()
                    .filter(|_| has_unplaced_records)
                    .map(|(id, _)| id.clone()),
            );
            doubts
                .deleted_zones
                .extend(change.deleted_zone().map(|(id, _)| id.clone()));
            doubts.replaced_objects.extend(
                change
                    .old
                    .as_ref()
                    .filter(|_| change.action.creates())
                    .and_then(subject),
            );
        }
        doubts
    }

    fn cover(&self, each: &Detection) -> bool {
        let kind = each.finding.kind;
        let is_lookup = matches!(kind, Kind::Dangling | Kind::CertValidation | Kind::CertCaa);
        self.findings
            .contains(&(each.evidence.subject.clone(), kind))
            || is_lookup
                && zones_read(each).any(|zone| {
                    self.incomplete_zones.contains(zone) && Some(zone) != each.finding.zone.as_ref()
                })
    }

    /// Whether the finding may go away only because it can no longer be checked.
    fn may_hide(&self, each: &Detection) -> bool {
        let is_deleted = |zone: &ZoneId| self.deleted_zones.contains(zone);
        let looks_into_deleted_zone =
            !each.finding.zone.as_ref().is_some_and(is_deleted) && zones_read(each).any(is_deleted);
        looks_into_deleted_zone
            || each.finding.kind == Kind::CertValidation
                && self.replaced_objects.contains(&each.evidence.subject)
    }
}

/// The zones whose records a finding depends on.
pub fn zones_read(detection: &Detection) -> impl Iterator<Item = &ZoneId> {
    detection
        .evidence
        .needs
        .iter()
        .filter_map(|need| match need {
            Need::Part(Part::Records(zone)) => Some(zone),
            _ => None,
        })
}

/// `None` for an exclusive list, which is about many records.
pub fn subject(declared: &Declared) -> Option<Subject> {
    Some(match declared {
        Declared::Record { zone, set, .. } => Subject::Record(ZoneId::clone(zone), set.key.clone()),
        Declared::VpcAssociation { zone, vpc_id } => {
            Subject::VpcAssociation(ZoneId::clone(zone), vpc_id.to_string())
        }
        Declared::Object(object) => Subject::Object(object.id.clone()),
        Declared::ExclusiveRecords { .. } => return None,
    })
}
