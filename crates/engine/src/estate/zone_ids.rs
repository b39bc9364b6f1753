//! Merges zones that are in scope under several ids. Some clouds accept a number in place of a name
//! in a zone's id, and a state keeps whichever form was written.

use zonedrift_model::{Need, ObjectId, Part, ZoneId};

use super::Estate;

impl<'a> Estate<'a> {
    /// Merges the ids that the cloud reports as the same zone. Keeps the id of the zone's own
    /// resource, or else the one with the fewest numeric parts.
    pub(crate) fn merge_zone_ids(&mut self) {
        self.numbered_zones = self
            .zones
            .keys()
            .copied()
            .filter(|id| numeric_parts(id) > 0)
            .collect();
        for numbered in self.numbered_zones.clone() {
            let is_same = |other: &&ZoneId| self.are_one_zone(numbered, other);
            let mut ids = Vec::from_iter(self.zones.keys().copied().filter(is_same));
            ids.sort_by_key(|id| {
                (
                    self.zones[id].is_discovered(),
                    self.zones[id].declared.is_none(),
                    numeric_parts(id),
                )
            });
            let [kept, others @ ..] = &ids[..] else {
                continue;
            };
            for &other in others {
                if let (Some(merged), Some(scope)) =
                    (self.zones.remove(other), self.zones.get_mut(kept))
                {
                    scope.references.states.extend(merged.references.states);
                    scope.claims.groups.extend(merged.claims.groups);
                    scope.has_sensitive_values |= merged.has_sensitive_values;
                    scope.other_ids.push(other);
                    scope.other_ids.extend(merged.other_ids);
                }
            }
        }
    }

    /// The id that the zone is indexed by, which may be another spelling of `zone`.
    pub(crate) fn canonical_id<'z>(&self, zone: &'z ZoneId) -> &'z ZoneId
    where
        'a: 'z,
    {
        if self.zones.contains_key(zone) {
            return zone;
        }
        let merged = self
            .zones
            .iter()
            .find(|(_, scope)| scope.other_ids.contains(&zone));
        merged.map_or(zone, |(id, _)| id)
    }

    fn are_one_zone(&self, a: &ZoneId, b: &ZoneId) -> bool {
        let identity = |id| self.zone(id).found()?.id_and_name.as_ref();
        could_be_one_zone(a, b) && identity(a).is_some_and(|own| Some(own) == identity(b))
    }

    /// Every other id that refers, or might refer, to this zone.
    pub(crate) fn possible_other_ids(&self, zone: &ZoneId) -> Vec<&'a ZoneId> {
        let mut ids = self.numbered_zones.clone();
        if numeric_parts(zone) > 0 {
            ids.extend(self.zones.keys().filter(|id| numeric_parts(id) == 0));
        }
        ids.retain(|other| *other != zone && could_be_one_zone(zone, other));
        ids
    }

    /// The reads that determine which zone id a record's findings use. Finding ids depend on that.
    pub(crate) fn needs_to_identify(&self, zone: &ZoneId) -> Vec<Need> {
        let mut ids = self
            .zones
            .get(zone)
            .map_or(Vec::new(), |scope| scope.other_ids.clone());
        if numeric_parts(zone) > 0 {
            ids = self.possible_other_ids(zone);
        }
        needs_details_of(zone, ids)
    }

    /// The reads needed to rule out that a record is declared under another id of its zone.
    pub(crate) fn needs_to_rule_out_other_ids(&self, zone: &ZoneId) -> Vec<Need> {
        needs_details_of(zone, self.possible_other_ids(zone))
    }
}

fn needs_details_of<'a>(zone: &'a ZoneId, mut others: Vec<&'a ZoneId>) -> Vec<Need> {
    // Without an SOA record, only the details give the name that relative names end in.
    let is_needed = !others.is_empty() || !zone.provider().dialect().zones.lists_own_records;
    others.extend(is_needed.then_some(zone));
    others
        .into_iter()
        .map(|id| Need::Part(Part::Object(ObjectId::Zone(id.clone()))))
        .collect()
}

fn could_be_one_zone(a: &ZoneId, b: &ZoneId) -> bool {
    let could_match = |a: &str, b: &str| a == b || is_number(a) != is_number(b);
    let parts = a.named_or_numbered_parts().zip(b.named_or_numbered_parts());
    a.provider() == b.provider()
        && parts.is_some_and(|(a, b)| a.into_iter().zip(b).all(|(a, b)| could_match(a, b)))
}

fn numeric_parts(zone: &ZoneId) -> usize {
    let parts = zone.named_or_numbered_parts().into_iter().flatten();
    parts.filter(|part| is_number(part)).count()
}

/// A project's id and a zone's name both start with a letter.
fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
