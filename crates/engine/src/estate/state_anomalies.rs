//! When a state that has vanished, emptied or changed lineage may be accepted.
//!
//! After `terraform destroy`, or a move to another state, nothing is left behind and nobody need be
//! asked. Otherwise accepting it would flood with `unmanaged` and resolve real drift.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{ObjectId, Reading, ZoneId};

use super::{Estate, Owned};

pub type Leftovers<'a> = BTreeMap<&'a str, BTreeSet<String>>;

impl<'a> Estate<'a> {
    /// For each doubted state, the addresses of what it used to declare and that is neither gone
    /// nor declared anew. A state that has left nothing behind may be accepted.
    pub fn leftovers(&self) -> Leftovers<'a> {
        let doubted = (self.inventory.states())
            .filter(|(_, state)| state.former.is_some() && state.condition.current_since.is_some());
        let mut left: Leftovers<'a> = doubted.map(|(name, _)| (name, BTreeSet::new())).collect();
        if left.is_empty() {
            return left;
        }
        let inventory = self.inventory.without_former_states();
        let successor = Estate::new(&inventory);
        for (&zone, scope) in &self.zones {
            let records = self.records(zone);
            for (key, claims) in scope.claims.iter() {
                let is_gone = match records {
                    Reading::Found(records) => records.get(key).is_none(),
                    Reading::Gone => true,
                    Reading::Unreadable(()) => false,
                };
                if !is_gone && !scope.comes_with_zone(key) && successor.claims(zone, key).is_empty()
                {
                    note(&mut left, &claims);
                }
            }
        }
        for (&id, claims) in &self.objects {
            if !matches!(self.object(id), Reading::Gone) && !successor.objects.contains_key(id) {
                note(&mut left, claims);
            }
        }
        for (&(zone, vpc), claims) in &self.associations {
            let is_attached = match self.object(&ObjectId::Zone(zone.clone())) {
                Reading::Found(live) => live.settings.has_vpc(vpc),
                Reading::Gone => false,
                // A zone that is out of scope is never read, and nothing is reported about it.
                Reading::Unreadable(()) => self.zones.contains_key(zone),
            };
            if is_attached && !successor.accounts_for(zone, vpc) {
                note(&mut left, claims);
            }
        }
        left
    }

    fn accounts_for(&self, zone: &ZoneId, vpc: &str) -> bool {
        let mut owners = self
            .objects
            .get(&ObjectId::Zone(zone.clone()))
            .into_iter()
            .flatten();
        self.associations.contains_key(&(zone, vpc))
            || owners.any(|owner| owner.value.settings.has_vpc(vpc))
    }
}

fn note<T>(left: &mut Leftovers<'_>, claims: &[Owned<'_, T>]) {
    for Owned { owner, .. } in claims {
        if let Some(addresses) = left.get_mut(owner.state) {
            addresses.insert(owner.resource.address.to_string());
        }
    }
}
