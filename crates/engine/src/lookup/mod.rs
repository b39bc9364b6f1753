//! Looks up names as a resolver would, in the watched public zones of every cloud.
//!
//! The certificate, CAA, delegation and dangling checks all use this. A lookup follows delegations
//! between watched zones, applies wildcards as in RFC 4592, and can follow CNAMEs.

mod check_result;
mod proxy;
mod tree;
mod zone;

use std::collections::HashMap;

pub use check_result::{CheckResult, Needs};
pub use proxy::{Hiding, Proxy};
pub use tree::{PublicDns, PublicZone, Reach};
pub use zone::{ListedZone, Node, hosts};
use zonedrift_model::DnsName;

/// Resolvers give up on long chains, each at its own limit.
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

/// Whether the name is for private networks, so that public DNS says nothing about it.
pub fn is_private_use(name: &DnsName) -> bool {
    name.self_and_ancestors()
        .any(|suffix| PRIVATE_SUFFIXES.contains(&suffix.as_str()))
}

/// Which CNAMEs a lookup follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Cnames {
    All,
    /// Those that resolvers are given, and not those that their provider flattens or proxies.
    Visible,
}

/// Where a chain of CNAMEs ends.
pub enum ChainEnd<'n, 'a> {
    /// At a name that has no CNAME, after following the CNAME records with these names.
    Node(Node<'a>, &'n [&'a DnsName]),
    /// At a name that no watched zone answers for.
    Outside(&'n DnsName),
    /// In a loop. Holds the names of the CNAME records that were followed, with wildcards
    /// unexpanded.
    Loop(&'n [&'a DnsName]),
}

impl<'a> PublicDns<'a> {
    /// Applies `test` to the answer for `name` from its authoritative zone.
    pub fn lookup<'d, P>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        mut test: impl FnMut(Node<'d>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        self.in_zone_of(name, needs, |zone, needs| match zone.answer(name) {
            (node, None) => test(node, needs),
            (node, Some(other)) => test(node, needs).require_agreement(test(other, needs)),
        })
    }

    /// Follows CNAMEs from `name`, and applies `test` to where they end.
    pub fn resolve<'d, P: Clone>(
        &'d self,
        name: &DnsName,
        cnames: Cnames,
        needs: &mut Needs,
        mut test: impl FnMut(ChainEnd<'_, 'd>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        self.follow(
            name,
            cnames,
            &mut Vec::new(),
            &mut HashMap::new(),
            needs,
            &mut test,
        )
    }

    /// `visited` caches each name's result, or `None` while its chain is being followed. Without
    /// it, CNAMEs with routing policies and zones with the same name would multiply the work at
    /// each step.
    fn follow<'d, P: Clone>(
        &'d self,
        name: &DnsName,
        cnames: Cnames,
        followed: &mut Vec<&'d DnsName>,
        visited: &mut HashMap<DnsName, Option<CheckResult<P>>>,
        needs: &mut Needs,
        test: &mut impl FnMut(ChainEnd<'_, 'd>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        match visited.get(name) {
            Some(Some(result)) => return result.clone(),
            Some(None) => return test(ChainEnd::Loop(followed), needs),
            None if followed.len() == LONGEST_CNAME_CHAIN => return CheckResult::Inconclusive,
            None => visited.insert(name.clone(), None),
        };
        let mut is_watched = false;
        let result = self.lookup(name, needs, |node, needs| {
            is_watched = true;
            let Some(cname) = node.of_type("CNAME").next() else {
                return test(ChainEnd::Node(node, followed), needs);
            };
            let mut answer = |hiding: Option<Hiding>, needs: &mut Needs| {
                if hiding.is_some() {
                    return test(ChainEnd::Node(node, followed), needs);
                }
                followed.push(&cname.key.name);
                let follow_target =
                    |host| self.follow(&host, cnames, followed, visited, needs, test);
                let result =
                    CheckResult::best_of(node.hosts("CNAME").into_iter().map(follow_target));
                followed.pop();
                result
            };
            match cnames {
                Cnames::All => answer(None, needs),
                Cnames::Visible => node.by_cname(needs, answer),
            }
        });
        let result = match result {
            CheckResult::Inconclusive if !is_watched => test(ChainEnd::Outside(name), needs),
            result => result,
        };
        visited.insert(name.clone(), Some(result.clone()));
        result
    }
}
