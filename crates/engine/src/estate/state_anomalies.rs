//! Decides when to accept a state that has vanished, been emptied or changed lineage.
//!
//! After `terraform destroy` or a move to another state, no resources are left behind, so the
//! change is accepted automatically. Otherwise accepting it would report many records as unmanaged
//! and resolve real drift.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{ObjectId, Reading, ZoneId};

use super::{Claimed, Estate};

pub type OrphansByState<'a> = BTreeMap<&'a str, BTreeSet<String>>;

impl<'a> Estate<'a> {
    /// For each state with an anomaly, the addresses of its former resources that may still exist
    /// and that no state declares now. A state with none can be accepted.
    pub fn orphaned_resources(&self) -> OrphansByState<'a> {
        let anomalous = self
            .inventory
            .states()
            .filter(|(_, state)| state.former.is_some() && state.condition.current_since.is_some());
        let mut orphans: OrphansByState<'a> =
            anomalous.map(|(name, _)| (name, BTreeSet::new())).collect();
        if orphans.is_empty() {
            return orphans;
        }
        let inventory = self.inventory.without_former_states();
        let if_accepted = Estate::new(&inventory);
        for (&zone, scope) in &self.zones {
            let records = self.records(zone);
            for (key, claims) in scope.claims.iter() {
                let is_gone = match records {
                    Reading::Found(records) => records.get(key).is_none(),
                    Reading::Gone => true,
                    Reading::Unreadable(()) => false,
                };
                if !is_gone
                    && !scope.is_apex_ns_or_soa(key)
                    && if_accepted.claims(zone, key).is_empty()
                {
                    add_orphans(&mut orphans, &claims);
                }
            }
        }
        for (&id, claims) in &self.objects {
            if !matches!(self.object(id), Reading::Gone) && !if_accepted.objects.contains_key(id) {
                add_orphans(&mut orphans, claims);
            }
        }
        for (&(zone, vpc), claims) in &self.associations {
            let is_attached = match self.object(&ObjectId::Zone(zone.clone())) {
                Reading::Found(live) => live.settings.has_vpc(vpc),
                Reading::Gone => false,
                // A zone that is out of scope is never read, and nothing is reported about it.
                Reading::Unreadable(()) => self.zones.contains_key(zone),
            };
            if is_attached && !if_accepted.declares_vpc(zone, vpc) {
                add_orphans(&mut orphans, claims);
            }
        }
        orphans
    }

    fn declares_vpc(&self, zone: &ZoneId, vpc: &str) -> bool {
        let mut owners = self
            .objects
            .get(&ObjectId::Zone(zone.clone()))
            .into_iter()
            .flatten();
        self.associations.contains_key(&(zone, vpc))
            || owners.any(|owner| owner.value.settings.has_vpc(vpc))
    }
}

fn add_orphans<T>(orphans: &mut OrphansByState<'_>, claims: &[Claimed<'_, T>]) {
    for Claimed { owner, .. } in claims {
        if let Some(addresses) = orphans.get_mut(owner.state) {
            addresses.insert(owner.resource.address.to_string());
        }
    }
}
