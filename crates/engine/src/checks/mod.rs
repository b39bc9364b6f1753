//! The checks, one to a file. Each names the reads that its findings rest on, and a finding whose
//! needs are not covered is withheld here, so that no check can forget to.

pub mod cert_caa;
pub mod cert_lifetime;
pub mod cert_validation;
pub mod certificates;
mod changed;
mod conflict;
pub mod dangling;
mod delegation;
mod dnssec;
mod external_dns;
mod objects;
mod records;
mod unmanaged;
mod vpc;

use std::sync::Arc;

use jiff::Timestamp;
pub use unmanaged::may_belong_to_cloud_map;
use zonedrift_model::{
    Answer, Content, Equivalence, FieldDiff, Ignored, Need, Part, Probe, Subject, ZoneId, listed,
};

use crate::compare::{Fields, compare};
use crate::draft::{Draft, Problem};
use crate::estate::{Owner, ZoneScope};
use crate::ignore::{Excuse, excuses};
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::{Estate, Evaluation, Options};

type Check = fn(&mut Pass<'_>);
type ZoneCheck = fn(&mut Pass<'_>, &ZoneId, &ZoneScope<'_>);

/// Run for a zone when its [inputs](Estate::inputs) have changed, and so may look at nothing else.
const WITHIN_A_ZONE: &[ZoneCheck] = &[records::check, unmanaged::check];

/// Run when any source has changed.
pub const ACROSS_ZONES: &[Check] = &[delegation::check, dangling::check];

/// Only these may look at the time.
pub const EVERY_TIME: &[Check] = &[
    objects::check,
    vpc::check,
    cert_lifetime::check,
    cert_validation::check,
    cert_caa::check,
];

/// What checks ask to have read, beyond what the states name.
pub fn further_parts(estate: &Estate<'_>, dns: &PublicDns<'_>, options: &Options) -> Vec<Part> {
    let mut parts = cert_validation::authorizations(estate);
    parts.extend(delegation::further_parts(estate, dns, options));
    if options.resolve {
        parts.extend(dangling::probes(estate, dns).map(Part::Probe));
    }
    parts
}

/// One run of the checks over one estate.
pub struct Pass<'a> {
    pub estate: &'a Estate<'a>,
    pub dns: &'a PublicDns<'a>,
    pub options: &'a Options,
    pub now: Timestamp,
    pub evaluation: Evaluation,
}

impl Pass<'_> {
    pub fn run(mut self, checks: &[Check]) -> Evaluation {
        checks.iter().for_each(|check| check(&mut self));
        self.evaluation
    }

    pub fn compare_zone(mut self, zone: &ZoneId, scope: &ZoneScope<'_>) -> Evaluation {
        // A copy, so that the index of its claims is freed before the next zone's is made.
        let scope = &scope.clone();
        WITHIN_A_ZONE
            .iter()
            .for_each(|check| check(&mut self, zone, scope));
        self.evaluation
            .declared_records
            .insert(zone.clone(), scope.claims.keys().count());
        self.evaluation
    }

    fn raise(&mut self, draft: Draft<'_>, problem: Problem) {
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
                self.evaluation.ignored.push(Ignored {
                    finding: detection.finding,
                    ignored_by: by,
                    reason,
                });
            }
        }
    }

    /// If not, the finding is noted as withheld.
    fn can_judge(&mut self, draft: &Draft<'_>) -> bool {
        let covered = draft
            .needs
            .iter()
            .all(|need| self.estate.covers(need, &draft.subject));
        if !covered {
            self.evaluation.withheld.insert(draft.id());
        }
        covered
    }

    fn conclude(&mut self, draft: Draft<'_>, verdict: CheckResult<Problem>) {
        match verdict {
            CheckResult::Fail(problem) => self.raise(draft, problem),
            CheckResult::Blind => {
                self.evaluation.withheld.insert(draft.id());
            }
            CheckResult::Pass | CheckResult::Elsewhere => {}
        }
    }

    /// The fields that really differ. What was forgiven is noted against `owner`.
    fn differences(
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
fn answer<'a>(estate: &Estate<'a>, probe: Probe, needs: &mut Needs) -> Option<&'a Answer> {
    let part = Part::Probe(probe);
    let seen = estate.seen(&part, |content| match content {
        Content::Answer(answer) => Some(answer),
        _ => None,
    });
    needs.insert(Need::Part(part));
    seen.found()
}
