//! Some clouds accept a number in place of a name in a zone's id. A state keeps whichever was
//! written, so one zone can be in scope under several spellings.

use zonedrift_model::{Need, ObjectId, Part, ZoneId};

use super::Estate;

impl<'a> Estate<'a> {
    /// Joins the spellings that the cloud says are one zone. The one that stays is that of the
    /// zone's own resource, or else the one with the fewest numbers.
    pub(crate) fn merge_spellings(&mut self) {
        self.numbered_zones = self
            .zones
            .keys()
            .copied()
            .filter(|id| numbers_in(id) > 0)
            .collect();
        for numbered in self.numbered_zones.clone() {
            let is_same = |other: &&ZoneId| self.are_one_zone(numbered, other);
            let mut spellings = Vec::from_iter(self.zones.keys().copied().filter(is_same));
            spellings.sort_by_key(|id| (self.zones[id].declared.is_none(), numbers_in(id)));
            let [kept, others @ ..] = &spellings[..] else {
                continue;
            };
            for &other in others {
                if let (Some(merged), Some(scope)) =
                    (self.zones.remove(other), self.zones.get_mut(kept))
                {
                    scope.references.states.extend(merged.references.states);
                    scope.claims.runs.extend(merged.claims.runs);
                    scope.has_secrets |= merged.has_secrets;
                    scope.other_spellings.push(other);
                    scope.other_spellings.extend(merged.other_spellings);
                }
            }
        }
    }

    fn are_one_zone(&self, a: &ZoneId, b: &ZoneId) -> bool {
        let identity = |id| self.zone(id).found()?.id_and_name.as_ref();
        could_be_one_zone(a, b) && identity(a).is_some_and(|own| Some(own) == identity(b))
    }

    /// Every other spelling that is, or could turn out to be, this zone.
    pub(crate) fn possible_spellings(&self, zone: &ZoneId) -> Vec<&'a ZoneId> {
        let mut spellings = self.numbered_zones.clone();
        if numbers_in(zone) > 0 {
            spellings.extend(self.zones.keys().filter(|id| numbers_in(id) == 0));
        }
        spellings.retain(|other| *other != zone && could_be_one_zone(zone, other));
        spellings
    }

    /// What says under which spelling a record's findings are raised, and so what their ids are.
    pub(crate) fn needs_to_identify(&self, zone: &ZoneId) -> Vec<Need> {
        let mut spellings = self
            .zones
            .get(zone)
            .map_or(Vec::new(), |scope| scope.other_spellings.clone());
        if numbers_in(zone) > 0 {
            spellings = self.possible_spellings(zone);
        }
        details_of(zone, spellings)
    }

    /// A record that looks unmanaged may be declared under another spelling of its zone.
    pub(crate) fn needs_to_rule_out_other_spellings(&self, zone: &ZoneId) -> Vec<Need> {
        details_of(zone, self.possible_spellings(zone))
    }
}

fn details_of<'a>(zone: &'a ZoneId, mut others: Vec<&'a ZoneId>) -> Vec<Need> {
    others.extend((!others.is_empty()).then_some(zone));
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

fn numbers_in(zone: &ZoneId) -> usize {
    let parts = zone.named_or_numbered_parts().into_iter().flatten();
    parts.filter(|part| is_number(part)).count()
}

/// A project's id and a zone's name both start with a letter.
fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
