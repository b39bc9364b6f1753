//! Runs every check on an estate, and reports which checks could not be run.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::{Content, Kind, Listable, ObjectId, Part, Reading, Signing, Tracked, ZoneId};

use crate::cache::EvaluationCache;
use crate::causes;
use crate::checks::{self, Checker};
use crate::estate::{Estate, ZoneScope};
use crate::evaluation::{Evaluation, Scope, Suspension};
use crate::options::Options;

/// One zone, or `None` for the checks that span zones.
type ZoneOrAll<'e, 'a> = Option<(&'e ZoneId, &'e ZoneScope<'a>)>;

impl Estate<'_> {
    /// Runs every check, without a cache.
    pub fn evaluate(&self, options: &Options, now: Timestamp) -> Evaluation {
        self.evaluate_with(options, now, |zone_or_all, check| {
            match (zone_or_all, &self.focus) {
                (Some((zone, _)), Some(focus)) if !focus.zones.contains(zone) => {
                    Evaluation::default()
                }
                _ => check(),
            }
        })
    }

    /// Like [`Self::evaluate`], but only compares zones whose inputs have changed. Detections that
    /// are unchanged from `active` share its allocation.
    pub fn reevaluate(
        &self,
        options: &Options,
        now: Timestamp,
        cache: &mut EvaluationCache,
        active: &[Tracked],
    ) -> Evaluation {
        let mut earlier = std::mem::take(cache);
        let active_by_id = OnceCell::new();
        let share = |mut evaluation: Evaluation| {
            for detection in &mut evaluation.detections {
                let active_by_id: &HashMap<_, _> = active_by_id.get_or_init(|| {
                    active
                        .iter()
                        .map(|each| (&each.finding().id, &each.detection))
                        .collect()
                });
                if let Some(&same) = active_by_id
                    .get(&detection.finding.id)
                    .filter(|old| **old == detection)
                {
                    *detection = same.clone();
                }
            }
            evaluation
        };
        self.evaluate_with(options, now, |zone_or_all, check| {
            let zone = zone_or_all.map(|(id, _)| id.clone());
            cache.get_or_run(
                &mut earlier,
                zone,
                self.inputs(zone_or_all, options, now),
                || share(check()),
            )
        })
    }

    /// `obtain` returns the result of a group of checks, by running them or from a cache.
    fn evaluate_with(
        &self,
        options: &Options,
        now: Timestamp,
        mut obtain: impl FnMut(ZoneOrAll<'_, '_>, &dyn Fn() -> Evaluation) -> Evaluation,
    ) -> Evaluation {
        let dns = self.public_dns();
        let checker = || Checker::new(self, &dns, options, now);
        let mut evaluation = checks::run(checker(), checks::EVERY_TIME);
        evaluation.merge(obtain(None, &|| {
            checks::run(checker(), checks::ACROSS_ZONES)
        }));
        for (&zone, scope) in &self.zones {
            evaluation.merge(obtain(Some((zone, scope)), &|| {
                checks::run_in_zone(checker(), zone, scope)
            }));
        }
        evaluation
            .detections
            .sort_by(|a, b| a.finding.display_order().cmp(&b.finding.display_order()));
        causes::link(self, &mut evaluation);
        evaluation
            .equivalences
            .sort_by(|a, b| (&a.state, &a.address).cmp(&(&b.state, &b.address)));
        evaluation
            .ignored
            .sort_by(|a, b| a.finding.display_order().cmp(&b.finding.display_order()));
        evaluation.scope = self.scope(&dns, options);
        evaluation.suspended = self.suspensions(&evaluation.scope, options);
        evaluation.notes = self.unchecked_signing(&evaluation.scope);
        evaluation.notes.extend(self.state_copies(&evaluation));
        evaluation.notes.extend(self.unlisted(&evaluation.scope));
        evaluation.notes.extend(self.providers_off());
        evaluation.unwatched = self.unwatched_in(|_| true);
        evaluation
    }

    /// Counts the resources of each unsupported type.
    pub(crate) fn unwatched_in(
        &self,
        includes_state: impl Fn(&str) -> bool,
    ) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        let states = self
            .inventory
            .states()
            .filter(|(name, _)| includes_state(name));
        for (resource_type, count) in states
            .filter_map(|(_, state)| state.declared())
            .flat_map(|state| &state.unwatched)
        {
            *counts.entry(resource_type.clone()).or_default() += count;
        }
        counts
    }

    /// A note for each provider that the states use, and that is turned off.
    pub fn providers_off(&self) -> impl Iterator<Item = String> {
        let states = self
            .inventory
            .states()
            .filter_map(|(_, state)| state.declared());
        let providers = BTreeSet::from_iter(states.flat_map(|state| &state.providers_off));
        providers
            .into_iter()
            .map(|provider| provider.dialect().not_watched())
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

    fn suspensions(&self, scope: &Scope, options: &Options) -> Vec<Suspension> {
        let states = self.inventory.state_parts();
        let mut sources: BTreeMap<_, BTreeSet<Kind>> = BTreeMap::new();
        for part in states
            .chain(scope.keys().cloned())
            .filter(|part| !self.inventory.covers(part))
        {
            let checks = sources.entry(part.source()).or_default();
            checks.extend(checks_depending_on(&part));
            if options.discovery.finds_unmanaged && part.source().kind.holds_states() {
                checks.extend([Kind::UnmanagedZone, Kind::UnmanagedCertificate]);
            }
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

/// The kinds of finding that cannot be checked while `part` is unreadable.
fn checks_depending_on(part: &Part) -> &'static [Kind] {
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
        Part::Bucket(..) => &[Dangling],
        Part::CloudListing(listing) => match listing.of {
            Listable::Accounts | Listable::Organization => {
                &[UnmanagedZone, UnmanagedCertificate, Dangling]
            }
            Listable::Regions => &[UnmanagedCertificate, Dangling],
            Listable::Zones => &[UnmanagedZone],
            Listable::Certificates | Listable::SslCertificates => &[UnmanagedCertificate],
            Listable::LoadBalancers | Listable::Distributions => &[Dangling],
        },
        Part::Tags(_) => &[Changed],
        // `changed` findings are still reported, with `ignore_changes_unknown` set.
        Part::Module(_) | Part::Tool(_) => &[],
        Part::Signing(_) => &[Delegation],
        Part::ZoneSetting(..) => &[CertValidation, CertCaa],
        Part::Probe(_) => &[Delegation, Dangling],
        Part::Object(id) => match id.kind() {
            ObjectKind::Zone if !id.provider().dialect().zones.lists_own_records => &[
                Changed,
                Missing,
                Unmanaged,
                Conflict,
                Delegation,
                Dangling,
                CertValidation,
                CertCaa,
            ],
            ObjectKind::Zone => &[Changed, Missing, Delegation],
            ObjectKind::HealthCheck | ObjectKind::NetworkLink => &[Changed, Missing],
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
