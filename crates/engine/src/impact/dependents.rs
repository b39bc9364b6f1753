//! Warns where the plan destroys something that live DNS still needs, and that no later scan could
//! know to be gone: a load balancer, an address or a bucket, or a zone with no watched parent.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::{
    DnsName, Finding, Kind, Provider, RecordSet, Severity, ZoneId, listed_briefly,
};

use super::causes::affected_states;
use super::changes::{Assumption, Change};
use super::overlay::StatePlan;
use super::result::{Warning, WarningKind};
use crate::checks::certificates::managed_certificates;
use crate::checks::{Checker, Draft, Problem};
use crate::explain::code;
use crate::lookup::{CheckResult, Needs, PublicDns, Reach, hosts};

/// A destroyed resource: its plan's number, and its address.
type Destroyed<'p> = (usize, &'p str);

/// `checker` is for the estate after the plans, and `dns_before` is today's view.
pub fn warnings(
    mut checker: Checker<'_>,
    dns_before: &PublicDns<'_>,
    plans: &[StatePlan<'_>],
    changes: &[Change<'_>],
) -> Vec<Warning> {
    let mut endpoints: HashMap<&Endpoint, Destroyed<'_>> = HashMap::new();
    for (number, plan) in (1..).zip(plans) {
        for release in &plan.effects.released {
            endpoints.extend(
                release
                    .endpoints
                    .iter()
                    .map(|each| (each, (number, release.address.as_str()))),
            );
        }
    }
    let zones: HashMap<&DnsName, Destroyed<'_>> = changes
        .iter()
        .filter_map(|change| {
            let (id, zone) = change.deleted_zone()?;
            let (_, reach) = dns_before.listed(&zone.name, id)?;
            (reach == Reach::Reached)
                .then_some((&zone.name, (change.plan, change.effect.address.as_str())))
        })
        .collect();
    if endpoints.is_empty() && zones.is_empty() {
        return Vec::new();
    }

    let (estate, dns) = (checker.estate, checker.dns);
    let lost_zone = |name: &DnsName| {
        let destroyed = name
            .self_and_ancestors()
            .find_map(|above| zones.get(&above))?;
        let is_unanswered = |dns: &PublicDns<'_>| {
            dns.in_zone_of(name, &mut Needs::new(), |_, _| CheckResult::<()>::Pass)
                == CheckResult::Inconclusive
        };
        (is_unanswered(dns) && !is_unanswered(dns_before)).then_some(*destroyed)
    };
    // A record whose new value is unknown is probably being pointed at the replacement.
    let is_repointed = |change: &&Change<'_>| {
        matches!(
            change.assumption,
            Some(Assumption::SameValues | Assumption::Unchanged)
        )
    };
    let mut repointed = HashSet::new();
    let mut repointed_zones = HashSet::new();
    for change in changes.iter().filter(is_repointed) {
        match change.new_record() {
            Some((zone, set)) => _ = repointed.insert((zone, &set.key)),
            None => repointed_zones.extend(
                change
                    .new
                    .as_ref()
                    .filter(|new| new.object().is_none())
                    .and_then(|list| list.zone()),
            ),
        }
    }

    let mut dependents: BTreeMap<(Destroyed<'_>, bool), Vec<Finding>> = BTreeMap::new();
    // Going through a finding applies the user's ignore rules, and looks up the owner.
    let mut report = |destroyed, is_zone, draft| {
        checker.report(draft, Problem::new(Severity::Warning, ""));
        if let Some(detection) = checker.evaluation.detections.pop() {
            dependents
                .entry((destroyed, is_zone))
                .or_default()
                .push(detection.finding.clone());
        }
    };
    for &zone in estate
        .zones
        .keys()
        .filter(|zone| !repointed_zones.contains(*zone))
    {
        for set in estate
            .records(zone)
            .found()
            .into_iter()
            .flat_map(|records| records.iter())
        {
            let targets = targets(zone, set);
            let released = targets
                .iter()
                .find_map(|target| endpoints.get(target))
                .map(|destroyed| (*destroyed, false));
            let in_lost_zone = || {
                targets.iter().find_map(|target| match target {
                    Endpoint::Host(host) if !zones.is_empty() => Some((lost_zone(host)?, true)),
                    _ => None,
                })
            };
            if let Some((destroyed, is_zone)) = released.or_else(in_lost_zone)
                && !repointed.contains(&(zone, &set.key))
            {
                let mut draft = Draft::for_record(Kind::Dangling, zone, &set.key);
                draft.related = estate
                    .claims(zone, &set.key)
                    .first()
                    .map(|claim| claim.owner);
                report(destroyed, is_zone, draft);
            }
        }
    }
    for certificate in managed_certificates(estate).filter(|each| each.depends_on_dns()) {
        for domain in &certificate.live.domains {
            if let Some(destroyed) = lost_zone(&domain.without_wildcard()) {
                report(
                    destroyed,
                    true,
                    certificate.draft(Kind::CertValidation, Some(domain)),
                );
            }
        }
    }
    for (child, _) in dns.zones() {
        if let Some(destroyed) = child.name.parent().and_then(|parent| lost_zone(&parent)) {
            report(
                destroyed,
                true,
                Draft::for_delegation(&child.name, child.id),
            );
        }
    }

    let warning = |(((plan, address), is_zone), findings): (
        (Destroyed<'_>, bool),
        Vec<Finding>,
    )| {
        let users = listed_briefly(findings.iter().map(describe));
        let (id, advice) = if is_zone {
            (
                WarningKind::ZoneStillNeeded,
                format!(
                    "No other watched zone answers for its names, which are needed by {users}. Move those first, unless the zone is already served from elsewhere."
                ),
            )
        } else {
            (
                WarningKind::TargetReleased,
                format!(
                    "Its name or address is given up, but is the target of {users}. Delete or repoint the records first: they would stop working, and another customer of the cloud may be able to claim the target."
                ),
            )
        };
        let affects = BTreeSet::from_iter(
            findings
                .iter()
                .flat_map(|finding| affected_states(estate, finding, &[])),
        );
        Warning {
            id,
            plan,
            address: address.to_owned(),
            advice,
            affects: Vec::from_iter(affects),
        }
    };
    dependents.into_iter().map(warning).collect()
}

/// Everything that a record leads to directly.
fn targets(zone: &ZoneId, set: &RecordSet) -> Vec<Endpoint> {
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
