//! Which account a resource lives in, where its id does not say.
//!
//! "No such zone" from the wrong account must not read as "deleted". So the account is taken from
//! whatever else the same provider configuration made.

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

    /// Adds the counts of `other`, whose provider configurations are known here by `rename`.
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

    /// The provider's usual account, or else that of every provider in the state.
    pub fn of(&self, provider: &Option<String>) -> Vec<String> {
        // A few resources, such as accepted shares, carry another account's ARN.
        let usual = |counts: &BTreeMap<String, usize>| {
            counts
                .iter()
                .max_by_key(|(_, count)| **count)
                .map(|(account, _)| account.clone())
        };
        match self.0.get(provider) {
            Some(counts) => usual(counts).into_iter().collect(),
            None => self
                .0
                .values()
                .filter_map(usual)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }
}
