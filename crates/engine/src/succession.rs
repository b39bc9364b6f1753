//! When a state that has vanished, emptied or changed lineage may be believed.
//!
//! After `terraform destroy`, or a move to another state, nothing is left behind and nobody need be
//! asked. Otherwise believing it would flood with `unmanaged` and resolve real drift.

use std::collections::BTreeSet;

use zonedrift_model::{ObjectId, ZoneId};

use crate::Estate;
use crate::estate::{Owned, Seen};

impl<'a> Estate<'a> {
    /// The doubted states of which all that they used to declare is gone, or is declared anew.
    pub fn settled_states(&self) -> BTreeSet<&'a str> {
        let doubted = (self.inventory.states())
            .filter(|(_, state)| state.former.is_some() && state.condition.current_since.is_some());
        let mut settled: BTreeSet<&str> = doubted.map(|(name, _)| name).collect();
        if settled.is_empty() {
            return settled;
        }
        let inventory = self.inventory.without_former_states();
        let successor = Estate::new(&inventory);
        for (&zone, scope) in &self.zones {
            let records = self.records(zone);
            for (key, claims) in scope.claims.iter() {
                let is_gone = match records {
                    Seen::Found(records) => records.get(key).is_none(),
                    Seen::Gone => true,
                    Seen::Unknown => false,
                };
                if !is_gone && !scope.comes_with_zone(key) && successor.claims(zone, key).is_empty()
                {
                    unsettle(&mut settled, &claims);
                }
            }
        }
        for (&id, claims) in &self.objects {
            if !matches!(self.object(id), Seen::Gone) && !successor.objects.contains_key(id) {
                unsettle(&mut settled, claims);
            }
        }
        for (&(zone, vpc), claims) in &self.associations {
            let is_attached = match self.object(&ObjectId::Zone(zone.clone())) {
                Seen::Found(live) => live.settings.has_vpc(vpc),
                Seen::Gone => false,
                // A zone that is out of scope is never read, and nothing is reported about it.
                Seen::Unknown => self.zones.contains_key(zone),
            };
            if is_attached && !successor.accounts_for(zone, vpc) {
                unsettle(&mut settled, claims);
            }
        }
        settled
    }

    fn accounts_for(&self, zone: &ZoneId, vpc: &str) -> bool {
        let mut owners = self.objects.get(&ObjectId::Zone(zone.clone())).into_iter().flatten();
        self.associations.contains_key(&(zone, vpc))
            || owners.any(|owner| owner.value.settings.has_vpc(vpc))
    }
}

fn unsettle<T>(settled: &mut BTreeSet<&str>, claims: &[Owned<'_, T>]) {
    for claim in claims {
        settled.remove(claim.owner.state);
    }
}
