//! Brings into the estate the zones and certificates that only a listing of their account has.

use zonedrift_model::{
    CloudListing, Content, Inventory, Listed, ListedObject, ObjectId, Part, Reading, SourceKind,
    Subject,
};

use super::Estate;

/// Where a listing found an object.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub account: &'a str,
    pub owned_by_service: bool,
}

/// The latest result of every listing, however old. A listing that fails must not make what it had
/// drop out of scope.
pub fn listings(inventory: &Inventory) -> impl Iterator<Item = (&CloudListing, &Listed)> {
    let sources = inventory
        .sources()
        .filter(|(source, _)| source.kind == SourceKind::CloudListing);
    let parts = sources
        .filter_map(|(_, each)| each.snapshot.as_ref())
        .flat_map(|snapshot| snapshot.parts());
    parts.filter_map(|part| match part {
        (Part::CloudListing(listing), Reading::Found(Content::Listed(listed))) => {
            Some((listing, listed))
        }
        _ => None,
    })
}

impl<'a> Estate<'a> {
    pub(super) fn add_discovered(&mut self) {
        for (listing, listed) in listings(self.inventory) {
            let (Some(account), Listed::Objects(objects)) = (&listing.account, listed) else {
                continue;
            };
            for ListedObject {
                id,
                owned_by_service,
            } in objects
            {
                self.sightings.insert(
                    id,
                    Sighting {
                        account,
                        owned_by_service: *owned_by_service,
                    },
                );
                if let (ObjectId::Zone(zone), false) = (id, owned_by_service) {
                    self.zones.entry(zone).or_default();
                }
            }
        }
    }

    /// The listed certificates that no state declares.
    pub(crate) fn discovered_certificates(&self) -> impl Iterator<Item = &'a ObjectId> {
        self.sightings
            .keys()
            .copied()
            .filter(|id| !matches!(id, ObjectId::Zone(_)) && !self.objects.contains_key(id))
    }

    /// The object that the subject is, if that was discovered.
    pub(crate) fn discovered<'s>(
        &self,
        subject: &'s Subject,
    ) -> Option<(&'s ObjectId, Sighting<'a>)> {
        let Subject::Object(id) = subject else {
            return None;
        };
        Some((
            id,
            *self.sightings.get(id).filter(|_| !self.is_mentioned(id))?,
        ))
    }

    /// Whether some state declares the object, or has anything in it.
    pub(crate) fn is_mentioned(&self, id: &ObjectId) -> bool {
        let ObjectId::Zone(zone) = id else {
            return self.objects.contains_key(id);
        };
        let first_association = self.associations.range((zone, "")..).next();
        self.zones
            .get(self.canonical_id(zone))
            .is_some_and(|scope| !scope.is_discovered())
            || first_association.is_some_and(|((own, _), _)| *own == zone)
    }

    /// The account or project that the object is in, if that is known.
    pub(crate) fn account_of(&self, id: &ObjectId) -> Option<String> {
        let in_states = || match id {
            ObjectId::Zone(zone) => self.zones.get(zone)?.references.only_account(),
            _ => None,
        };
        let listed = self.sightings.get(id).map(|sighting| sighting.account);
        let in_details = || match id {
            ObjectId::Zone(zone) => self.zone(zone).found()?.account.as_deref(),
            _ => None,
        };
        listed
            .or(id.listed_in())
            .or_else(in_details)
            .or_else(in_states)
            .map(str::to_owned)
    }
}
