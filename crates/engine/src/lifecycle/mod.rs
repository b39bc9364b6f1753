//! The life of a finding: `pending` when first seen, `open` once fresh reads confirm it, and
//! `resolved`, with a reason, once fresh reads confirm that. Waiting is not evidence, and neither
//! is blindness.

mod announce;
mod confirming;
mod intake;
mod observe;
mod step;
mod troubles;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use announce::Route;
use jiff::{SignedDuration, Timestamp};
pub use step::FLAP_WINDOW;
pub use troubles::{is_watching, review};
use zonedrift_model::{Change, Event, FindingId, Silence, SourceId, Tracked};

use self::announce::Announcer;
use self::confirming::ConfirmingReads;
use self::intake::Intake;
use self::observe::Observer;
use self::step::Step;
use crate::estate::Estate;
use crate::evaluation::Evaluation;

#[derive(Clone, Debug)]
pub struct Policy {
    pub interval: SignedDuration,
    /// Only reads that began this long after a finding was first seen can open it.
    pub confirm_after: SignedDuration,
    /// How long a held state lock may delay that. A crashed run leaves its lock for ever.
    pub lock_limit: SignedDuration,
    /// How long a source may go unread before somebody is told.
    pub blind_after: SignedDuration,
    pub routes: Vec<Route>,
}

/// What earlier evaluations and people have left in the database.
#[derive(Debug, Default)]
pub struct Known {
    /// The pending and open findings.
    pub active: Vec<Tracked>,
    /// Those resolved within [`FLAP_WINDOW`], with the count of flaps that each had.
    pub recently_resolved: HashMap<FindingId, u32>,
    pub silences: Vec<Silence>,
    /// When the clock last jumped. How long ago an earlier time was cannot be told.
    pub clock_jumped_at: Option<Timestamp>,
}

impl Known {
    /// The pending and open findings once these changes are committed.
    pub fn after(self, changes: Vec<Change>) -> Vec<Tracked> {
        let (changed, mut active) = (changed_ids(&changes), self.active);
        active.retain(|tracked| !changed.contains(&tracked.finding().id));
        active.extend(changes.into_iter().filter_map(|change| match change {
            Change::Save {
                event: Some(Event::Resolved(_)),
                ..
            }
            | Change::Withdraw(_) => None,
            Change::Save { tracked, .. } => Some(*tracked),
        }));
        active
    }

    /// The same as [`Self::after`], without taking either apart.
    pub fn as_changed_by<'a>(&'a self, changes: &'a [Change]) -> impl Iterator<Item = &'a Tracked> {
        let changed = changed_ids(changes);
        let unchanged = self
            .active
            .iter()
            .filter(move |each| !changed.contains(&each.finding().id));
        unchanged.chain(changes.iter().filter_map(|change| match change {
            Change::Save {
                event: Some(Event::Resolved(_)),
                ..
            }
            | Change::Withdraw(_) => None,
            Change::Save { tracked, .. } => Some(&**tracked),
        }))
    }

    /// The start of a wait, moved so that a jump of the clock neither ends nor lengthens the wait.
    fn despite_clock_jumps(&self, since: Timestamp, now: Timestamp) -> Timestamp {
        since.max(self.clock_jumped_at.unwrap_or(since)).min(now)
    }
}

fn changed_ids(changes: &[Change]) -> HashSet<&FindingId> {
    let ids = changes.iter().map(|change| match change {
        Change::Save { tracked, .. } => &tracked.finding().id,
        Change::Withdraw(id) => id,
    });
    ids.collect()
}

pub struct Progress {
    pub changes: Vec<Change>,
    /// The findings that came with the new sources have been announced, so they are new no longer.
    pub intake_over: bool,
    /// The sources that a finding waits for, each with the time from which a read would count.
    pub confirming_reads: BTreeMap<SourceId, Timestamp>,
}

/// The changes that bring the known findings up to date with an evaluation.
pub fn advance(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    known: &Known,
    policy: &Policy,
    now: Timestamp,
) -> Progress {
    let observer = Observer::new(estate, evaluation, known, policy, now);
    let active: HashSet<&FindingId> = known.active.iter().map(|each| &each.finding().id).collect();
    // Made anew for each use, since most of them change nothing and need not be held.
    let steps = || {
        let fresh = evaluation
            .detections
            .iter()
            .filter(|each| !active.contains(&each.finding.id));
        let suspected = fresh.map(|detection| {
            let id = &detection.finding.id;
            let flaps = known.recently_resolved.get(id).map_or(0, |flaps| flaps + 1);
            (None, Step::suspect(detection, flaps, now))
        });
        suspected.chain(known.active.iter().map(|before| {
            (
                Some(before),
                Step::after(before, observer.observe(before), known, policy, now),
            )
        }))
    };

    let intake = Intake::new(estate, evaluation);
    let intake_over = intake.is_over(steps().map(|(_, step)| step), policy, now);
    let announcer = Announcer::new(&policy.routes, &known.silences, now);
    let mut reads = ConfirmingReads::default();
    let changes = steps().filter_map(|(before, step)| {
        let (mut tracked, mut event) = match step {
            Step::Withdraw(id) => return Some(Change::Withdraw(id)),
            Step::Keep(tracked, event) => (tracked, event),
        };
        let existing = event == Some(Event::Opened) && intake.brought(&tracked);
        if existing && !intake_over {
            (tracked.confirmed, tracked.suspected_at, event) = (None, before?.suspected_at, None);
        }
        if event.and_then(Event::resolution).is_none() {
            reads.note(&tracked, policy);
        }
        let notify = announcer.announce(&mut tracked, event);
        let is_news = Some(&*tracked) != before || event.is_some() || !notify.is_empty();
        is_news.then_some(Change::Save {
            tracked,
            event,
            notify,
            existing,
        })
    });
    let changes = changes.collect();
    Progress {
        changes,
        intake_over,
        confirming_reads: reads.by_source(estate.inventory, policy),
    }
}
