//! What a cloud says of many zones in one request.

use crate::{Memo, ObjectId, Part, Placement, Settings, Target, ZoneId};

/// A zone's entry in the list of its account's zones.
pub struct ZoneSummary {
    /// If it has moved, records have changed. If it has not, they still may have.
    pub record_count: usize,
    /// `None` if the list does not show them all.
    pub settings: Option<Settings>,
}

/// A watched zone, with its account if that is known.
#[derive(Clone)]
pub struct PlacedZone {
    pub id: ZoneId,
    pub account: Option<String>,
    /// Its tags are compared, and need a request of their own.
    pub wants_tags: bool,
}

impl PlacedZone {
    /// `None` unless the target reads a zone's records.
    pub fn of(target: &Target, memo: &Memo) -> Option<Self> {
        let (id, placement) = target.wanted.iter().find_map(|wanted| match &wanted.part {
            Part::Records(id) => Some((id, &wanted.placement)),
            _ => None,
        })?;
        let in_states = match placement {
            Placement::Accounts(accounts) if accounts.len() == 1 => accounts.first(),
            _ => None,
        };
        let tags = Part::Tags(ObjectId::Zone(id.clone()));
        Some(Self {
            id: id.clone(),
            account: memo.homes.get(&id.to_string()).or(in_states).cloned(),
            wants_tags: target.wanted.iter().any(|wanted| wanted.part == tags),
        })
    }
}
