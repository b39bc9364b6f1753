//! Random sequences of reads, edits, outages and locks, checked against the test's own record of
//! events.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zonedrift_engine::lifecycle::Route;
use zonedrift_model::{Change, FindingId, Severity, Silence};

use super::*;

#[derive(Clone, Debug)]
enum Act {
    ReadState,
    ReadCloud,
    Poll,
    Wait(i64),
    /// The index of one version of the record. An index past the end means that there is no record.
    EditCloud(usize),
    EditState(usize),
    LoseState,
    LoseCloud,
    Lock,
    Unlock,
    Silence,
}

fn act() -> impl Strategy<Value = Act> {
    use Act::*;
    prop_oneof![
        6 => prop::sample::select(vec![ReadState, ReadCloud]),
        8 => Just(Poll),
        2 => (1..12_i64).prop_map(Wait),
        2 => (0..4_usize).prop_map(EditCloud),
        1 => (0..4_usize).prop_map(EditState),
        3 => prop::sample::select(vec![LoseState, LoseCloud, Lock, Unlock, Unlock, Silence]),
    ]
}

/// When one side was last read, and which spelling it held.
type Read = Option<(Timestamp, usize)>;

#[derive(Default)]
struct Ledger {
    /// The state's and the cloud's, in that order.
    truth: [usize; 2],
    reads: [Read; 2],
    locked_at: Option<Timestamp>,
    first_seen: BTreeMap<FindingId, Timestamp>,
    /// When the reads first showed that an open finding was over.
    first_clear: BTreeMap<FindingId, Timestamp>,
    told: BTreeSet<(String, FindingId)>,
}

fn spelling(index: usize) -> Option<Resource> {
    [www(), slowed(), redirected()].get(index).cloned()
}

impl Ledger {
    fn perform(&mut self, act: &Act, watch: &mut Watch) {
        match *act {
            Act::ReadState => self.reads[0] = Some((watch.read_states().now, self.truth[0])),
            Act::ReadCloud => self.reads[1] = Some((watch.read_clouds().now, self.truth[1])),
            Act::Poll => [Act::Wait(1), Act::ReadState, Act::ReadCloud]
                .iter()
                .for_each(|each| self.perform(each, watch)),
            Act::Wait(count) => watch.now += minutes(count),
            Act::EditState(index) => {
                self.truth[0] = index;
                watch.change(|world| {
                    spelling(index)
                        .iter()
                        .fold(world.forget(&www()), World::declare)
                });
            }
            Act::EditCloud(index) => {
                self.truth[1] = index;
                watch.change(|world| {
                    spelling(index)
                        .iter()
                        .fold(world.delete(&www()), World::create)
                });
            }
            Act::LoseState => {
                self.reads[0] = None;
                watch.lose(&state("main"));
            }
            Act::LoseCloud => {
                self.reads[1] = None;
                watch.lose(&aws_zone().listing());
            }
            Act::Lock => self.locked_at = Some(watch.lock("main").now),
            Act::Unlock => {
                self.locked_at = None;
                watch.unlock("main");
            }
            Act::Silence => watch.known.silences.push(Silence {
                id: 1,
                matcher: Default::default(),
                comment: String::new(),
                created_by: String::new(),
                created_at: watch.now,
                expires_at: watch.now + minutes(5),
            }),
        }
    }

    /// The kind of finding that the latest reads show.
    fn shown(&self) -> Option<Option<&'static str>> {
        let [(_, declared), (_, live)] = [self.reads[0]?, self.reads[1]?];
        Some(match (declared, live) {
            _ if declared == live => None,
            (3, _) => Some("unmanaged"),
            (_, 3) => Some("missing"),
            _ => Some("changed"),
        })
    }

    fn audit(&mut self, watch: &mut Watch) {
        let (now, shown) = (watch.now, self.shown());
        for tracked in &watch.known.active {
            let (id, kind) = (tracked.finding().id.clone(), tracked.finding().kind.into());
            match shown {
                Some(shown) if shown == Some(kind) => {
                    self.first_clear.remove(&id);
                }
                Some(_) => {
                    self.first_clear.entry(id).or_insert(now);
                }
                None => {}
            }
        }
        for change in watch.evaluate().0 {
            let (tracked, event, notify) = match change {
                Change::Save {
                    tracked,
                    event,
                    notify,
                    ..
                } => (tracked, event, notify),
                Change::Withdraw(id) => {
                    assert!(shown.is_some(), "withdrawn while blind");
                    self.forget(&id);
                    continue;
                }
            };
            let (id, kind) = (&tracked.finding().id, tracked.finding().kind.into());
            let first_seen = *self.first_seen.entry(id.clone()).or_insert(now);
            for (destination, event) in notify {
                self.record_alerts((destination, id.clone()), event);
            }
            match event {
                Some(Event::Opened | Event::Worsened) => {
                    assert_eq!(shown, Some(Some(kind)));
                    self.assert_read_since(first_seen + watch.policy.confirm_after, watch);
                }
                Some(Event::Resolved(_)) => {
                    self.assert_read_since(self.first_clear[id], watch);
                    self.forget(id);
                }
                _ => {}
            }
        }
    }

    fn assert_read_since(&self, since: Timestamp, watch: &Watch) {
        assert!(
            self.reads
                .iter()
                .all(|read| read.is_some_and(|(at, _)| at >= since)),
            "old reads"
        );
        let limit = watch.policy.lock_limit;
        assert!(
            self.locked_at
                .is_none_or(|at| watch.now >= at.min(since) + limit),
            "locked"
        );
    }

    fn record_alerts(&mut self, key: (String, FindingId), event: Event) {
        match event {
            Event::Opened => assert!(self.told.insert(key), "opened twice"),
            Event::Resolved(_) => assert!(self.told.remove(&key), "resolved without opened"),
            _ => assert!(self.told.contains(&key), "{event:?} without opened"),
        }
    }

    fn forget(&mut self, id: &FindingId) {
        assert!(
            self.told.iter().all(|(_, told)| told != id),
            "somebody never heard the end"
        );
        self.first_seen.remove(id);
        self.first_clear.remove(id);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), cases: 128, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn only_fresh_reads_open_or_resolve_and_every_end_follows_a_start(
        acts in prop::collection::vec(act(), 20..100),
    ) {
        let (mut watch, mut ledger) = (quiet(), Ledger::default());
        watch.policy.lock_limit = minutes(10);
        let remind_after = Some(minutes(5));
        watch.policy.routes.push(Route { min_severity: Severity::Critical, remind_after, ..route("pager") });
        let calm = [Act::Unlock, Act::Poll, Act::Wait(61), Act::Poll];
        for act in [Act::Poll].iter().chain(&acts).chain(&calm) {
            ledger.perform(act, &mut watch);
            ledger.audit(&mut watch);
        }

        let open = watch.known.active.iter().map(|each| each.confirmed.map(|_| each.finding()));
        let scan = watch.world.scan();
        prop_assert_eq!(open.collect::<Option<Vec<_>>>(), Some(scan.all()));
        for finding in scan.all() {
            prop_assert!(ledger.told.contains(&("ops".into(), finding.id.clone())));
        }
    }
}
