//! Looks names up as a resolver would, in the watched public zones of every cloud.
//!
//! The certificate, CAA, delegation and dangling checks all go through here. A lookup follows the
//! delegations that can be seen, applies wildcards by RFC 4592, and may follow CNAMEs.

mod check_result;
mod tree;
mod zone;

use std::collections::HashMap;

pub use check_result::{CheckResult, Needs};
pub use tree::{PublicDns, PublicZone, Reach};
pub use zone::{ListedZone, Node};
use zonedrift_model::DnsName;

/// Resolvers give up on a longer chain, at a length that differs between them.
const LONGEST_CNAME_CHAIN: usize = 16;

/// Reserved for private use, or so widely used that way that they will never be delegated.
const PRIVATE_SUFFIXES: &[&str] = &[
    "alt",
    "consul",
    "corp",
    "home",
    "home.arpa",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "localhost",
    "onion",
    "private",
];

/// Whether only a resolver inside some network could know the name, so that live DNS is no judge.
pub fn is_private_use(name: &DnsName) -> bool {
    name.lineage()
        .any(|suffix| PRIVATE_SUFFIXES.contains(&suffix.as_str()))
}

/// Where a chain of CNAMEs ends.
pub enum ChainEnd<'n, 'a> {
    /// At a name that has no CNAME, after following the CNAME records with these names.
    Node(Node<'a>, &'n [&'a DnsName]),
    /// At a name that no watched zone answers for.
    Outside(&'n DnsName),
    /// Nowhere. These are the names of the CNAME records that were followed, wildcards as such.
    Loop(&'n [&'a DnsName]),
}

impl<'a> PublicDns<'a> {
    /// Applies `test` to what the zone that answers for `name` gives for it.
    pub fn lookup<'d, P>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        mut test: impl FnMut(Node<'d>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        self.in_zone_of(name, needs, |zone, needs| match zone.answer(name) {
            (node, None) => test(node, needs),
            (node, Some(other)) => test(node, needs).if_same_as(test(other, needs)),
        })
    }

    /// Follows CNAMEs from `name`, and applies `test` to where they end.
    pub fn resolve<'d, P: Clone>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        mut test: impl FnMut(ChainEnd<'_, 'd>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        self.follow(name, &mut Vec::new(), &mut HashMap::new(), needs, &mut test)
    }

    /// `visited` has each name's verdict, or `None` while its chain is still being followed. Without
    /// it, routed CNAMEs and zones of one name would multiply the work at each step.
    fn follow<'d, P: Clone>(
        &'d self,
        name: &DnsName,
        followed: &mut Vec<&'d DnsName>,
        visited: &mut HashMap<DnsName, Option<CheckResult<P>>>,
        needs: &mut Needs,
        test: &mut impl FnMut(ChainEnd<'_, 'd>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        match visited.get(name) {
            Some(Some(verdict)) => return verdict.clone(),
            Some(None) => return test(ChainEnd::Loop(followed), needs),
            None if followed.len() == LONGEST_CNAME_CHAIN => return CheckResult::Elsewhere,
            None => visited.insert(name.clone(), None),
        };
        let mut is_watched = false;
        let verdict = self.lookup(name, needs, |node, needs| {
            is_watched = true;
            let Some(cname) = node.of_type("CNAME").next() else {
                return test(ChainEnd::Node(node, followed), needs);
            };
            followed.push(&cname.key.name);
            let onward = |host| self.follow(&host, followed, visited, needs, test);
            let verdict = CheckResult::best_of(node.hosts("CNAME").into_iter().map(onward));
            followed.pop();
            verdict
        });
        let verdict = match verdict {
            CheckResult::Elsewhere if !is_watched => test(ChainEnd::Outside(name), needs),
            verdict => verdict,
        };
        visited.insert(name.clone(), Some(verdict.clone()));
        verdict
    }
}
