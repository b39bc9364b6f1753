//! Everything that the states declare about one zone.

use zonedrift_model::{DnsName, RecordData, RecordKey, Zone, ZoneId};

use super::claims::Claims;
use super::owner::{Claimed, Owner};
use super::references::References;

/// A zone that some state manages or holds a record in, or that was discovered.
#[derive(Clone, Default)]
pub struct ZoneScope<'a> {
    pub name: Option<DnsName>,
    /// The zone's details from the state, if a state manages the zone itself.
    pub declared: Option<&'a Zone>,
    /// The resources that each declare the full list of its records.
    pub exclusive_lists: Vec<Owner<'a>>,
    /// Other ids that states use for this zone. Their records are included in `claims`.
    pub other_ids: Vec<&'a ZoneId>,
    pub references: References<'a>,
    /// Some resource with records in it has a sensitive attribute.
    pub has_sensitive_values: bool,
    pub claims: Claims<'a>,
}

impl<'a> ZoneScope<'a> {
    /// Whether no state manages it or holds a record in it.
    pub fn is_discovered(&self) -> bool {
        self.references.states.is_empty()
    }

    /// Whether this is the apex NS or SOA, which are created with the zone and remain when their
    /// resource is destroyed.
    pub fn is_apex_ns_or_soa(&self, key: &RecordKey) -> bool {
        (key.is("NS") || key.is("SOA")) && self.name.as_ref() == Some(&key.name)
    }

    /// The exclusive lists whose apply would delete a record that has these owners.
    pub fn lists_omitting(
        &self,
        key: &RecordKey,
        claims: &[Claimed<'_, RecordData>],
    ) -> Vec<Owner<'a>> {
        let has_it = |list: &Owner<'_>| {
            claims
                .iter()
                .any(|claim| claim.owner.sort_key() == list.sort_key())
        };
        let lists = self.exclusive_lists.iter().copied();
        lists
            .filter(|list| !has_it(list) && !self.is_apex_ns_or_soa(key))
            .collect()
    }
}
