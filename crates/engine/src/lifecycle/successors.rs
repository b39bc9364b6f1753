//! Finds the finding that takes the place of one that is gone. A `changed` record that is then deleted
//! is no longer `changed`, but nothing has been fixed.

use std::cell::OnceCell;
use std::collections::HashMap;

use zonedrift_model::{Detection, Finding, FindingId, Kind, RecordKey, Subject, ZoneId};

use crate::checks::Draft;
use crate::evaluation::Evaluation;

pub struct Successors<'a> {
    evaluation: &'a Evaluation,
    /// Built on first use, since in most evaluations no finding goes away.
    index: OnceCell<Index<'a>>,
}

struct Index<'a> {
    by_subject: HashMap<&'a Subject, Vec<&'a Finding>>,
    ignored: HashMap<(&'a ZoneId, RecordKey), Vec<Kind>>,
}

impl<'a> Successors<'a> {
    pub fn new(evaluation: &'a Evaluation) -> Self {
        Self {
            evaluation,
            index: OnceCell::new(),
        }
    }

    pub fn of(&self, Detection { finding, evidence }: &Detection) -> Option<&'a FindingId> {
        let find = |subject: &Subject, kinds: &[Kind]| {
            let mut candidates = self.index().by_subject.get(subject)?.iter().copied();
            candidates
                .find(|each| kinds.contains(&each.kind))
                .map(|each| &each.id)
        };
        let deleted_zone = || self.evaluation.deleted_zones.get(finding.zone.as_ref()?);
        // A `missing` record that is gone from the findings of a deleted zone was removed from its state.
        let went_with_its_zone = finding.kind != Kind::Missing;
        // A certificate's findings get new ids when a state adopts it, or forgets it.
        let is_same_fault = |each: &&&Finding| {
            (each.kind, &each.domain) == (finding.kind, &finding.domain)
                && each.discovered.is_some() != finding.discovered.is_some()
        };
        let same_fault = || {
            Some(
                &self
                    .index()
                    .by_subject
                    .get(&evidence.subject)?
                    .iter()
                    .find(is_same_fault)?
                    .id,
            )
        };
        find(&evidence.subject, possible_successors(finding.kind))
            .or_else(same_fault)
            .or_else(|| deleted_zone().filter(|_| went_with_its_zone))
    }

    /// Whether the finding's record is now wrong in another way, and an ignore rule hides that.
    pub fn is_ignored(&self, finding: &Finding) -> bool {
        let ignored = finding
            .record()
            .and_then(|record| self.index().ignored.get(&record));
        let mut others = ignored
            .into_iter()
            .flatten()
            .filter(|kind| **kind != finding.kind);
        others.any(|kind| possible_successors(finding.kind).contains(kind))
    }

    /// Whether the record's owners may disagree. Its values are not compared then.
    pub fn is_withheld(&self, finding: &Finding) -> bool {
        let conflict = |(zone, key)| Draft::for_record(Kind::Conflict, zone, &key).id();
        finding.kind == Kind::Changed
            && finding
                .record()
                .map(conflict)
                .is_some_and(|id| self.evaluation.withheld.contains(&id))
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| {
            let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
            for detection in &self.evaluation.detections {
                by_subject
                    .entry(&detection.evidence.subject)
                    .or_default()
                    .push(&detection.finding);
            }
            let mut ignored: HashMap<_, Vec<_>> = HashMap::new();
            for finding in self.evaluation.ignored.iter().map(|each| &each.finding) {
                if let Some(record) = finding.record() {
                    ignored.entry(record).or_default().push(finding.kind);
                }
            }
            Index {
                by_subject,
                ignored,
            }
        })
    }
}

/// The kinds of finding about the same subject that show that a finding of this kind was not fixed.
fn possible_successors(kind: Kind) -> &'static [Kind] {
    use Kind::*;
    match kind {
        Changed | Missing | Unmanaged | Conflict => &[Changed, Missing, Conflict],
        Delegation => &[Missing],
        UnmanagedZone | UnmanagedCertificate => &[],
        Dangling => &[Changed, Missing],
        CertValidation | CertCaa | CertExpiring => &[Missing, CertStatus],
        CertStatus => &[Missing, CertExpiring],
    }
}
