//! Finds the finding that takes the place of one that is gone. A `changed` record that is then deleted
//! is no longer `changed`, but nothing has been fixed.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use zonedrift_model::{Detection, Finding, FindingId, Kind, ObjectId, RecordKey, Subject, ZoneId};

use crate::evaluation::Evaluation;

pub struct Successors<'a> {
    evaluation: &'a Evaluation,
    /// Built on first use, since in most evaluations no finding goes away.
    index: OnceCell<Index<'a>>,
}

struct Index<'a> {
    by_subject: HashMap<&'a Subject, Vec<&'a Finding>>,
    missing_but_ignored: HashSet<(&'a ZoneId, RecordKey)>,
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
        let deleted_zone = || {
            find(
                &Subject::Object(ObjectId::Zone(finding.zone.clone()?)),
                &[Kind::Missing],
            )
        };
        // A `missing` record that is gone from the findings of a deleted zone was removed from its state.
        let went_with_its_zone = finding.kind != Kind::Missing;
        find(&evidence.subject, possible_successors(finding.kind))
            .or_else(|| deleted_zone().filter(|_| went_with_its_zone))
    }

    /// Whether the finding's record has been deleted, and an ignore rule hides that.
    pub fn is_missing_but_ignored(&self, finding: &Finding) -> bool {
        finding
            .record()
            .is_some_and(|record| self.index().missing_but_ignored.contains(&record))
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
            let ignored = self.evaluation.ignored.iter().map(|each| &each.finding);
            let missing = ignored.filter(|finding| finding.kind == Kind::Missing);
            Index {
                by_subject,
                missing_but_ignored: missing.filter_map(Finding::record).collect(),
            }
        })
    }
}

/// The kinds of finding about the same subject that show that a finding of this kind was not fixed.
fn possible_successors(kind: Kind) -> &'static [Kind] {
    use Kind::*;
    match kind {
        Changed | Missing | Unmanaged | Conflict => &[Changed, Missing, Conflict],
        Delegation | Dangling => &[Missing],
        CertValidation | CertCaa | CertExpiring => &[Missing, CertStatus],
        CertStatus => &[Missing, CertExpiring],
    }
}
