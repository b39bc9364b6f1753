//! `dangling`: a CNAME, alias or NS record in a public zone whose target is gone, or that is part
//! of a CNAME loop.
//!
//! A dangling record does not prove that someone else can claim the target, so no message says
//! "takeover".

use std::collections::BTreeSet;

use zonedrift_model::dialect::HostFacts;
use zonedrift_model::{
    Answer, DnsName, Kind, Need, ObjectId, Part, Probe, Reading, RecordSet, Severity, listed,
};

use super::checker::{Checker, probe_answer};
use super::draft::{Draft, Problem, whole_set};
use super::targets::DeletedHosts;
use crate::estate::{Estate, Sensitivity};
use crate::evaluation::FaultLocation;
use crate::lookup::{
    ChainEnd, CheckResult, Cnames, ListedZone, Needs, PublicDns, Reach, is_private_use,
};

enum PointsAt {
    Target,
    Servers,
}

pub fn check(checker: &mut Checker<'_>) {
    let focus = checker.estate.focus.as_ref();
    let deleted = checker
        .options
        .discovery
        .checks_targets
        .then(|| DeletedHosts::new(checker.estate));
    let is_in_focus = |(zone, set, _): &(&ListedZone<'_>, &RecordSet, _)| {
        focus.is_none_or(|focus| {
            focus.contains(&set.key.name) || zone.hosts(set).any(|host| focus.contains(&host))
        })
    };
    for (zone, set, points_at) in records_to_check(checker.dns).filter(is_in_focus) {
        let mut needs = Needs::new();
        let result = match points_at {
            PointsAt::Target => check_targets(checker, deleted.as_ref(), zone, set, &mut needs),
            PointsAt::Servers => {
                check_name_servers(checker, set, &name_servers(zone, set), &mut needs)
            }
        };
        let result = match result {
            CheckResult::Fail(problem) => {
                is_served(checker.dns, zone, set, &mut needs).map(|()| problem)
            }
            result => result,
        };
        if matches!(result, CheckResult::Fail(_) | CheckResult::Unreadable) {
            let key = if set.key.is("NS") {
                whole_set(zone.id, &set.key)
            } else {
                set.key.clone()
            };
            let mut draft = Draft::for_record(Kind::Dangling, zone.id, &key);
            draft.related = checker
                .estate
                .claims(zone.id, &set.key)
                .first()
                .map(|claim| claim.owner);
            draft.needs = needs;
            if checker
                .estate
                .zones
                .get(zone.id)
                .is_some_and(|scope| scope.declared.is_none())
            {
                // No state declares the zone, so only its live details show that it is public.
                draft = draft.needing(Part::Object(ObjectId::Zone(zone.id.clone())));
            }
            checker.report_result(draft.needing(Part::Records(zone.id.clone())), result);
        }
    }
}

/// Returns `Fail` if resolvers can see this record. They cannot if it is below a delegation or a
/// watched child zone.
fn is_served(
    dns: &PublicDns<'_>,
    zone: &ListedZone<'_>,
    set: &RecordSet,
    needs: &mut Needs,
) -> CheckResult<()> {
    let mut is_own = false;
    let mut note = |answering: &ListedZone<'_>, _: &mut Needs| {
        is_own |= answering.id == zone.id;
        CheckResult::Fail(())
    };
    let result = if set.key.is("NS") {
        dns.in_parent_of(&set.key.name, needs, &mut note)
    } else {
        dns.in_zone_of(&set.key.name, needs, &mut note)
    };
    match result {
        _ if is_own => CheckResult::Fail(()),
        CheckResult::Unreadable => CheckResult::Unreadable,
        _ => CheckResult::Pass,
    }
}

/// The live DNS queries for targets and name servers outside the watched zones.
pub fn probes(estate: &Estate<'_>, dns: &PublicDns<'_>) -> impl Iterator<Item = Probe> {
    let mut probes = Vec::new();
    for (zone, set, points_at) in
        records_to_check(dns).filter(|(_, set, _)| !is_sensitive(estate, set))
    {
        let hosts = match points_at {
            PointsAt::Target => zone.hosts(set).collect(),
            PointsAt::Servers => name_servers(zone, set),
        };
        probes.extend(hosts.into_iter().filter_map(|host| match points_at {
            PointsAt::Servers => can_be_queried(&set.key.name, &host).then(|| Probe::Authority {
                zone: set.key.name.clone(),
                server: host,
            }),
            PointsAt::Target => {
                let is_unwatched = matches!(
                    in_watched_zones(dns, &host, &mut Needs::new()),
                    CheckResult::Inconclusive
                );
                (is_unwatched && should_resolve(set, &host)).then_some(Probe::Target(host))
            }
        }));
    }
    probes.into_iter()
}

/// Every record to check, with its zone and what it points at.
fn records_to_check<'d, 'a>(
    dns: &'d PublicDns<'a>,
) -> impl Iterator<Item = (&'d ListedZone<'a>, &'a RecordSet, PointsAt)> {
    let zones = dns.zones().filter(|(_, reach)| *reach != Reach::Bypassed);
    let sets = zones.flat_map(|(zone, _)| zone.records.iter().map(move |set| (zone, set)));
    sets.filter(|(_, set)| !set.data.is_empty_set())
        .filter_map(|(zone, set)| {
            let name = &set.key.name;
            let points_at = if set.key.is("NS") {
                // The delegation check covers watched child zones, and a challenge zone may have no
                // SOA.
                let is_ours = *name == zone.name || dns.has_mentioned_zone(name);
                // Records with ids are judged together, with the first of their set.
                let is_first = !zone.id.provider().has_record_ids()
                    || zone.records.of_type(&set.key).next() == Some(set);
                (is_first && !is_ours && !name.as_str().starts_with('_'))
                    .then_some(PointsAt::Servers)?
            } else {
                // The target of an ACME challenge exists only while a certificate is being issued.
                let points = set.key.is("CNAME") || set.data.alias.is_some();
                (points && !name.as_str().starts_with("_acme-challenge."))
                    .then_some(PointsAt::Target)?
            };
            Some((zone, set, points_at))
        })
}

fn name_servers(zone: &ListedZone<'_>, set: &RecordSet) -> BTreeSet<DnsName> {
    if zone.id.provider().has_record_ids() {
        zone.at(&set.key.name).hosts("NS")
    } else {
        zone.hosts(set).collect()
    }
}

fn in_watched_zones<'d>(
    dns: &'d PublicDns<'_>,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<&'d ListedZone<'d>> {
    dns.lookup(host, needs, |node, _| {
        if node.is_empty() {
            CheckResult::Fail(node.zone)
        } else {
            CheckResult::Pass
        }
    })
}

/// Fails if any target is gone, since some clients are sent to it.
fn check_targets(
    checker: &Checker<'_>,
    deleted: Option<&DeletedHosts<'_>>,
    zone: &ListedZone<'_>,
    set: &RecordSet,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let mut worst = CheckResult::Pass;
    for host in zone.hosts(set) {
        let result = match deleted.map(|deleted| deleted.check(checker.estate, set, &host, needs)) {
            Some(result @ (CheckResult::Fail(_) | CheckResult::Unreadable)) => result,
            _ => check_target(checker, set, &host, needs),
        };
        match result {
            CheckResult::Fail(problem) => return CheckResult::Fail(problem),
            CheckResult::Unreadable => worst = CheckResult::Unreadable,
            CheckResult::Pass if set.key.is("CNAME") => {
                match check_loop(checker.dns, set, &host, needs) {
                    CheckResult::Fail(problem) => return CheckResult::Fail(problem),
                    CheckResult::Unreadable => worst = CheckResult::Unreadable,
                    CheckResult::Pass | CheckResult::Inconclusive => {}
                }
            }
            CheckResult::Pass | CheckResult::Inconclusive => {}
        }
    }
    worst
}

/// Reports only the records that are part of the loop, not those that lead into it.
fn check_loop(
    dns: &PublicDns<'_>,
    set: &RecordSet,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let result = dns.resolve(host, Cnames::All, needs, |end, _| match end {
        ChainEnd::Loop(records) if records.contains(&&set.key.name) => CheckResult::Fail(()),
        _ => CheckResult::Pass,
    });
    result.map(|()| {
        let message = "The record's CNAMEs lead back to itself, so it never resolves. Point it at a name that has an address.";
        Problem::new(Severity::Warning, message)
    })
}

fn check_target(
    checker: &Checker<'_>,
    set: &RecordSet,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let mut location = None;
    let gone = match in_watched_zones(checker.dns, host, needs) {
        CheckResult::Inconclusive if may_query(checker, set) && should_resolve(set, host) => {
            match probe_answer(checker.estate, Probe::Target(host.clone()), needs) {
                Some(Answer::NoSuchName) => CheckResult::Fail("which does not exist".to_owned()),
                Some(Answer::NoAddress) if HostFacts::of(host).is_empty_when_released => {
                    CheckResult::Fail("which has no address".into())
                }
                Some(_) => CheckResult::Pass,
                None => CheckResult::Unreadable,
            }
        }
        result => result.map(|zone| {
            location = Some(FaultLocation::records(zone.id, host, &[]));
            format!("which has no record in the zone {}", zone.name)
        }),
    };
    let gone = match gone {
        CheckResult::Fail(_) if let Some(result) = in_private_zones(checker.estate, host) => result,
        gone => gone,
    };
    gone.map(|how| {
        let (severity, risk) = if is_claimable(&set.key.name, host) {
            (
                Severity::Critical,
                ", and another customer of that service may be able to register it",
            )
        } else {
            (Severity::Warning, "")
        };
        let target = if !is_sensitive(checker.estate, set) {
            format!("{host}, {how}")
        } else {
            "a sensitive name, which is gone".to_owned()
        };
        let message = format!(
            "The record points at {target}{risk}. Delete the record, or restore its target."
        );
        Problem {
            location,
            ..Problem::new(severity, message)
        }
    })
}

/// A public CNAME to a name that only a private zone answers is split-horizon DNS, not a fault.
fn in_private_zones<P>(estate: &Estate<'_>, host: &DnsName) -> Option<CheckResult<P>> {
    estate.zones_containing(host).find_map(|(id, scope)| {
        let name = scope.name.as_ref()?;
        estate
            .zone(id)
            .found()
            .or(scope.declared)
            .filter(|zone| zone.private)?;
        match estate.records(id) {
            Reading::Found(records) => {
                let zone = ListedZone::new(id, name.clone(), records);
                let (node, other) = zone.answer(host);
                (!other.unwrap_or(node).is_empty()).then_some(CheckResult::Pass)
            }
            Reading::Gone => None,
            Reading::Unreadable(()) => Some(CheckResult::Unreadable),
        }
    })
}

fn check_name_servers(
    checker: &Checker<'_>,
    set: &RecordSet,
    servers: &BTreeSet<DnsName>,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let name = &set.key.name;
    let advice = "Delete the NS record, or restore the zone.";
    for (id, scope) in checker.estate.zones_containing(name) {
        let was_child = scope
            .declared
            .is_some_and(|zone| zone.name == *name && !zone.name_servers.is_disjoint(servers));
        if was_child && matches!(checker.estate.zone(id), Reading::Gone) {
            needs.insert(Need::Part(Part::Object(ObjectId::Zone(id.clone()))));
            let message =
                format!("The record delegates {name} to the servers of a deleted zone. {advice}");
            return CheckResult::Fail(
                Problem::new(Severity::Critical, message)
                    .located_at(FaultLocation::Zone(id.clone())),
            );
        }
    }
    if !may_query(checker, set) {
        return CheckResult::Inconclusive;
    }
    let mut lame = Vec::new();
    for server in servers.iter().filter(|server| can_be_queried(name, server)) {
        match probe_answer(
            checker.estate,
            Probe::Authority {
                zone: name.clone(),
                server: server.clone(),
            },
            needs,
        ) {
            Some(Answer::Authoritative) => {}
            Some(_) => lame.push(server),
            None => return CheckResult::Unreadable,
        }
    }
    let (severity, advice) = match lame.len() {
        0 => return CheckResult::Pass,
        count if count == servers.len() => (Severity::Critical, advice),
        _ => (Severity::Warning, "Correct the NS record."),
    };
    let message = format!(
        "The record delegates {name} to {}, where no such zone is served. {advice}",
        listed(lame)
    );
    CheckResult::Fail(Problem::new(severity, message))
}

fn is_sensitive(estate: &Estate<'_>, set: &RecordSet) -> bool {
    estate.sensitivity(&set.key.name, set.key.record_type.as_str()) == Sensitivity::Sensitive
}

/// Querying a sensitive name would reveal it to the resolver and, on failure, in the logs.
fn may_query(checker: &Checker<'_>, set: &RecordSet) -> bool {
    checker.options.resolve && !is_sensitive(checker.estate, set)
}

/// Service records, such as DKIM selectors, are often pointed at names that do not exist yet.
fn should_resolve(set: &RecordSet, host: &DnsName) -> bool {
    let is_service = set
        .key
        .name
        .as_str()
        .split('.')
        .any(|label| label.starts_with('_'));
    let never_resolves =
        HostFacts::of(host).proves_control || host.is_below("invalid") || host.is_root();
    !is_service && !never_resolves && !is_private_use(host)
}

fn can_be_queried(zone: &DnsName, server: &DnsName) -> bool {
    !is_private_use(zone) && !is_private_use(server)
}

fn is_claimable(name: &DnsName, host: &DnsName) -> bool {
    // If the target contains the record's own name, the service only gives it to the domain's
    // owner.
    let embeds_name = format!(".{host}").contains(&format!(".{name}."));
    HostFacts::of(host).is_claimable && !embeds_name
}
