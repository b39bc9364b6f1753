//! All that the states say about one zone.

use zonedrift_model::{DnsName, RecordData, RecordKey, Zone, ZoneId};

use super::claims::Claims;
use super::owner::{Owned, Owner};
use super::references::References;

/// A zone that some state manages, or holds a record in.
#[derive(Clone, Default)]
pub struct ZoneScope<'a> {
    pub name: Option<DnsName>,
    pub declared: Option<&'a Zone>,
    /// The resources that each declare the full list of its records.
    pub exclusive_lists: Vec<Owner<'a>>,
    /// The other ids under which states name it. Their records are among `claims`.
    pub other_spellings: Vec<&'a ZoneId>,
    pub references: References<'a>,
    /// Some resource with records in it has a sensitive attribute.
    pub has_secrets: bool,
    pub claims: Claims<'a>,
}

impl<'a> ZoneScope<'a> {
    /// The zone's own NS and SOA are made with it, and stay when their resource is destroyed.
    pub fn comes_with_zone(&self, key: &RecordKey) -> bool {
        (key.is("NS") || key.is("SOA")) && self.name.as_ref() == Some(&key.name)
    }

    /// The exclusive lists whose apply would delete a record that has these owners.
    pub fn lists_omitting(
        &self,
        key: &RecordKey,
        claims: &[Owned<'_, RecordData>],
    ) -> Vec<Owner<'a>> {
        let has_it =
            |list: &Owner<'_>| claims.iter().any(|claim| claim.owner.rank() == list.rank());
        let lists = self.exclusive_lists.iter().copied();
        lists
            .filter(|list| !has_it(list) && !self.comes_with_zone(key))
            .collect()
    }
}
