//! `dangling`: a CNAME, alias or NS record in a public zone whose target is gone, or
//! whose CNAMEs lead back to it.
//!
//! Dangling does not prove that someone else can claim the target, so no message says "takeover".

use std::collections::BTreeSet;

use zonedrift_model::dialect::HostFacts;
use zonedrift_model::{
    Answer, DnsName, Kind, Need, ObjectId, Part, Probe, Reading, RecordSet, Severity, listed,
};

use super::draft::{Draft, Problem};
use super::pass::{Pass, answer};
use crate::estate::{Estate, Secrecy};
use crate::lookup::{ChainEnd, CheckResult, ListedZone, Needs, PublicDns, Reach, is_private_use};

enum Pointer {
    Target,
    Servers,
}

pub fn check(pass: &mut Pass<'_>) {
    for (zone, set, pointer) in pointers(pass.dns) {
        let mut needs = Needs::new();
        let verdict = match pointer {
            Pointer::Target => targets(pass, zone, set, &mut needs),
            Pointer::Servers => servers(pass, set, &zone.hosts(set).collect(), &mut needs),
        };
        let verdict = match verdict {
            CheckResult::Fail(problem) => {
                is_served(pass.dns, zone, set, &mut needs).map(|()| problem)
            }
            verdict => verdict,
        };
        if matches!(verdict, CheckResult::Fail(_) | CheckResult::Blind) {
            let mut draft = Draft::for_record(Kind::Dangling, zone.id, &set.key);
            draft.related = pass
                .estate
                .claims(zone.id, &set.key)
                .first()
                .map(|claim| claim.owner);
            draft.needs = needs;
            if pass
                .estate
                .zones
                .get(zone.id)
                .is_some_and(|scope| scope.declared.is_none())
            {
                // Only its details say that the zone is public.
                draft = draft.needing(Part::Object(ObjectId::Zone(zone.id.clone())));
            }
            pass.conclude(draft.needing(Part::Records(zone.id.clone())), verdict);
        }
    }
}

/// Fails if resolvers are given this record. One below a delegation or a watched child is hidden.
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
    let verdict = if set.key.is("NS") {
        dns.in_parent_of(&set.key.name, needs, &mut note)
    } else {
        dns.in_zone_of(&set.key.name, needs, &mut note)
    };
    match verdict {
        _ if is_own => CheckResult::Fail(()),
        CheckResult::Blind => CheckResult::Blind,
        _ => CheckResult::Pass,
    }
}

/// The targets and servers that only live DNS can speak for.
pub fn probes(estate: &Estate<'_>, dns: &PublicDns<'_>) -> impl Iterator<Item = Probe> {
    let mut probes = Vec::new();
    for (zone, set, pointer) in pointers(dns).filter(|(_, set, _)| !is_sensitive(estate, set)) {
        probes.extend(zone.hosts(set).filter_map(|host| match pointer {
            Pointer::Servers => can_be_asked(&set.key.name, &host).then(|| Probe::Authority {
                zone: set.key.name.clone(),
                server: host,
            }),
            Pointer::Target => {
                let elsewhere =
                    in_watched_zones(dns, &host, &mut Needs::new()) == CheckResult::Elsewhere;
                (elsewhere && should_resolve(set, &host)).then_some(Probe::Target(host))
            }
        }));
    }
    probes.into_iter()
}

fn pointers<'d, 'a>(
    dns: &'d PublicDns<'a>,
) -> impl Iterator<Item = (&'d ListedZone<'a>, &'a RecordSet, Pointer)> {
    let zones = dns.zones().filter(|(_, reach)| *reach != Reach::Bypassed);
    let sets = zones.flat_map(|(zone, _)| zone.records.iter().map(move |set| (zone, set)));
    sets.filter_map(|(zone, set)| {
        let name = &set.key.name;
        let pointer = if set.key.is("NS") {
            // The delegation check speaks for a watched child, and a challenge zone may have no SOA.
            let is_ours = *name == zone.name || dns.has_zone(name);
            (!is_ours && !name.as_str().starts_with('_')).then_some(Pointer::Servers)?
        } else {
            // The target of an ACME challenge exists only while a certificate is being issued.
            let points = set.key.is("CNAME") || set.data.alias.is_some();
            (points && !name.as_str().starts_with("_acme-challenge.")).then_some(Pointer::Target)?
        };
        Some((zone, set, pointer))
    })
}

fn in_watched_zones(
    dns: &PublicDns<'_>,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<DnsName> {
    dns.lookup(host, needs, |node, _| match node.sets {
        [] => CheckResult::Fail(node.zone.name.clone()),
        _ => CheckResult::Pass,
    })
}

/// One target that is gone is enough, since some clients are sent there.
fn targets(
    pass: &Pass<'_>,
    zone: &ListedZone<'_>,
    set: &RecordSet,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let mut worst = CheckResult::Pass;
    for host in zone.hosts(set) {
        match target(pass, set, &host, needs) {
            CheckResult::Fail(problem) => return CheckResult::Fail(problem),
            CheckResult::Blind => worst = CheckResult::Blind,
            CheckResult::Pass if set.key.is("CNAME") => match loops(pass.dns, set, &host, needs) {
                CheckResult::Fail(problem) => return CheckResult::Fail(problem),
                CheckResult::Blind => worst = CheckResult::Blind,
                CheckResult::Pass | CheckResult::Elsewhere => {}
            },
            CheckResult::Pass | CheckResult::Elsewhere => {}
        }
    }
    worst
}

/// Only a record on the loop is reported, and not each one that leads into it.
fn loops(
    dns: &PublicDns<'_>,
    set: &RecordSet,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let verdict = dns.resolve(host, needs, |end, _| match end {
        ChainEnd::Loop(records) if records.contains(&&set.key.name) => CheckResult::Fail(()),
        _ => CheckResult::Pass,
    });
    verdict.map(|()| {
        let message = "The record's CNAMEs lead back to itself, so it never resolves. Point it at a name that has an address.";
        Problem::new(Severity::Warning, message)
    })
}

fn target(
    pass: &Pass<'_>,
    set: &RecordSet,
    host: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let gone = match in_watched_zones(pass.dns, host, needs) {
        CheckResult::Elsewhere if may_ask(pass, set) && should_resolve(set, host) => {
            match answer(pass.estate, Probe::Target(host.clone()), needs) {
                Some(Answer::NoSuchName) => CheckResult::Fail("which does not exist".to_owned()),
                Some(Answer::NoAddress) if HostFacts::of(host).is_empty_when_released => {
                    CheckResult::Fail("which has no address".into())
                }
                Some(_) => CheckResult::Pass,
                None => CheckResult::Blind,
            }
        }
        verdict => verdict.map(|zone| format!("which has no record in the zone {zone}")),
    };
    let gone = match gone {
        CheckResult::Fail(_) if let Some(verdict) = in_private_zones(pass.estate, host) => verdict,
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
        let target = if !is_sensitive(pass.estate, set) {
            format!("{host}, {how}")
        } else {
            "a sensitive name, which is gone".to_owned()
        };
        let message = format!(
            "The record points at {target}{risk}. Delete the record, or restore its target."
        );
        Problem::new(severity, message)
    })
}

/// A public CNAME to a name that only a private zone answers is split-horizon DNS, not a fault.
fn in_private_zones<P>(estate: &Estate<'_>, host: &DnsName) -> Option<CheckResult<P>> {
    estate.zones_over(host).find_map(|(id, scope)| {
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
                (!other.unwrap_or(node).sets.is_empty()).then_some(CheckResult::Pass)
            }
            Reading::Gone => None,
            Reading::Unreadable(()) => Some(CheckResult::Blind),
        }
    })
}

fn servers(
    pass: &Pass<'_>,
    set: &RecordSet,
    servers: &BTreeSet<DnsName>,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let name = &set.key.name;
    let advice = "Delete the NS record, or restore the zone.";
    for (id, scope) in pass.estate.zones_over(name) {
        let was_child = scope
            .declared
            .is_some_and(|zone| zone.name == *name && !zone.name_servers.is_disjoint(servers));
        if was_child && matches!(pass.estate.zone(id), Reading::Gone) {
            needs.insert(Need::Part(Part::Object(ObjectId::Zone(id.clone()))));
            let message =
                format!("The record delegates {name} to the servers of a deleted zone. {advice}");
            return CheckResult::Fail(Problem::new(Severity::Critical, message));
        }
    }
    if !may_ask(pass, set) {
        return CheckResult::Elsewhere;
    }
    let mut lame = Vec::new();
    for server in servers.iter().filter(|server| can_be_asked(name, server)) {
        match answer(
            pass.estate,
            Probe::Authority {
                zone: name.clone(),
                server: server.clone(),
            },
            needs,
        ) {
            Some(Answer::Authoritative) => {}
            Some(_) => lame.push(server),
            None => return CheckResult::Blind,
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
    estate.secrecy(&set.key.name, set.key.record_type.as_str()) == Secrecy::Sensitive
}

/// A question would give a sensitive name to the resolver and, if it failed, to the logs.
fn may_ask(pass: &Pass<'_>, set: &RecordSet) -> bool {
    pass.options.resolve && !is_sensitive(pass.estate, set)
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

fn can_be_asked(zone: &DnsName, server: &DnsName) -> bool {
    !is_private_use(zone) && !is_private_use(server)
}

fn is_claimable(name: &DnsName, host: &DnsName) -> bool {
    // A service that builds its name from the record's own hands it only to the domain's owner.
    let embeds_name = format!(".{host}").contains(&format!(".{name}."));
    HostFacts::of(host).is_claimable && !embeds_name
}
