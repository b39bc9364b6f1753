//! `dangling`: a CNAME, alias or NS record in a public zone whose target is gone.
//!
//! Dangling does not prove that someone else can claim the target, so no message says "takeover".

use std::collections::BTreeSet;

use zonedrift_model::{
    Answer, DnsName, Kind, Need, ObjectId, Part, Probe, RecordSet, Severity, Subject,
};

use super::{Pass, answer, listed};
use crate::Estate;
use crate::draft::{Draft, Problem};
use crate::estate::Seen;
use crate::public_dns::{Needs, PublicDns, PublicZone, Verdict, is_private_use};
use crate::secrecy::Secrecy;

/// Targets that prove ownership by being named, and need not resolve.
const PROOF_SUFFIXES: &[&str] =
    &["acm-validations.aws", "certificatemanager.goog", "dv.googlehosted.com", "invalid"];

const BEANSTALK: &str = "elasticbeanstalk.com";

/// Services at which any customer may register a name that has been given up.
const CLAIMABLE_SUFFIXES: &[&str] = &[
    "azurewebsites.net",
    "cloudapp.azure.com",
    "cloudapp.net",
    BEANSTALK,
    "trafficmanager.net",
    "windows.net",
];

enum Pointer {
    Target,
    Servers,
}

pub fn check(pass: &mut Pass<'_>) {
    for (zone, set, pointer) in pointers(pass.dns) {
        let mut needs = Needs::new();
        let verdict = match pointer {
            Pointer::Target => (zone.hosts(set).map(|host| target(pass, set, &host, &mut needs)))
                .max_by_key(|verdict| {
                    (matches!(verdict, Verdict::Fail(_)), matches!(verdict, Verdict::Blind))
                })
                .unwrap_or(Verdict::Pass),
            Pointer::Servers => servers(pass, set, &zone.hosts(set).collect(), &mut needs),
        };
        if matches!(verdict, Verdict::Fail(_) | Verdict::Blind) {
            let mut draft =
                Draft::new(Kind::Dangling, Subject::Record(zone.id.clone(), set.key.clone()));
            draft.related = pass.estate.claims(zone.id, &set.key).first().map(|claim| claim.owner);
            draft.needs = needs;
            if pass.estate.zones.get(zone.id).is_some_and(|scope| scope.declared.is_none()) {
                // Only its details say that the zone is public.
                draft = draft.needing(Part::Object(ObjectId::Zone(zone.id.clone())));
            }
            pass.conclude(draft.needing(Part::Records(zone.id.clone())), verdict);
        }
    }
}

/// The targets and servers that only live DNS can speak for.
pub fn probes(estate: &Estate<'_>, dns: &PublicDns<'_>) -> impl Iterator<Item = Probe> {
    let mut probes = Vec::new();
    for (zone, set, pointer) in pointers(dns).filter(|(_, set, _)| !is_sensitive(estate, set)) {
        probes.extend(zone.hosts(set).filter_map(|host| {
            match pointer {
                Pointer::Servers => can_be_asked(&set.key.name, &host)
                    .then(|| Probe::Authority { zone: set.key.name.clone(), server: host }),
                Pointer::Target => {
                    let elsewhere =
                        in_watched_zones(dns, &host, &mut Needs::new()) == Verdict::Elsewhere;
                    (elsewhere && should_resolve(set, &host)).then_some(Probe::Target(host))
                }
            }
        }));
    }
    probes.into_iter()
}

fn pointers<'d, 'a>(
    dns: &'d PublicDns<'a>,
) -> impl Iterator<Item = (&'d PublicZone<'a>, &'a RecordSet, Pointer)> {
    let sets = dns.zones().flat_map(|zone| zone.records.iter().map(move |set| (zone, set)));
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

fn in_watched_zones(dns: &PublicDns<'_>, host: &DnsName, needs: &mut Needs) -> Verdict<DnsName> {
    dns.judge(host, needs, |zone, _| match zone.answering(host) {
        [] => Verdict::Fail(zone.name.clone()),
        _ => Verdict::Pass,
    })
}

fn target(pass: &Pass<'_>, set: &RecordSet, host: &DnsName, needs: &mut Needs) -> Verdict<Problem> {
    let gone = match in_watched_zones(pass.dns, host, needs) {
        Verdict::Elsewhere if may_ask(pass, set) && should_resolve(set, host) => {
            match answer(pass.estate, Probe::Target(host.clone()), needs) {
                Some(Answer::NoSuchName) => Verdict::Fail("which does not exist".to_owned()),
                // A released Beanstalk name still exists, but is empty.
                Some(Answer::NoAddress) if is_under(host, BEANSTALK) => {
                    Verdict::Fail("which has no address".into())
                }
                Some(_) => Verdict::Pass,
                None => Verdict::Blind,
            }
        }
        verdict => verdict.map(|zone| format!("which has no record in the zone {zone}")),
    };
    let gone = match gone {
        Verdict::Fail(_) if let Some(verdict) = in_private_zones(pass.estate, host) => verdict,
        gone => gone,
    };
    gone.map(|how| {
        let (severity, risk) = match is_claimable(&set.key.name, host) {
            true => (
                Severity::Critical,
                ", and another customer of that service may be able to register it",
            ),
            false => (Severity::Warning, ""),
        };
        let target = match is_sensitive(pass.estate, set) {
            false => format!("{host}, {how}"),
            true => "a sensitive name, which is gone".to_owned(),
        };
        let message = format!(
            "The record points at {target}{risk}. Delete the record, or restore its target."
        );
        Problem::new(severity, message)
    })
}

/// A public CNAME to a name that only a private zone answers is split-horizon DNS, not a fault.
fn in_private_zones<P>(estate: &Estate<'_>, host: &DnsName) -> Option<Verdict<P>> {
    estate.zones_over(host).find_map(|(id, scope)| {
        let name = scope.name.as_ref()?;
        estate.zone(id).found().or(scope.declared).filter(|zone| zone.private)?;
        match estate.records(id) {
            Seen::Found(records) => {
                let zone = PublicZone { id, name: name.clone(), records };
                (!zone.answering(host).is_empty()).then_some(Verdict::Pass)
            }
            Seen::Gone => None,
            Seen::Unknown => Some(Verdict::Blind),
        }
    })
}

fn servers(
    pass: &Pass<'_>,
    set: &RecordSet,
    servers: &BTreeSet<DnsName>,
    needs: &mut Needs,
) -> Verdict<Problem> {
    let name = &set.key.name;
    let advice = "Delete the NS record, or restore the zone.";
    for (id, scope) in pass.estate.zones_over(name) {
        let was_child = scope
            .declared
            .is_some_and(|zone| zone.name == *name && !zone.name_servers.is_disjoint(servers));
        if was_child && matches!(pass.estate.zone(id), Seen::Gone) {
            needs.insert(Need::Part(Part::Object(ObjectId::Zone(id.clone()))));
            let message =
                format!("The record delegates {name} to the servers of a deleted zone. {advice}");
            return Verdict::Fail(Problem::new(Severity::Critical, message));
        }
    }
    if !may_ask(pass, set) {
        return Verdict::Elsewhere;
    }
    let mut lame = Vec::new();
    for server in servers.iter().filter(|server| can_be_asked(name, server)) {
        match answer(
            pass.estate,
            Probe::Authority { zone: name.clone(), server: server.clone() },
            needs,
        ) {
            Some(Answer::Authoritative) => {}
            Some(_) => lame.push(server),
            None => return Verdict::Blind,
        }
    }
    let (severity, advice) = match lame.len() {
        0 => return Verdict::Pass,
        count if count == servers.len() => (Severity::Critical, advice),
        _ => (Severity::Warning, "Correct the NS record."),
    };
    let message = format!(
        "The record delegates {name} to {}, where no such zone is served. {advice}",
        listed(lame)
    );
    Verdict::Fail(Problem::new(severity, message))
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
    let is_service = set.key.name.as_str().split('.').any(|label| label.starts_with('_'));
    let is_proof = PROOF_SUFFIXES.iter().any(|suffix| is_under(host, suffix));
    !is_service && !is_proof && !host.is_root() && !is_private_use(host)
}

fn can_be_asked(zone: &DnsName, server: &DnsName) -> bool {
    !is_private_use(zone) && !is_private_use(server)
}

fn is_claimable(name: &DnsName, host: &DnsName) -> bool {
    // A service that builds its name from the record's own hands it only to the domain's owner.
    let embeds_name = format!(".{host}").contains(&format!(".{name}."));
    // Beanstalk does not give out again a name with a generated part: `eba-…` or `name.id.region.…`.
    let generated = host.as_str().starts_with("eba-") || host.as_str().split('.').count() > 4;
    CLAIMABLE_SUFFIXES.iter().any(|suffix| is_under(host, suffix))
        && !(embeds_name || generated && is_under(host, BEANSTALK))
}

fn is_under(host: &DnsName, suffix: &str) -> bool {
    host.as_str().strip_suffix(suffix).is_some_and(|rest| rest.ends_with('.'))
}
