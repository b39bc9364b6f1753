//! One run of the checks. Each check names the reads that its findings rest on, and a finding
//! whose reads are incomplete is withheld here, so that no check can forget to.

use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_model::{
    Answer, Content, Equivalence, FieldDiff, Ignored, Need, Part, Probe, Subject,
};

use super::draft::{Draft, Problem};
use super::ignoring::{Excuse, excuses};
use crate::compare::{Fields, compare};
use crate::estate::{Estate, Owner};
use crate::evaluation::Evaluation;
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::options::Options;

/// One run of the checks over one estate.
pub struct Pass<'a> {
    pub estate: &'a Estate<'a>,
    pub dns: &'a PublicDns<'a>,
    pub options: &'a Options,
    pub now: Timestamp,
    pub evaluation: Evaluation,
}

impl<'a> Pass<'a> {
    pub fn new(
        estate: &'a Estate<'a>,
        dns: &'a PublicDns<'a>,
        options: &'a Options,
        now: Timestamp,
    ) -> Self {
        Self {
            estate,
            dns,
            options,
            now,
            evaluation: Evaluation::default(),
        }
    }

    /// Records a finding, unless it must be withheld or is ignored.
    pub(super) fn raise(&mut self, draft: Draft<'_>, problem: Problem) {
        if !self.can_judge(&draft) {
            return;
        }
        let detection = draft.finish(self.estate, problem);
        match excuses(&detection, None, self.options, self.now)
            .into_iter()
            .next()
        {
            None => self.evaluation.detections.push(Arc::new(detection)),
            Some(Excuse { by, reason, .. }) => {
                self.evaluation.ignored.push(Arc::new(Ignored {
                    finding: detection.finding,
                    ignored_by: by,
                    reason,
                }));
            }
        }
    }

    /// If not, the finding is noted as withheld.
    pub(super) fn can_judge(&mut self, draft: &Draft<'_>) -> bool {
        let covered = draft
            .needs
            .iter()
            .all(|need| self.estate.covers(need, &draft.subject));
        if !covered {
            self.evaluation.withheld.insert(draft.id());
        }
        covered
    }

    pub(super) fn conclude(&mut self, draft: Draft<'_>, verdict: CheckResult<Problem>) {
        match verdict {
            CheckResult::Fail(problem) => self.raise(draft, problem),
            CheckResult::Blind => {
                self.evaluation.withheld.insert(draft.id());
            }
            CheckResult::Pass | CheckResult::Elsewhere => {}
        }
    }

    /// The fields that really differ. What was forgiven is noted against `owner`.
    pub(super) fn differences(
        &mut self,
        owner: Owner<'_>,
        subject: &Subject,
        expected: &Fields<'_>,
        actual: &Fields<'_>,
    ) -> Vec<FieldDiff> {
        let comparison = compare(expected, actual, &self.options.rules);
        for (rule, mut diff) in comparison.forgiven {
            self.estate.conceal(subject, Some(owner), &mut diff);
            self.evaluation.equivalences.push(Arc::new(Equivalence {
                address: owner.resource.address.to_string(),
                state: owner.state.to_owned(),
                field: diff.field,
                rule: rule.to_owned(),
                expected: diff.expected,
                actual: diff.actual,
            }));
        }
        comparison.differences
    }
}

/// What live DNS said, if it could be asked.
pub fn answer<'a>(estate: &Estate<'a>, probe: Probe, needs: &mut Needs) -> Option<&'a Answer> {
    let part = Part::Probe(probe);
    let seen = estate.current(&part, |content| match content {
        Content::Answer(answer) => Some(answer),
        _ => None,
    });
    needs.insert(Need::Part(part));
    seen.found()
}
