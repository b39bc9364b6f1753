//! `delegation`: a parent zone does not point at its child's servers, or promises that an unsigned
//! child is signed.

use std::collections::BTreeSet;

use zonedrift_model::{Answer, DnsName, Need, ObjectId, Part, Probe, RecordKey, Severity};

use super::child_zones::{Child, Servers, children_by_name, is_asked_live};
use super::dnssec;
use super::draft::{Draft, Problem};
use super::pass::{Pass, answer};
use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::options::Options;

pub fn check(pass: &mut Pass<'_>) {
    for (name, children) in children_by_name(pass.estate) {
        let Some(first) = children.first() else {
            continue;
        };
        let mut draft = Draft::for_delegation(name, first.id);
        for child in &children {
            draft = draft.needing(Part::Object(ObjectId::Zone(child.id.clone())));
        }
        let verdict = match name_servers(pass, name, &children, &mut draft.needs) {
            CheckResult::Pass | CheckResult::Elsewhere => {
                dnssec::judge(pass, name, &children, &mut draft.needs)
            }
            verdict => verdict,
        };
        pass.conclude(draft, verdict);
    }
}

/// What has to be read besides the zones: the parents that only live DNS can speak for, and the
/// signing of the zones that have a DS record.
pub fn further_parts(estate: &Estate<'_>, dns: &PublicDns<'_>, options: &Options) -> Vec<Part> {
    let mut parts = Vec::new();
    for (name, children) in children_by_name(estate) {
        if is_asked_live(dns, name, options) {
            parts.push(Part::Probe(Probe::Referral(name.clone())));
        }
        parts.extend(dnssec::further_parts(estate, dns, options, name, &children));
    }
    parts
}

fn name_servers(
    pass: &Pass<'_>,
    name: &DnsName,
    children: &[Child<'_>],
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let delegation = Delegation {
        dns: pass.dns,
        name,
        children,
    };
    let verdict = if is_asked_live(pass.dns, name, pass.options) {
        match answer(pass.estate, Probe::Referral(name.clone()), needs) {
            Some(Answer::Servers(listed)) => {
                delegation.judge("The parent zone, asked live,", listed, needs)
            }
            _ => CheckResult::Blind,
        }
    } else {
        pass.dns.in_parent_of(name, needs, |parent, needs| {
            let listed = parent.at(name).hosts("NS");
            let key = RecordKey::new(name.clone(), "NS", None);
            let verdict = delegation.judge(&format!("The zone {}", parent.name), &listed, needs);
            verdict.map(|problem| problem.fixed_by(pass.estate.record_owner(parent.id, &key)))
        })
    };
    verdict.map(|problem| problem.concealed(pass.estate.secrecy(name, "NS")))
}

struct Delegation<'a> {
    dns: &'a PublicDns<'a>,
    name: &'a DnsName,
    children: &'a [Child<'a>],
}

impl Delegation<'_> {
    /// `listed` is the parent's NS set.
    fn judge(&self, parent: &str, listed: &Servers, needs: &mut Needs) -> CheckResult<Problem> {
        // A name served by two providers is delegated to the servers of both.
        let whole_sets = self.assigned().filter(|servers| servers.is_subset(listed));
        if !listed.is_empty() && BTreeSet::from_iter(whole_sets.flatten()).len() == listed.len() {
            return CheckResult::Pass;
        }
        let by_child = self
            .children
            .iter()
            .map(|child| self.against_apex(child, listed, needs));
        let verdict = CheckResult::best_of(by_child);
        verdict.map(|()| self.problem(parent, listed))
    }

    /// White-label names and a second DNS host show only in the child's own NS set.
    fn against_apex(
        &self,
        child: &Child<'_>,
        listed: &Servers,
        needs: &mut Needs,
    ) -> CheckResult<()> {
        if child.assigned.is_none() {
            return CheckResult::Blind;
        }
        if listed.is_empty() || self.has_stale_server(child, listed) {
            return CheckResult::Fail(());
        }
        needs.insert(Need::Part(Part::Records(child.id.clone())));
        match self.apex_servers(child) {
            Some(own) if own == *listed => CheckResult::Pass,
            Some(_) => CheckResult::Fail(()),
            None => CheckResult::Blind,
        }
    }

    fn assigned(&self) -> impl Iterator<Item = &Servers> {
        self.children.iter().filter_map(|child| child.assigned)
    }

    fn apex_servers(&self, child: &Child<'_>) -> Option<Servers> {
        Some(
            self.dns
                .listed(self.name, child.id)?
                .0
                .at(self.name)
                .hosts("NS"),
        )
    }

    /// A server of the child's cloud that no zone of this name has was copied from an earlier zone.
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
        Problem::new(Severity::Critical, message).comparing("name_servers", expected, actual)
    }

    /// Of the sets that would pass, the nearest to `listed`. Another would move the name's traffic
    /// to a different zone, or drop its second DNS host.
    fn expected(&self, listed: &Servers) -> Option<Servers> {
        let at_apex = self.children.iter().filter_map(|child| {
            self.apex_servers(child)
                .filter(|own| !self.has_stale_server(child, own))
        });
        let choices = self.assigned().cloned().chain(at_apex);
        choices.min_by_key(|servers| listed.difference(servers).count())
    }
}
