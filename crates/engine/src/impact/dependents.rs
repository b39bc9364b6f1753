//! Warns where the plan takes away something that live DNS still needs, and that no later scan would
//! report.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::{
    DnsName, Finding, Kind, Provider, RecordKey, RecordSet, Severity, ZoneId, listed_briefly,
};

use super::causes::affected_states;
use super::change::{Assumption, Change};
use super::doubts::Doubts;
use super::overlay::StatePlan;
use super::result::{Warning, WarningKind};
use crate::checks::certificates::watched_certificates;
use crate::checks::{Checker, Draft, Problem};
use crate::estate::Estate;
use crate::explain::code;
use crate::lookup::{CheckResult, Needs, PublicDns, Reach, hosts};

/// A warning's kind, its plan's number, and the address of the change that does the harm.
type Harm<'c> = (WarningKind, usize, &'c str);

/// Collects the records, certificates and zones that each change harms.
pub struct Dependents<'c> {
    /// For the estate after the plans.
    checker: Checker<'c>,
    changes: &'c [Change<'c>],
    /// A record whose new value is unknown is probably being pointed at a replacement.
    repointed: HashSet<(&'c ZoneId, &'c RecordKey)>,
    found: BTreeMap<Harm<'c>, Vec<Finding>>,
}

impl<'c> Dependents<'c> {
    pub fn new(checker: Checker<'c>, changes: &'c [Change<'c>]) -> Self {
        let mut repointed = HashSet::new();
        for change in changes {
            let Some((zone, new)) = change.new.as_ref().and_then(|new| Some((new.zone()?, new)))
            else {
                continue;
            };
            let unjudged = new
                .sets()
                .iter()
                .filter(|_| change.assumption == Some(Assumption::Unchanged));
            let keys = unjudged.map(|set| &set.key).chain(&change.assumed_values);
            repointed.extend(keys.map(|key| (zone, key)));
        }
        Self {
            checker,
            changes,
            repointed,
            found: BTreeMap::new(),
        }
    }

    /// Load balancers, addresses, buckets and the like.
    pub fn of_released_targets(&mut self, plans: &'c [StatePlan<'_>]) {
        let mut released = HashMap::new();
        for (number, plan) in (1..).zip(plans) {
            for release in &plan.effects.released {
                let harm = (
                    WarningKind::TargetReleased,
                    number,
                    release.address.as_str(),
                );
                released.extend(release.endpoints.iter().map(|each| (each, harm)));
            }
        }
        if !released.is_empty() {
            self.add_records_pointing_at(|_, target| released.get(target).copied());
        }
    }

    /// Without a watched parent, the checks can say nothing about the names of a deleted zone.
    pub fn of_deleted_zones(&mut self, dns_before: &PublicDns<'_>) {
        let served = |change: &'c Change<'c>| {
            let (id, zone) = change.deleted_zone()?;
            let (_, reach) = dns_before.listed(&zone.name, id)?;
            (reach == Reach::Reached)
                .then(|| (&zone.name, harm(WarningKind::ZoneStillNeeded, change)))
        };
        let zones: HashMap<_, _> = self.changes.iter().filter_map(served).collect();
        if zones.is_empty() {
            return;
        }
        let (estate, dns) = (self.checker.estate, self.checker.dns);
        let lost = |name: &DnsName| {
            let harm = name
                .self_and_ancestors()
                .find_map(|above| zones.get(&above))?;
            let is_answered = |dns: &PublicDns<'_>| {
                dns.in_zone_of(name, &mut Needs::new(), |_, _| CheckResult::<()>::Pass)
                    != CheckResult::Inconclusive
            };
            (is_answered(dns_before) && !is_answered(dns)).then_some(*harm)
        };
        self.add_records_pointing_at(|_, target| match target {
            Endpoint::Host(host) => lost(host),
            Endpoint::Address(_) | Endpoint::Bucket(..) | Endpoint::Resource(_) => None,
        });
        for certificate in watched_certificates(estate).filter(|each| each.depends_on_dns()) {
            for domain in &certificate.live.domains {
                if let Some(harm) = lost(&domain.without_wildcard()) {
                    self.add(harm, certificate.draft(Kind::CertValidation, Some(domain)));
                }
            }
        }
        for (child, _) in dns.zones() {
            if let Some(harm) = child.name.parent().and_then(|parent| lost(&parent)) {
                self.add(harm, Draft::for_delegation(&child.name, child.id));
            }
        }
    }

    /// A name that keeps other records, as an apex does, is no `dangling` target when its address goes.
    pub fn of_removed_addresses(&mut self) {
        let dns = self.checker.dns;
        let mut removed = HashMap::new();
        for change in self
            .changes
            .iter()
            .filter(|change| change.action.deletes() || change.action.writes())
        {
            let Some((zone, RecordSet { key, .. })) = change.old_record() else {
                continue;
            };
            let record_type = key.record_type.as_str();
            let is_lost = || {
                dns.lookup(&key.name, &mut Needs::new(), |node, _| {
                    let still_answers = node.has(record_type) || node.has("CNAME");
                    if node.zone.id != zone || node.is_empty() || still_answers {
                        CheckResult::Pass
                    } else {
                        CheckResult::Fail(())
                    }
                })
            };
            if (key.is("A") || key.is("AAAA")) && is_lost() == CheckResult::Fail(()) {
                removed.insert(
                    (&key.name, record_type),
                    harm(WarningKind::AddressRemoved, change),
                );
            }
        }
        if removed.is_empty() {
            return;
        }
        self.add_records_pointing_at(|set, target| {
            let Endpoint::Host(host) = target else {
                return None;
            };
            // An alias needs its own type. A CNAME still works for most clients without IPv6.
            let needed = if set.key.is("CNAME") {
                "A"
            } else {
                set.key.record_type.as_str()
            };
            removed.get(&(host, needed)).copied()
        });
    }

    /// Records below a new NS record stay in their zone, but resolvers no longer see them.
    pub fn of_new_delegations(&mut self, before: &Estate<'_>, doubts: &Doubts<'_>) {
        let (estate, dns) = (self.checker.estate, self.checker.dns);
        for change in self.changes.iter().filter(|change| change.action.writes()) {
            let Some((zone, cut)) = change.new_record().filter(|(_, set)| set.key.is("NS")) else {
                continue;
            };
            let (Some(today), Some(records)) =
                (before.records(zone).found(), estate.records(zone).found())
            else {
                continue;
            };
            let is_public = estate.zone(zone).found().is_some_and(|zone| !zone.private);
            if today.of_type(&cut.key).next().is_some() || !is_public {
                continue;
            }
            let below = records
                .iter()
                .filter(|set| set.key.name.is_within(&cut.key.name));
            for set in below.filter(|set| {
                !set.key.is("NS") && !set.key.is("DS") && today.get(&set.key).is_some()
            }) {
                let is_lost = dns.lookup(&set.key.name, &mut Needs::new(), |node, _| {
                    let may_be_copied = doubts.may_get_records(node.zone.id)
                        || set.key.name.as_str().starts_with('_')
                            && doubts.may_get_validation_records(node.zone.id);
                    if may_be_copied || node.has(set.key.record_type.as_str()) || node.has("CNAME")
                    {
                        CheckResult::Pass
                    } else {
                        CheckResult::Fail(())
                    }
                });
                if is_lost == CheckResult::Fail(()) {
                    self.add_record(harm(WarningKind::RecordsHidden, change), zone, &set.key);
                }
            }
        }
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        let estate = self.checker.estate;
        let warning = |((id, plan, address), findings): (Harm<'_>, Vec<Finding>)| {
            let harmed = listed_briefly(findings.iter().map(describe));
            let advice = match id {
                WarningKind::ZoneStillNeeded => format!(
                    "No other watched zone answers for its names, which are needed by {harmed}. \
                     Move those first, unless the zone is already served from elsewhere."
                ),
                WarningKind::AddressRemoved => format!(
                    "The name would have no address left, but is the target of {harmed}. Delete or repoint those first."
                ),
                WarningKind::RecordsHidden => format!(
                    "Resolvers would be sent to the child zone, which lacks {harmed}. Create those there first."
                ),
                _ => format!(
                    "Its name or address is given up, but is the target of {harmed}. Delete or repoint \
                     the records first: they would stop working, and another customer of the cloud may \
                     be able to claim the target."
                ),
            };
            let affects = findings
                .iter()
                .flat_map(|finding| affected_states(estate, finding, &[]));
            Warning {
                id,
                plan,
                address: address.to_owned(),
                advice,
                affects: Vec::from_iter(BTreeSet::from_iter(affects)),
            }
        };
        self.found.into_iter().map(warning).collect()
    }

    fn add_records_pointing_at(
        &mut self,
        harm_to: impl Fn(&RecordSet, &Endpoint) -> Option<Harm<'c>>,
    ) {
        let estate = self.checker.estate;
        for &zone in estate.zones.keys() {
            for set in estate
                .records(zone)
                .found()
                .into_iter()
                .flat_map(|records| records.iter())
            {
                if let Some(harm) = targets(zone, set)
                    .iter()
                    .find_map(|target| harm_to(set, target))
                    && !self.repointed.contains(&(zone, &set.key))
                {
                    self.add_record(harm, zone, &set.key);
                }
            }
        }
    }

    fn add_record(&mut self, harm: Harm<'c>, zone: &ZoneId, key: &RecordKey) {
        let mut draft = Draft::for_record(Kind::Dangling, zone, key);
        draft.related = self
            .checker
            .estate
            .claims(zone, key)
            .first()
            .map(|claim| claim.owner);
        self.add(harm, draft);
    }

    /// Going through a finding applies the user's ignore rules, and looks up the owner.
    fn add(&mut self, harm: Harm<'c>, draft: Draft<'_>) {
        self.checker
            .report(draft, Problem::new(Severity::Warning, ""));
        if let Some(detection) = self.checker.evaluation.detections.pop() {
            self.found
                .entry(harm)
                .or_default()
                .push(detection.finding.clone());
        }
    }
}

fn harm<'c>(kind: WarningKind, change: &Change<'c>) -> Harm<'c> {
    (kind, change.plan, &change.effect.address)
}

/// Everything that a record leads to directly.
fn targets(zone: &ZoneId, set: &RecordSet) -> Vec<Endpoint> {
    if let Some(id) = set.data.target_resource() {
        return vec![Endpoint::Resource(id.to_lowercase())];
    }
    if set.data.alias.is_none() && (set.key.is("A") || set.key.is("AAAA")) {
        return set
            .all_values()
            .filter_map(|value| value.parse().ok())
            .map(Endpoint::Address)
            .collect();
    }
    let mut targets = Vec::new();
    if set.data.alias.is_some() || set.key.is("CNAME") || set.key.is("ALIAS") {
        for host in hosts(zone, set) {
            targets.extend(
                Provider::dialects().flat_map(|dialect| (dialect.endpoints)(&set.key.name, &host)),
            );
            targets.push(Endpoint::Host(host));
        }
    }
    targets
}

fn describe(finding: &Finding) -> String {
    let what = match finding.kind {
        Kind::CertValidation => "the certificate for ",
        Kind::Delegation => "the zone ",
        _ => "",
    };
    let owner = finding
        .state
        .as_deref()
        .map_or(String::new(), |state| format!(" in {}", code(state)));
    format!("{what}{}{owner}", code(&finding.title()))
}
