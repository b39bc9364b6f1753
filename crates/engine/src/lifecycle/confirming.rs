//! Schedules the reads that would open or resolve a finding, ahead of the next regular poll.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{
    DnsName, ExtraReads, Inventory, Need, Part, Shared, Snapshot, SourceId, Tracked, ZoneId,
};

use super::Policy;
use super::step::time_to_stay_clear;

/// Limits the extra reads of a source that keeps changing, per poll interval or confirmation
/// period, whichever is shorter.
const MAX_READS_PER_PERIOD: i32 = 4;
const MIN_READ_GAP: SignedDuration = SignedDuration::from_millis(500);

/// The reads that findings need, each with the earliest time that counts.
#[derive(Default)]
pub struct ConfirmingReads {
    /// Thousands of findings can share one entry. The flag says that their records are in `names`.
    needs: HashSet<(Shared<BTreeSet<Need>>, bool, Timestamp)>,
    names: BTreeMap<ZoneId, Vec<(DnsName, Timestamp)>>,
}

impl ConfirmingReads {
    pub fn note(&mut self, tracked: &Tracked, policy: &Policy) {
        let (since, wait) = match (tracked.suspected_at, tracked.clearing_since) {
            _ if tracked.stale => return,
            (Some(since), _) => (since, policy.confirm_after),
            (None, Some(since)) => (since, time_to_stay_clear(tracked, policy)),
            (None, None) => return,
        };
        let Ok(from) = since.checked_add(wait) else {
            return;
        };
        let only_name = tracked.detection.only_name();
        if let Some((zone, name)) = only_name {
            self.names
                .entry(zone.clone())
                .or_default()
                .push((name.clone(), from));
        }
        self.needs.insert((
            tracked.detection.evidence.needs.clone(),
            only_name.is_some(),
            from,
        ));
    }

    /// When each source, and each name that is cheaper to read on its own, should next be read.
    pub fn schedule(self, inventory: &Inventory, policy: &Policy) -> ExtraReads {
        let gap =
            (policy.confirm_after.min(policy.interval) / MAX_READS_PER_PERIOD).max(MIN_READ_GAP);
        let next_read = |source: &SourceId, name: Option<&DnsName>, from: Timestamp| {
            let last = inventory.get(source)?.condition.read_began(name)?;
            (last < from).then(|| from.max(last + gap))
        };
        let mut reads = ExtraReads::default();
        let mut whole = Vec::new();

        for (zone, wanted) in self.names {
            let (source, mut names) = (zone.source(), BTreeMap::new());
            for (name, from) in wanted {
                if let Some(at) = next_read(&source, Some(&name), from) {
                    keep_earliest(&mut names, name, at);
                }
            }
            let snapshot = inventory
                .get(&source)
                .and_then(|each| each.snapshot.as_deref());
            let records = snapshot.and_then(Snapshot::records);
            if records.is_some_and(|(_, records)| {
                records.is_cheaper_by_name(zone.provider(), names.len())
            }) {
                reads.names.extend(
                    names
                        .into_iter()
                        .map(|(name, at)| (source.clone(), name, at)),
                );
            } else {
                whole.extend(names.into_values().min().map(|at| (source, at)));
            }
        }

        let mut for_all_states = BTreeSet::new();
        for (needs, is_by_name, from) in &self.needs {
            for need in needs.iter() {
                match need {
                    Need::Part(Part::Records(_)) if *is_by_name => {}
                    Need::Part(part) => whole.push((part.source(), *from)),
                    Need::AllStates => drop(for_all_states.insert(*from)),
                }
            }
        }
        let states = for_all_states.into_iter().flat_map(|from| {
            inventory
                .state_parts()
                .map(move |part| (part.source(), from))
        });
        for (source, from) in whole.into_iter().chain(states) {
            if let Some(at) = next_read(&source, None, from) {
                keep_earliest(&mut reads.sources, source, at);
            }
        }
        reads
    }
}

fn keep_earliest<K: Ord>(times: &mut BTreeMap<K, Timestamp>, key: K, at: Timestamp) {
    times
        .entry(key)
        .and_modify(|other| *other = at.min(*other))
        .or_insert(at);
}
