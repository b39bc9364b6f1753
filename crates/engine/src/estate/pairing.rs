//! Pairs the records that the states declare in a zone with the live ones.

use std::collections::{BTreeMap, HashMap};

use zonedrift_model::{RecordData, RecordKey, RecordSet, Records, ZoneId};

use super::{Claimed, ZoneScope};
use crate::compare::have_same_value;
use crate::rules::RuleSet;

/// One declared record, with its owners and its live version.
pub struct Pairing<'s> {
    pub key: &'s RecordKey,
    pub claims: Vec<Claimed<'s, RecordData>>,
    /// The key of each claim, where owners of one record id can give it different names.
    keys: Vec<&'s RecordKey>,
    /// A record with an id may have been renamed, or made again under another id.
    pub live: Option<&'s RecordSet>,
}

impl<'s> Pairing<'s> {
    pub fn key_of_claim(&self, index: usize) -> &'s RecordKey {
        self.keys.get(index).unwrap_or(&self.key)
    }
}

impl ZoneScope<'_> {
    /// Calls `visit` for each declared record.
    pub fn pair<'s>(
        &'s self,
        zone: &ZoneId,
        records: Option<&'s Records>,
        rules: &RuleSet,
        visit: impl FnMut(Pairing<'s>),
    ) {
        if zone.provider().has_record_ids() {
            return self
                .pair_by_id(zone, records, rules)
                .0
                .into_iter()
                .for_each(visit);
        }
        let pairing = |(key, claims, live)| Pairing {
            key,
            claims,
            keys: Vec::new(),
            live,
        };
        self.claims.with_live(records).map(pairing).for_each(visit);
    }

    /// The live records that nobody declares, in the order of their keys.
    pub fn unclaimed<'s>(
        &'s self,
        zone: &ZoneId,
        records: &'s Records,
        rules: &RuleSet,
    ) -> Vec<&'s RecordSet> {
        if zone.provider().has_record_ids() {
            self.pair_by_id(zone, Some(records), rules).1
        } else {
            self.claims.unclaimed(records).collect()
        }
    }

    /// Also returns the live records that are left over.
    fn pair_by_id<'s>(
        &'s self,
        zone: &ZoneId,
        records: Option<&'s Records>,
        rules: &RuleSet,
    ) -> (Vec<Pairing<'s>>, Vec<&'s RecordSet>) {
        let all = || records.into_iter().flat_map(Records::iter);
        let mut unclaimed: HashMap<_, _> =
            all().map(|set| (&set.key.set_identifier, set)).collect();
        let mut pairings = BTreeMap::new();
        for (key, claims) in self.claims.iter() {
            let id = &key.set_identifier;
            let pairing = pairings.entry(id).or_insert_with(|| Pairing {
                key,
                claims: Vec::new(),
                keys: Vec::new(),
                live: unclaimed.remove(id),
            });
            pairing.keys.extend(claims.iter().map(|_| key));
            pairing.claims.extend(claims);
        }

        // A record whose id is gone claims an equal one that nobody else does.
        for pairing in pairings
            .values_mut()
            .filter(|pairing| pairing.live.is_none())
        {
            let is_equal = |set: &&RecordSet| {
                unclaimed.contains_key(&set.key.set_identifier)
                    && pairing.claims.iter().all(|claim| {
                        have_same_value(
                            zone.provider(),
                            pairing.key,
                            [claim.value, &set.data],
                            rules,
                        )
                    })
            };
            let equal = records.and_then(|records| records.of_type(pairing.key).find(is_equal));
            pairing.live = equal.and_then(|set| unclaimed.remove(&set.key.set_identifier));
        }
        let left_over = all().filter(|set| unclaimed.contains_key(&set.key.set_identifier));
        (pairings.into_values().collect(), left_over.collect())
    }
}
