//! What keeps a daemon from fighting over a record, or from rewriting a zone by mistake.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{PastRepair, Remark, Repair, Tracked};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, PartialEq)]
pub enum Decision {
    Write,
    /// The record was put back, and somebody has changed it again.
    Stop,
    /// The cap leaves no room, and nobody has been told so yet.
    Defer,
    Wait,
}

pub struct Restraint {
    by_subject: HashMap<String, Vec<PastRepair>>,
    /// How many more records may be written in this hour.
    room: usize,
    confirm_after: SignedDuration,
    now: Timestamp,
}

impl Restraint {
    /// For this long after a record was put back, a further change is taken to be meant.
    pub const MEMORY: SignedDuration = SignedDuration::from_hours(24);

    /// `past` holds what was done within [`Self::MEMORY`], and all that is current.
    pub fn new(
        past: Vec<PastRepair>,
        cap: usize,
        confirm_after: SignedDuration,
        now: Timestamp,
    ) -> Self {
        let used =
            past.iter().filter(|each| each.wrote && now.duration_since(each.at) < HOUR).count();
        let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
        past.into_iter()
            .for_each(|each| by_subject.entry(each.subject.clone()).or_default().push(each));
        Self { by_subject, room: cap.saturating_sub(used), confirm_after, now }
    }

    /// Whether fresh reads have confirmed it as it is, and no person has taken it in hand.
    pub fn admits(tracked: &Tracked) -> bool {
        let is_settled = tracked.suspected_at.is_none() && tracked.clearing_since.is_none();
        let is_in_hand = tracked.acknowledged || tracked.silenced_until.is_some();
        tracked.confirmed.is_some() && is_settled && !tracked.stale && !is_in_hand
    }

    /// `read_at` is when the read of the zone began. A decision to write uses the room up.
    pub fn decide(&mut self, repair: &Repair, read_at: Timestamp) -> Decision {
        let latest =
            |outcome, test: &dyn Fn(&PastRepair) -> bool| self.latest(repair, outcome, test);
        let age = |past: &PastRepair| self.now.duration_since(past.at);
        let restored =
            latest(Remark::Reconciled, &|past| past.is_current || age(past) < Self::MEMORY);
        if latest(Remark::ReconcileStopped, &|past| past.is_current).is_some() {
            Decision::Wait
        } else if let Some(at) = restored {
            // A read that began sooner may simply not show the repair yet.
            if read_at.duration_since(at) > self.confirm_after {
                Decision::Stop
            } else {
                Decision::Wait
            }
        } else if latest(Remark::ReconcileFailed, &|past| age(past) < HOUR).is_some() {
            Decision::Wait
        } else if let Some(room) = self.room.checked_sub(repair.swaps.len()) {
            self.room = room;
            Decision::Write
        } else if self.has_told(repair, Remark::ReconcileDeferred) {
            Decision::Wait
        } else {
            Decision::Defer
        }
    }

    /// Whether this has been said since the finding opened.
    pub fn has_told(&self, repair: &Repair, outcome: Remark) -> bool {
        self.latest(repair, outcome, &|past| past.is_current).is_some()
    }

    fn latest(
        &self,
        repair: &Repair,
        outcome: Remark,
        test: &dyn Fn(&PastRepair) -> bool,
    ) -> Option<Timestamp> {
        let past = repair
            .swaps
            .iter()
            .filter_map(|swap| self.by_subject.get(&repair.subject(swap)))
            .flatten();
        past.filter(|past| past.outcome == outcome && test(past)).map(|past| past.at).max()
    }
}
