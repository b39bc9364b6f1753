use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use zonedrift_model::{
    Content, Detection, Equivalence, FindingId, Ignored, Kind, ObjectId, Part, Placement, Reading,
    Signing, Target, Tracked, ZoneId,
};

use crate::checks::{self, Pass};
use crate::estate::ZoneScope;
use crate::lookup::PublicDns;
use crate::scope::{self, Scope};
use crate::{Estate, Memory, Options};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evaluation {
    /// The worst first.
    pub detections: Vec<Arc<Detection>>,
    pub equivalences: Vec<Arc<Equivalence>>,
    /// A finding with only some fields ignored is here as well as among the detections.
    pub ignored: Vec<Ignored>,
    /// Empty exactly when everything in scope was read.
    pub suspended: Vec<Suspension>,
    /// What was left unchecked, although that is no error.
    pub notes: Vec<String>,
    /// How many DNS and certificate resources the states have of each type that is not compared.
    pub unwatched: BTreeMap<String, usize>,
    /// Findings that might hold, but that rest on something unreadable.
    pub(crate) withheld: HashSet<FindingId>,
    pub(crate) scope: Scope,
    /// How many record sets the states declare in each zone.
    pub(crate) declared_records: BTreeMap<ZoneId, usize>,
}

/// The kinds of finding that an unread source keeps from being opened or resolved.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspension {
    pub source: String,
    pub checks: BTreeSet<Kind>,
}

impl Evaluation {
    pub fn targets(&self) -> Vec<Target> {
        scope::targets(&self.scope)
    }

    pub fn placement(&self, zone: &ZoneId) -> Placement {
        self.scope
            .get(&Part::Records(zone.clone()))
            .cloned()
            .unwrap_or_default()
    }

    fn absorb(&mut self, other: Self) {
        self.detections.extend(other.detections);
        self.equivalences.extend(other.equivalences);
        self.ignored.extend(other.ignored);
        self.withheld.extend(other.withheld);
        self.declared_records.extend(other.declared_records);
    }
}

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
        memory: &mut Memory,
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
        let dns = PublicDns::new(self);
        let pass = || Pass {
            estate: self,
            dns: &dns,
            options,
            now,
            evaluation: Evaluation::default(),
        };
        let mut evaluation = pass().run(checks::EVERY_TIME);
        evaluation.absorb(obtain(None, &|| pass().run(checks::ACROSS_ZONES)));
        for (&zone, scope) in &self.zones {
            evaluation.absorb(obtain(Some((zone, scope)), &|| {
                pass().compare_zone(zone, scope)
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
            checks.extend(self.may_be_cloud_map(&part).then_some(Kind::Unmanaged));
        }
        sources
            .into_iter()
            .map(|(source, checks)| Suspension {
                source: source.name,
                checks,
            })
            .collect()
    }

    fn may_be_cloud_map(&self, part: &Part) -> bool {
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
                    .any(|set| checks::may_belong_to_cloud_map(scope, set))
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
        Part::Object(ObjectId::Zone(_)) => &[Changed, Missing, Delegation],
        Part::Object(ObjectId::HealthCheck(_)) => &[Changed, Missing],
        Part::Object(ObjectId::DnsAuthorization(_)) => &[Changed, Missing, CertValidation],
        Part::Object(_) => &[
            Changed,
            Missing,
            CertValidation,
            CertCaa,
            CertStatus,
            CertExpiring,
        ],
    }
}
