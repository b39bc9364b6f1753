//! `delegation`: a parent zone does not point at the servers that the cloud gave its child.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{Answer, DnsName, Kind, ObjectId, Part, Probe, Severity, Subject, ZoneId};

use super::{Pass, answer};
use crate::Estate;
use crate::draft::{Draft, Problem};
use crate::estate::Seen;
use crate::public_dns::{Needs, PublicDns, Verdict, is_private_use};

type Servers = BTreeSet<DnsName>;

/// The public zones of one name. `None` stands for servers that could not be read.
type Children<'a> = Vec<(&'a ZoneId, Option<&'a Servers>)>;

pub fn check(pass: &mut Pass<'_>) {
    for (name, children) in children_by_name(pass.estate) {
        let mut draft = Draft::new(Kind::Delegation, Subject::Delegation(name.clone()));
        for (id, _) in &children {
            draft.zone.get_or_insert_with(|| (*id).clone());
            draft = draft.needing(Part::Object(ObjectId::Zone((*id).clone())));
        }
        let judge = |parent: &str, listed: &Servers| verdict(name, &children, parent, listed);
        let verdict = match at_watched_parent(pass.dns, name, &mut draft.needs, judge) {
            Verdict::Elsewhere if pass.options.resolve && !is_private_use(name) => {
                match answer(pass.estate, Probe::Referral(name.clone()), &mut draft.needs) {
                    Some(Answer::Servers(listed)) => judge("The parent zone, asked live,", listed),
                    _ => Verdict::Blind,
                }
            }
            verdict => verdict,
        };
        let verdict = verdict.map(|problem| pass.estate.secrecy(name, "NS").guard(problem));
        pass.conclude(draft, verdict);
    }
}

/// The zones whose parent only live DNS can speak for.
pub fn probes(estate: &Estate<'_>, dns: &PublicDns<'_>) -> impl Iterator<Item = Probe> {
    let unwatched = |name: &&DnsName| {
        !is_private_use(name)
            && at_watched_parent::<()>(dns, name, &mut Needs::new(), |_, _| Verdict::Fail(()))
                == Verdict::Elsewhere
    };
    let names: Vec<DnsName> =
        children_by_name(estate).into_keys().filter(unwatched).cloned().collect();
    names.into_iter().map(Probe::Referral)
}

fn children_by_name<'a>(estate: &Estate<'a>) -> BTreeMap<&'a DnsName, Children<'a>> {
    let mut children: BTreeMap<_, Children<'a>> = BTreeMap::new();
    for (&id, scope) in &estate.zones {
        let (zone, servers) = match (estate.zone(id), scope.declared) {
            (Seen::Found(zone), _) if !zone.name_servers.is_empty() => {
                (zone, Some(&zone.name_servers))
            }
            (Seen::Unknown, Some(declared)) => (declared, None),
            _ => continue,
        };
        if !zone.private {
            children.entry(&zone.name).or_default().push((id, servers));
        }
    }
    // A namesake that may or may not be public could account for the servers that look wrong.
    for (&id, scope) in &estate.zones {
        if let (Seen::Unknown, None, Some(name)) = (estate.zone(id), scope.declared, &scope.name)
            && let Some(namesakes) = children.get_mut(name)
        {
            namesakes.push((id, None));
        }
    }
    children
}

fn at_watched_parent<P>(
    dns: &PublicDns<'_>,
    name: &DnsName,
    needs: &mut Needs,
    judge: impl Fn(&str, &Servers) -> Verdict<P>,
) -> Verdict<P> {
    let Some(above) = name.parent() else { return Verdict::Elsewhere };
    dns.judge(&above, needs, |parent, _| {
        let listed = parent.sets(name, "NS").flat_map(|set| parent.hosts(set)).collect();
        judge(&format!("The zone {}", parent.name), &listed)
    })
}

fn verdict(
    name: &DnsName,
    children: &Children<'_>,
    parent: &str,
    listed: &Servers,
) -> Verdict<Problem> {
    let assigned = || children.iter().filter_map(|(_, servers)| *servers);
    // A name served by two providers is delegated to the servers of both.
    let served: BTreeSet<_> =
        assigned().filter(|servers| servers.is_subset(listed)).flatten().collect();
    if !listed.is_empty() && served.len() == listed.len() {
        return Verdict::Pass;
    }
    let Some(expected) = assigned().next().filter(|_| assigned().count() == children.len()) else {
        return Verdict::Blind;
    };
    let message = match listed.is_empty() {
        true => format!("{parent} has no NS record for {name}, so nothing in that zone resolves."),
        false => format!("{parent} delegates {name} to other servers than the zone's own."),
    };
    let message = format!("{message} Set the NS record for {name} to the expected servers.");
    let spelled = |servers: &Servers| servers.iter().map(DnsName::to_string).collect::<Vec<_>>();
    let actual = (!listed.is_empty()).then(|| spelled(listed));
    Verdict::Fail(Problem::new(Severity::Critical, message).comparing(
        "name_servers",
        spelled(expected),
        actual,
    ))
}
