//! Schedules the reads that would open or resolve a finding, ahead of the next regular poll.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Inventory, Need, Shared, SourceId, Tracked};

use super::Policy;
use super::step::time_to_stay_clear;

/// Limits the extra reads of a source that keeps changing, per poll interval or confirmation
/// period, whichever is shorter.
const MAX_READS_PER_PERIOD: i32 = 4;
const MIN_READ_GAP: SignedDuration = SignedDuration::from_millis(500);

/// The reads that findings need, each with the earliest time that counts. Thousands of findings can
/// share one entry.
#[derive(Default)]
pub struct ConfirmingReads(HashSet<(Shared<BTreeSet<Need>>, Timestamp)>);

impl ConfirmingReads {
    pub fn note(&mut self, tracked: &Tracked, policy: &Policy) {
        let (since, wait) = match (tracked.suspected_at, tracked.clearing_since) {
            _ if tracked.stale => return,
            (Some(since), _) => (since, policy.confirm_after),
            (None, Some(since)) => (since, time_to_stay_clear(tracked, policy)),
            (None, None) => return,
        };
        let needs = tracked.detection.evidence.needs.clone();
        self.0
            .extend(since.checked_add(wait).ok().map(|from| (needs, from)));
    }

    /// When each source should next be read.
    pub fn by_source(
        self,
        inventory: &Inventory,
        policy: &Policy,
    ) -> BTreeMap<SourceId, Timestamp> {
        let gap =
            (policy.confirm_after.min(policy.interval) / MAX_READS_PER_PERIOD).max(MIN_READ_GAP);
        let mut wanted: BTreeMap<SourceId, Timestamp> = BTreeMap::new();
        let mut want = |source: SourceId, from: Timestamp| {
            let last = inventory
                .get(&source)
                .and_then(|each| each.condition.current_since);
            if let Some(last) = last.filter(|last| *last < from) {
                let at = from.max(last + gap);
                wanted
                    .entry(source)
                    .and_modify(|other| *other = at.min(*other))
                    .or_insert(at);
            }
        };
        let mut for_all_states = BTreeSet::new();
        for (needs, from) in &self.0 {
            for need in needs.iter() {
                match need {
                    Need::Part(part) => want(part.source(), *from),
                    Need::AllStates => {
                        for_all_states.insert(*from);
                    }
                }
            }
        }
        for from in for_all_states {
            inventory
                .state_parts()
                .for_each(|part| want(part.source(), from));
        }
        wanted
    }
}
