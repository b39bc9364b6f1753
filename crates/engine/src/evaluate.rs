//! Runs every check on an estate, and says which could not be run.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::{Content, Kind, ObjectId, Part, Reading, Signing, Tracked, ZoneId};

use crate::cache::EvaluationCache;
use crate::checks::{self, Pass};
use crate::estate::{Estate, ZoneScope};
use crate::evaluation::{Evaluation, Scope, Suspension};
use crate::options::Options;

/// One zone, or with `None` all of them together.
type Extent<'e, 'a> = Option<(&'e ZoneId, &'e ZoneScope<'a>)>;

impl Estate<'_> {
    pub fn evaluate(&self, options: &Options, now: Timestamp) -> Evaluation {
        self.evaluate_through(options, now, |_, check| check())
    }

    /// Gives the same, but compares only the zones of which something has changed. A detection
    /// that one of `active` already has is shared with it, so that it is held only once.
    pub fn reevaluate(
        &self,
        options: &Options,
        now: Timestamp,
        memory: &mut EvaluationCache,
        active: &[Tracked],
    ) -> Evaluation {
        let (mut earlier, held) = (std::mem::take(memory), OnceCell::new());
        let share = |mut evaluation: Evaluation| {
            for detection in &mut evaluation.detections {
                let held: &HashMap<_, _> = held.get_or_init(|| {
                    active
                        .iter()
                        .map(|each| (&each.finding().id, &each.detection))
                        .collect()
                });
                if let Some(&same) = held
                    .get(&detection.finding.id)
                    .filter(|old| **old == detection)
                {
                    *detection = same.clone();
                }
            }
            evaluation
        };
        self.evaluate_through(options, now, |extent, check| {
            let zone = extent.map(|(id, _)| id.clone());
            memory.recall(
                &mut earlier,
                zone,
                self.inputs(extent, options, now),
                || share(check()),
            )
        })
    }

    /// `obtain` gives what some checks find, by running them or otherwise.
    fn evaluate_through(
        &self,
        options: &Options,
        now: Timestamp,
        mut obtain: impl FnMut(Extent<'_, '_>, &dyn Fn() -> Evaluation) -> Evaluation,
    ) -> Evaluation {
        let dns = self.public_dns();
        let pass = || Pass::new(self, &dns, options, now);
        let mut evaluation = checks::run(pass(), checks::EVERY_TIME);
        evaluation.merge(obtain(None, &|| checks::run(pass(), checks::ACROSS_ZONES)));
        for (&zone, scope) in &self.zones {
            evaluation.merge(obtain(Some((zone, scope)), &|| {
                checks::run_in_zone(pass(), zone, scope)
            }));
        }
        evaluation
            .detections
            .sort_by(|a, b| a.finding.display_order().cmp(&b.finding.display_order()));
        evaluation
            .equivalences
            .sort_by(|a, b| (&a.state, &a.address).cmp(&(&b.state, &b.address)));
        evaluation
            .ignored
            .sort_by(|a, b| a.finding.display_order().cmp(&b.finding.display_order()));
        evaluation.scope = self.scope(&dns, options);
        evaluation.suspended = self.suspensions(&evaluation.scope);
        evaluation.notes = self.unchecked_signing(&evaluation.scope);
        let states = self
            .inventory
            .states()
            .filter_map(|(_, state)| state.declared());
        for (resource_type, count) in states.flat_map(|state| &state.unwatched) {
            *evaluation
                .unwatched
                .entry(resource_type.clone())
                .or_default() += count;
        }
        evaluation
    }

    fn unchecked_signing(&self, scope: &Scope) -> Vec<String> {
        let note = |part: &Part| match self.inventory.current(part)? {
            Reading::Found(Content::Signing(Signing::Refused(cause))) => Some(format!(
                "DS records were not checked against the DNSSEC signing of {}: {cause}.",
                part.source()
            )),
            _ => None,
        };
        scope
            .keys()
            .filter(|part| matches!(part, Part::Signing(_)))
            .filter_map(note)
            .collect()
    }

    fn suspensions(&self, scope: &Scope) -> Vec<Suspension> {
        let states = self.inventory.state_parts();
        let mut sources: BTreeMap<_, BTreeSet<Kind>> = BTreeMap::new();
        for part in states
            .chain(scope.keys().cloned())
            .filter(|part| !self.inventory.covers(part))
        {
            let checks = sources.entry(part.source()).or_default();
            checks.extend(resting_on(&part));
            checks.extend(self.may_be_service_zone(&part).then_some(Kind::Unmanaged));
        }
        sources
            .into_iter()
            .map(|(source, checks)| Suspension {
                source: source.name,
                checks,
            })
            .collect()
    }

    fn may_be_service_zone(&self, part: &Part) -> bool {
        let Part::Object(ObjectId::Zone(zone)) = part else {
            return false;
        };
        self.zones
            .get(zone)
            .zip(self.records(zone).found())
            .is_some_and(|(scope, records)| {
                scope
                    .claims
                    .unclaimed(records)
                    .any(|set| checks::may_belong_to_service_zone(zone, scope, set))
            })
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
        Part::Records(_) => &[
            Changed,
            Missing,
            Unmanaged,
            Delegation,
            Dangling,
            CertValidation,
            CertCaa,
        ],
        Part::Listing(_) => &[Unmanaged],
        Part::Tags(_) => &[Changed],
        // Its `changed` findings are raised all the same, and marked.
        Part::Module(_) | Part::Tool(_) => &[],
        Part::Signing(_) => &[Delegation],
        Part::Probe(_) => &[Delegation, Dangling],
        Part::Object(id) => match id.kind() {
            ObjectKind::Zone => &[Changed, Missing, Delegation],
            ObjectKind::HealthCheck => &[Changed, Missing],
            ObjectKind::DnsAuthorization => &[Changed, Missing, CertValidation],
            ObjectKind::Certificate => &[
                Changed,
                Missing,
                CertValidation,
                CertCaa,
                CertStatus,
                CertExpiring,
            ],
        },
    }
}
