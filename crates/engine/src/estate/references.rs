//! Which states refer to a zone or an object, and which account they suggest that it is in.

use std::collections::BTreeSet;

use zonedrift_model::{Inventory, Placement};

use super::owner::Owner;

#[derive(Clone, Default)]
pub struct References<'a> {
    pub states: BTreeSet<&'a str>,
    accounts: BTreeSet<&'a String>,
    /// Those that the config states, which outweigh any that are worked out.
    pinned: BTreeSet<&'a String>,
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
            self.pinned.extend(
                inventory
                    .settings(state)
                    .and_then(|each| each.account.as_ref()),
            );
        }
        if resource.accounts_guessed {
            self.guessed = true;
        } else {
            self.accounts.extend(resource.accounts.iter());
        }
    }

    /// `neighbours` gives the ids of some other zones of the same states.
    pub fn placement(&self, neighbours: impl FnOnce() -> Vec<String>) -> Placement {
        match [&self.pinned, &self.accounts]
            .into_iter()
            .find(|accounts| !accounts.is_empty())
        {
            Some(accounts) => Placement::Accounts(accounts.iter().copied().cloned().collect()),
            None if self.guessed => Placement::Unclear,
            None => Placement::Unstated {
                neighbours: neighbours(),
            },
        }
    }
}
