//! Everything that will happen in a run, as a pure function of its seed and its length.

use std::iter;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use super::truth::{Slot, SlotId, UNTOUCHED_SLOTS, ZONES};

pub const REPLICAS: usize = 3;
/// Longer than a lease lasts.
const FREEZE_MS: Range<u64> = 11_000..13_000;
/// A record that two applies in quick succession both catch half done looks like lasting drift.
const REST_BETWEEN_APPLIES_MS: u64 = 60_000;
/// Each flap doubles the time that a finding takes to resolve.
const DRIFTS_PER_SLOT: u32 = 3;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// Behind Terraform's back.
    Edit(SlotId, Option<u32>),
    /// Takes a zone's state lock, in order to change these records.
    BeginApply(Vec<SlotId>),
    ApplyToCloud(SlotId, Option<u32>),
    ApplyToState(SlotId, Option<u32>),
    EndApply(Vec<SlotId>),

    DenyZone(usize),
    AllowZones,
    DenyStates,
    InternalErrors(u32),
    Throttle(u32),
    CutPages,
    LoopPages,
    /// Cuts a state short, just after its secret.
    TearState(usize),
    MendCloud,

    SlackDown,
    SlackRateLimited,
    WebhookDown,
    MendReceivers,

    Kill(usize),
    Start(usize),
    Freeze(usize),
    Thaw(usize),
    /// Kills and restarts whichever replica next reaches the webhook, the moment that it does.
    KillSender,

    StopDatabase,
    CrashDatabase,
    StartDatabase,
    /// Ends leases under their holders' feet, as a step of the database's clock would.
    LapseLeases,
    /// Takes a copy that then falls behind, until [`Self::FailOver`] puts it in the primary's place.
    CopyDatabase,
    FailOver,
    LeadToStandby,
    LeadToPrimary,
    /// Puts the database's clock an hour ahead.
    SpoilClock,
    CorrectClock,

    /// Every replica reloads twice a second.
    BeginReloads,
    EndReloads,
    /// Holds more half-sent requests open than a replica allows.
    OpenIdleConnections,
    CloseIdleConnections,
}

pub struct Plan {
    pub seed: u64,
    /// Of each zone, at the start.
    pub slots: Vec<Slot>,
    /// In order, each with its time from the start.
    pub steps: Vec<(Duration, Action)>,
}

impl Plan {
    pub fn new(seed: u64, seconds: u64) -> Self {
        use Action::*;
        let slots = Vec::from_iter((0..20 + seconds as usize / 10).map(Slot::initial));
        let mut planner = Planner {
            rng: Rng::with_seed(seed),
            end: seconds * 1000,
            steps: Vec::new(),
        };
        (0..ZONES.len()).for_each(|zone| planner.changes(zone, &slots));
        planner.track(1500..3500, 500..2500, |rng| {
            let faults = [
                DenyStates,
                InternalErrors(rng.u32(3..16)),
                Throttle(rng.u32(1..5)),
                CutPages,
                LoopPages,
                TearState(rng.usize(..ZONES.len())),
            ];
            faults.map(|fault| (fault, Some(MendCloud))).into()
        });
        // Long enough for a daemon that took the zone for deleted to confirm that.
        planner.track(2000..8000, 5000..8000, |_| {
            (0..ZONES.len())
                .map(|zone| (DenyZone(zone), Some(AllowZones)))
                .collect()
        });
        planner.track(3000..8000, 1000..5000, |_| {
            [SlackDown, SlackRateLimited, WebhookDown]
                .map(|down| (down, Some(MendReceivers)))
                .into()
        });
        for replica in 0..REPLICAS {
            planner.track(4000..22_000, 500..3000, |_| {
                vec![
                    (Kill(replica), Some(Start(replica))),
                    (Freeze(replica), Some(Thaw(replica))),
                ]
            });
        }
        planner.track(6000..18_000, 300..2500, |_| {
            vec![
                (StopDatabase, Some(StartDatabase)),
                (CrashDatabase, Some(StartDatabase)),
                (CopyDatabase, Some(FailOver)),
                (LeadToStandby, Some(LeadToPrimary)),
            ]
        });
        planner.track(15_000..40_000, 3000..15_000, |_| {
            vec![(SpoilClock, Some(CorrectClock))]
        });
        planner.track(15_000..40_000, 4000..12_000, |_| {
            vec![(BeginReloads, Some(EndReloads))]
        });
        planner.track(10_000..30_000, 3000..15_000, |_| {
            vec![(OpenIdleConnections, Some(CloseIdleConnections))]
        });
        planner.track(25_000..45_000, 0..1, |_| vec![(KillSender, None)]);
        planner.track(1500..3500, 0..1, |_| vec![(LapseLeases, None)]);

        planner.steps.sort_by_key(|(at, _)| *at);
        let timed = |(at, action)| (Duration::from_millis(at), action);
        Self {
            seed,
            slots,
            steps: planner.steps.into_iter().map(timed).collect(),
        }
    }
}

/// Its times are in milliseconds.
struct Planner {
    rng: Rng,
    end: u64,
    steps: Vec<(u64, Action)>,
}

/// A fault, and what ends it.
type Card = (Action, Option<Action>);

/// What the planner remembers of a record.
struct Planned {
    slot: Slot,
    drifts: u32,
    editable_at: u64,
    appliable_at: u64,
}

impl Planner {
    /// Faults that follow one another. They are dealt from a deck, so a short run has all sorts.
    fn track(&mut self, gap: Range<u64>, length: Range<u64>, deck: impl Fn(&mut Rng) -> Vec<Card>) {
        let mut now = self.rng.u64(..gap.end / 2);
        loop {
            let mut cards = deck(&mut self.rng);
            self.rng.shuffle(&mut cards);
            for (fault, remedy) in cards {
                let is_freeze = matches!(fault, Action::Freeze(_));
                let over = now
                    + self
                        .rng
                        .u64(if is_freeze { FREEZE_MS } else { length.clone() });
                if over > self.end {
                    return;
                }
                self.steps.push((now, fault));
                self.steps.extend(remedy.map(|remedy| (over, remedy)));
                now = over + self.rng.u64(gap.clone());
            }
        }
    }

    fn changes(&mut self, zone: usize, slots: &[Slot]) {
        let planned = |&slot| Planned {
            slot,
            drifts: 0,
            editable_at: 0,
            appliable_at: 0,
        };
        let mut records = Vec::from_iter(slots.iter().map(planned));
        let (mut now, mut next_apply) = (0, self.rng.u64(..10_000));
        while now < self.end {
            if now >= next_apply && now + 7000 < self.end {
                next_apply = self.apply(zone, &mut records, now) + self.rng.u64(8000..25_000);
            }
            self.edit(zone, &mut records, now);
            now += self.rng.u64(300..1500);
        }
    }

    fn edit(&mut self, zone: usize, records: &mut [Planned], now: u64) {
        let wants_drifted = self.rng.bool();
        let Some(index) = self.pick(records, |record| {
            let has_drifted = record.slot.drift().is_some();
            record.editable_at < now
                && has_drifted == wants_drifted
                && (has_drifted || record.drifts < DRIFTS_PER_SLOT)
        }) else {
            return;
        };
        let record = &mut records[index];
        let is_spent = record.drifts >= DRIFTS_PER_SLOT;
        record.slot.live = if wants_drifted && (is_spent || self.rng.u8(..5) > 0) {
            record.slot.declared
        } else {
            self.value()
        };
        // Some drift is over before it can be confirmed, but most lasts.
        record.editable_at = now + self.rng.u64(..15_000);
        record.drifts += u32::from(record.slot.drift().is_some());
        self.steps
            .push((now, Action::Edit(SlotId { zone, index }, record.slot.live)));
    }

    /// The cloud runs ahead of the state for longer than confirming takes. Returns when it ends.
    fn apply(&mut self, zone: usize, records: &mut [Planned], began: u64) -> u64 {
        let ends = began + self.rng.u64(4000..7000);
        let count = self.rng.usize(1..4);
        let claim = || {
            let index = self.pick(records, |record| record.appliable_at <= began)?;
            records[index].editable_at = ends;
            records[index].appliable_at = ends + REST_BETWEEN_APPLIES_MS;
            Some(SlotId { zone, index })
        };
        let ids: Vec<_> = iter::from_fn(claim).take(count).collect();
        if ids.is_empty() {
            return began;
        }
        self.steps.push((began, Action::BeginApply(ids.clone())));
        for &id in &ids {
            let value = self.value();
            records[id.index].slot = Slot {
                declared: value,
                live: value,
            };
            self.steps.push((
                began + self.rng.u64(1..1000),
                Action::ApplyToCloud(id, value),
            ));
            self.steps.push((
                ends - self.rng.u64(1..1500),
                Action::ApplyToState(id, value),
            ));
        }
        self.steps.push((ends, Action::EndApply(ids)));
        ends
    }

    fn pick(&mut self, records: &[Planned], suits: impl Fn(&Planned) -> bool) -> Option<usize> {
        let suitable = (UNTOUCHED_SLOTS..records.len()).filter(|&index| suits(&records[index]));
        self.rng.choice(Vec::from_iter(suitable))
    }

    /// A new value, or now and then a deletion.
    fn value(&mut self) -> Option<u32> {
        (self.rng.u8(..4) > 0).then(|| self.rng.u32(100..))
    }
}

#[test]
fn the_seed_alone_decides_the_plan() {
    assert_eq!(Plan::new(7, 60).steps, Plan::new(7, 60).steps);
    assert_ne!(Plan::new(7, 60).steps, Plan::new(8, 60).steps);
}
