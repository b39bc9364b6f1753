//! `delegation`: a parent zone does not point at its child's name servers, or has a DS record for
//! an unsigned child.

use std::collections::BTreeSet;
use zonedrift_model::{Answer, DnsName, Need, ObjectId, Part, Probe, RecordKey, Severity, listed};

use super::checker::{Checker, probe_answer};
use super::child_zones::{Child, Servers, children_by_name, uses_live_dns};
use super::dnssec;
use super::draft::{Draft, Problem};
use crate::estate::Estate;
use crate::evaluation::FaultLocation;
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::options::Options;

pub fn check(checker: &mut Checker<'_>) {
    for (name, children) in children_by_name(checker.estate) {
        let (moved, children): (Vec<_>, Vec<_>) =
            children.into_iter().partition(|child| child.has_moved);
        let Some(first) = children.first().or(moved.first()) else {
            continue;
        };
        let mut draft = Draft::for_delegation(name, first.id);
        for child in children.iter().chain(&moved) {
            draft = draft.needing(Part::Object(ObjectId::Zone(child.id.clone())));
        }

        let result = (!children.is_empty()).then(|| {
            match name_servers(checker, name, &children, &mut draft.needs) {
                CheckResult::Pass | CheckResult::Inconclusive => {
                    dnssec::check(checker, name, &children, &mut draft.needs)
                }
                result => result,
            }
        });
        // A fault of a zone that is in use comes first.
        match (result, moved.first()) {
            (None | Some(CheckResult::Pass | CheckResult::Inconclusive), Some(moved)) => {
                let mut own = Draft::for_delegation(name, moved.id);
                own.needs = draft.needs;
                checker.report(own, moved_away(name, moved));
            }
            (result, _) => checker.report_result(draft, result.unwrap_or(CheckResult::Pass)),
        }
    }
}

/// The extra reads that this check needs: live DNS for unwatched parents, and the DNSSEC status of
/// zones that have a DS record.
pub fn extra_parts(estate: &Estate<'_>, dns: &PublicDns<'_>, options: &Options) -> Vec<Part> {
    let mut parts = Vec::new();
    for (name, children) in children_by_name(estate) {
        if uses_live_dns(dns, name, options) {
            parts.push(Part::Probe(Probe::Referral(name.clone())));
        }
        parts.extend(dnssec::extra_parts(estate, dns, options, name, &children));
    }
    parts
}

fn moved_away(name: &DnsName, child: &Child<'_>) -> Problem {
    let cloud = child.id.provider().dialect().label;
    let servers = listed(child.unlisted_servers.into_iter().flatten());
    let message = format!(
        "{cloud} has seen that {name} is no longer delegated to {servers}, and may delete the zone."
    );
    Problem::new(Severity::Critical, message).with_diff("status", "active", "moved")
}

fn name_servers(
    checker: &Checker<'_>,
    name: &DnsName,
    children: &[Child<'_>],
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let delegation = Delegation {
        dns: checker.dns,
        name,
        children,
    };
    let result = if uses_live_dns(checker.dns, name, checker.options) {
        match probe_answer(checker.estate, Probe::Referral(name.clone()), needs) {
            Some(Answer::Servers(listed)) => {
                delegation.check_ns_set("The parent zone, asked live,", listed, needs)
            }
            _ => CheckResult::Unreadable,
        }
    } else {
        checker
            .dns
            .in_mentioned_parent_of(name, needs, |parent, needs| {
                let listed = parent.at(name).hosts("NS");
                let key = checker
                    .estate
                    .declared_key(parent.id, RecordKey::new(name.clone(), "NS", None));
                let result =
                    delegation.check_ns_set(&format!("The zone {}", parent.name), &listed, needs);
                result.map(|problem| {
                    problem
                        .fixed_by(checker.estate.record_owner(parent.id, &key))
                        .located_at(FaultLocation::records(parent.id, name, &["NS"]))
                })
            })
    };
    result.map(|problem| problem.redacted(checker.estate.sensitivity(name, "NS")))
}

struct Delegation<'a> {
    dns: &'a PublicDns<'a>,
    name: &'a DnsName,
    children: &'a [Child<'a>],
}

impl Delegation<'_> {
    /// `listed` is the parent's NS set.
    fn check_ns_set(
        &self,
        parent: &str,
        listed: &Servers,
        needs: &mut Needs,
    ) -> CheckResult<Problem> {
        // A name served by two providers is delegated to the servers of both.
        let whole_sets = self.assigned().filter(|servers| servers.is_subset(listed));
        if !listed.is_empty() && BTreeSet::from_iter(whole_sets.flatten()).len() == listed.len() {
            return CheckResult::Pass;
        }
        let by_child = self
            .children
            .iter()
            .map(|child| self.check_against_apex(child, listed, needs));
        let result = CheckResult::best_of(by_child);
        result.map(|()| self.problem(parent, listed))
    }

    /// Compares `listed` with the child's own NS set, which is the only place where white-label
    /// name servers or a second DNS provider appear.
    fn check_against_apex(
        &self,
        child: &Child<'_>,
        listed: &Servers,
        needs: &mut Needs,
    ) -> CheckResult<()> {
        if child.assigned.is_none() {
            return CheckResult::Unreadable;
        }
        if listed.is_empty() || self.has_stale_server(child, listed) {
            return CheckResult::Fail(());
        }
        needs.insert(Need::Part(Part::Records(child.id.clone())));
        match self.apex_servers(child) {
            Some(own) if own == *listed => CheckResult::Pass,
            Some(_) => CheckResult::Fail(()),
            None => CheckResult::Unreadable,
        }
    }

    fn assigned(&self) -> impl Iterator<Item = &Servers> {
        self.children.iter().filter_map(|child| child.assigned)
    }

    fn apex_servers(&self, child: &Child<'_>) -> Option<Servers> {
        let listed = || Some(self.dns.listed(self.name, child.id)?.0.apex_servers());
        child.unlisted_servers.cloned().or_else(listed)
    }

    /// Whether `servers` has one from the child's cloud that is not assigned to any zone of this
    /// name. Such a server was copied from an earlier zone.
    fn has_stale_server(&self, child: &Child<'_>, servers: &Servers) -> bool {
        let pattern = child.id.provider().dialect().zones.name_server_pattern;
        let is_assigned = |server| self.assigned().any(|assigned| assigned.contains(server));
        servers
            .iter()
            .any(|server| server.as_str().contains(pattern) && !is_assigned(server))
    }

    fn problem(&self, parent: &str, listed: &Servers) -> Problem {
        let name = self.name;
        let cause = if listed.is_empty() {
            format!(
                "{parent} has no NS record for {name}, so the records in that zone have no effect."
            )
        } else {
            format!("{parent} delegates {name} to other servers than the zone's own.")
        };
        let spelled = |servers: &Servers| Vec::from_iter(servers.iter().map(DnsName::to_string));
        let actual = (!listed.is_empty()).then(|| spelled(listed));
        let message = format!("{cause} Set the NS record for {name} to the expected servers.");
        let expected = self.expected(listed).as_ref().map(spelled);
        Problem::new(Severity::Critical, message).with_diff("name_servers", expected, actual)
    }

    /// The valid server set that is closest to `listed`. Suggesting another would move traffic to a
    /// different zone, or drop a second DNS provider.
    fn expected(&self, listed: &Servers) -> Option<Servers> {
        let at_apex = self.children.iter().filter_map(|child| {
            self.apex_servers(child)
                .filter(|own| !self.has_stale_server(child, own))
        });
        let choices = self.assigned().cloned().chain(at_apex);
        choices.min_by_key(|servers| listed.difference(servers).count())
    }
}
