use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::Serialize;
use zonedrift_model::{Detection, Equivalence, FindingId, Kind, ObjectId, Part, Target};

use crate::checks::{self, Pass};
use crate::public_dns::PublicDns;
use crate::scope::{self, Scope};
use crate::{Estate, Options};

#[derive(Debug, Default)]
pub struct Evaluation {
    /// The worst first.
    pub detections: Vec<Detection>,
    pub equivalences: Vec<Equivalence>,
    /// Empty exactly when everything in scope was read.
    pub suspended: Vec<Suspension>,
    /// Findings that might hold, but that rest on something unreadable.
    pub(crate) withheld: HashSet<FindingId>,
    pub(crate) scope: Scope,
}

/// The kinds of finding that an unread source keeps from being opened or resolved.
#[derive(Debug, PartialEq, Serialize)]
pub struct Suspension {
    pub source: String,
    pub checks: BTreeSet<Kind>,
}

impl Evaluation {
    pub fn targets(&self) -> Vec<Target> {
        scope::targets(&self.scope)
    }
}

impl Estate<'_> {
    pub fn evaluate(&self, options: &Options, now: Timestamp) -> Evaluation {
        let dns = PublicDns::new(self);
        let mut pass =
            Pass { estate: self, dns: &dns, options, now, evaluation: Evaluation::default() };
        for check in checks::ALL {
            check(&mut pass);
        }
        let mut evaluation = pass.evaluation;
        evaluation
            .detections
            .sort_by(|a, b| a.finding.display_order().cmp(&b.finding.display_order()));
        evaluation.equivalences.sort_by(|a, b| (&a.state, &a.address).cmp(&(&b.state, &b.address)));
        evaluation.scope = self.scope(&dns, options);
        evaluation.suspended = self.suspensions(&evaluation.scope);
        evaluation
    }

    fn suspensions(&self, scope: &Scope) -> Vec<Suspension> {
        let states = self.inventory.states().map(|(name, _)| Part::State(name.to_owned()));
        let mut sources: BTreeMap<_, BTreeSet<Kind>> = BTreeMap::new();
        for part in states.chain(scope.keys().cloned()).filter(|part| !self.inventory.covers(part))
        {
            sources.entry(part.source()).or_default().extend(resting_on(&part));
        }
        sources
            .into_iter()
            .map(|(source, checks)| Suspension { source: source.name, checks })
            .collect()
    }
}

fn resting_on(part: &Part) -> &'static [Kind] {
    use Kind::*;
    match part {
        Part::State(_) => &[
            Changed,
            Missing,
            Unmanaged,
            Conflict,
            CertValidation,
            CertCaa,
            CertStatus,
            CertExpiring,
        ],
        Part::Records(_) => {
            &[Changed, Missing, Unmanaged, Delegation, Dangling, CertValidation, CertCaa]
        }
        Part::Tags(_) => &[Changed],
        Part::Probe(_) => &[Delegation, Dangling],
        Part::Object(ObjectId::Zone(_)) => &[Changed, Missing, Delegation],
        Part::Object(ObjectId::HealthCheck(_)) => &[Changed, Missing],
        Part::Object(ObjectId::DnsAuthorization(_)) => &[Changed, Missing, CertValidation],
        Part::Object(_) => &[Changed, Missing, CertValidation, CertCaa, CertStatus, CertExpiring],
    }
}
