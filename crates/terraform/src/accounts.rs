//! Infers which account a resource is in when its id does not include one.
//!
//! "No such zone" from the wrong account must not be reported as a deletion. So the account is
//! inferred from the other resources of the same provider configuration.

use std::collections::{BTreeMap, BTreeSet};

/// How often each account was seen under each provider configuration.
#[derive(Default)]
pub struct Accounts(BTreeMap<Option<String>, BTreeMap<String, usize>>);

impl Accounts {
    pub fn note(&mut self, provider: Option<String>, account: String) {
        *self
            .0
            .entry(provider)
            .or_default()
            .entry(account)
            .or_default() += 1;
    }

    /// Adds the counts of `other`, mapping its provider configurations through `rename`.
    pub fn merge(&mut self, other: Self, rename: impl Fn(Option<String>) -> Option<String>) {
        for (provider, counts) in other.0 {
            let total = self.0.entry(rename(provider)).or_default();
            for (account, count) in counts {
                *total.entry(account).or_default() += count;
            }
        }
    }

    pub fn knows(&self, provider: &Option<String>) -> bool {
        self.0.contains_key(provider)
    }

    /// The most common account of this provider configuration. If it has none, that of each other
    /// configuration.
    pub fn of(&self, provider: &Option<String>) -> Vec<String> {
        // A few resources, such as accepted shares, carry another account's ARN.
        let most_common = |counts: &BTreeMap<String, usize>| {
            counts
                .iter()
                .max_by_key(|(_, count)| **count)
                .map(|(account, _)| account.clone())
        };
        match self.0.get(provider) {
            Some(counts) => most_common(counts).into_iter().collect(),
            None => self
                .0
                .values()
                .filter_map(most_common)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }
}
