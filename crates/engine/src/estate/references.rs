//! Which states refer to a zone or an object, and which account they suggest that it is in.

use std::collections::BTreeSet;

use zonedrift_model::{Inventory, Placement};

use super::owner::Owner;

#[derive(Clone, Default)]
pub struct References<'a> {
    pub states: BTreeSet<&'a str>,
    accounts: BTreeSet<&'a String>,
    /// Accounts that are set in the config, which override the inferred ones.
    configured: BTreeSet<&'a String>,
    guessed: bool,
}

impl<'a> References<'a> {
    pub fn note(
        &mut self,
        inventory: &'a Inventory,
        Owner {
            state, resource, ..
        }: Owner<'a>,
    ) {
        if self.states.insert(state) {
            self.configured.extend(
                inventory
                    .settings(state)
                    .and_then(|each| each.account.as_ref()),
            );
        }
        if resource.metadata.accounts_guessed {
            self.guessed = true;
        } else {
            self.accounts.extend(&resource.metadata.accounts);
        }
    }

    /// The accounts that the config or else the states give.
    pub fn accounts(&self) -> &BTreeSet<&'a String> {
        if self.configured.is_empty() {
            &self.accounts
        } else {
            &self.configured
        }
    }

    pub fn only_account(&self) -> Option<&'a str> {
        self.accounts()
            .first()
            .filter(|_| self.accounts().len() == 1)
            .map(|account| account.as_str())
    }

    /// The account to read from. `neighbours` returns the ids of some other zones in the same
    /// states.
    pub fn placement(&self, neighbours: impl FnOnce() -> Vec<String>) -> Placement {
        match Some(self.accounts()).filter(|accounts| !accounts.is_empty()) {
            Some(accounts) => Placement::Accounts(accounts.iter().copied().cloned().collect()),
            None if self.guessed => Placement::Unclear,
            None => Placement::Unstated {
                neighbours: neighbours(),
            },
        }
    }
}
