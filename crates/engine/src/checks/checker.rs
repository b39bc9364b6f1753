//! Collects the findings of the checks. Each finding lists the reads that it depends on, and is
//! withheld here if any is missing, so that individual checks cannot forget to do so.

use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_model::{
    Answer, Content, Equivalence, FieldDiff, Need, Part, Probe, Severity, Subject,
};

use super::draft::{Draft, Problem};
use super::ignoring::ignore_matches;
use crate::compare::{Fields, compare};
use crate::estate::{Estate, Owner};
use crate::evaluation::{Evaluation, FaultLocation};
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::options::Options;

/// The inputs and the accumulated results of one run of the checks.
pub struct Checker<'a> {
    pub estate: &'a Estate<'a>,
    pub dns: &'a PublicDns<'a>,
    pub options: &'a Options,
    pub now: Timestamp,
    pub evaluation: Evaluation,
}

impl<'a> Checker<'a> {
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
    pub fn report(&mut self, draft: Draft<'_>, mut problem: Problem) {
        if !self.require_reads(&draft) {
            return;
        }
        // Accounts collect unused copies of zones, and one of those must not page the owner of something that works.
        let zone = problem.location.as_ref().map(FaultLocation::zone);
        if draft.is_declared() && zone.is_some_and(|zone| self.dns.is_unproven(zone)) {
            problem.severity = problem.severity.min(Severity::Warning);
            problem.message +=
                " No state mentions that zone, so first check that resolvers use it.";
        }
        self.evaluation.fault_locations.extend(
            problem
                .location
                .clone()
                .map(|location| (draft.id(), location)),
        );
        let detection = draft.finish(self.estate, problem);
        match ignore_matches(&detection, None, self.options, self.now)
            .into_iter()
            .next()
        {
            None => self.evaluation.detections.push(Arc::new(detection)),
            Some(ignore) => {
                self.evaluation
                    .ignored
                    .push(ignore.applied_to(detection.finding));
            }
        }
    }

    /// Returns whether everything that the finding needs was read. If not, marks it as withheld.
    pub(super) fn require_reads(&mut self, draft: &Draft<'_>) -> bool {
        let covered = draft
            .needs
            .iter()
            .all(|need| self.estate.covers(need, &draft.subject));
        if !covered {
            self.evaluation.withheld.insert(draft.id());
        }
        covered
    }

    /// Reports a failure as a finding, and marks an unreadable result as withheld.
    pub(super) fn report_result(&mut self, draft: Draft<'_>, result: CheckResult<Problem>) {
        match result {
            CheckResult::Fail(problem) => self.report(draft, problem),
            CheckResult::Unreadable => {
                self.evaluation.withheld.insert(draft.id());
            }
            CheckResult::Pass | CheckResult::Inconclusive => {}
        }
    }

    /// Returns the fields that really differ, and records cosmetic differences as equivalences.
    pub(super) fn differences(
        &mut self,
        owner: Owner<'_>,
        subject: &Subject,
        expected: &Fields<'_>,
        actual: &Fields<'_>,
    ) -> Vec<FieldDiff> {
        let comparison = compare(expected, actual, &self.options.rules);
        for (rule, mut diff) in comparison.cosmetic_diffs {
            self.estate.redact(subject, Some(owner), &mut diff);
            self.evaluation.equivalences.push(Arc::new(Equivalence {
                address: owner.resource.address.to_string(),
                state: owner.state.to_owned(),
                name: self.estate.name_of(subject),
                field: diff.field,
                rule: rule.to_owned(),
                expected: diff.expected,
                actual: diff.actual,
            }));
        }
        comparison.differences
    }
}

/// The result of a live DNS query, if it succeeded. Adds the query to `needs`.
pub fn probe_answer<'a>(
    estate: &Estate<'a>,
    probe: Probe,
    needs: &mut Needs,
) -> Option<&'a Answer> {
    let part = Part::Probe(probe);
    let seen = estate.current(&part, |content| match content {
        Content::Answer(answer) => Some(answer),
        _ => None,
    });
    needs.insert(Need::Part(part));
    seen.found()
}
