//! The lifecycle of a finding: `pending` when first seen, `open` once fresh reads confirm it, and
//! `resolved`, with a reason, once fresh reads show that it has cleared. Neither elapsed time nor
//! an unreadable source confirms anything.

mod announce;
mod confirming;
mod initial_findings;
mod observe;
mod step;
mod troubles;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use announce::Route;
use jiff::{SignedDuration, Timestamp};
pub use step::FLAP_WINDOW;
pub use troubles::{can_read_sources, trouble_changes};
use zonedrift_model::{Change, Event, FindingId, Silence, SourceId, Tracked};

use self::announce::Announcer;
use self::confirming::ConfirmingReads;
use self::initial_findings::InitialFindings;
use self::observe::Observer;
use self::step::Step;
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// The timing and routing settings for findings and alerts.
#[derive(Clone, Debug)]
pub struct Policy {
    /// The time between regular polls.
    pub interval: SignedDuration,
    /// Only reads that began this long after a finding was first seen can open it.
    pub confirm_after: SignedDuration,
    /// How long a held state lock may delay confirmation. A crashed run never releases its lock.
    pub lock_limit: SignedDuration,
    /// How long a source may be unreadable before an alert is sent.
    pub blind_after: SignedDuration,
    pub routes: Vec<Route>,
}

/// The stored findings and silences that an evaluation starts from.
#[derive(Debug, Default)]
pub struct StoredFindings {
    /// The pending and open findings.
    pub active: Vec<Tracked>,
    /// The findings that were resolved within [`FLAP_WINDOW`], with their flap counts.
    pub recently_resolved: HashMap<FindingId, u32>,
    pub silences: Vec<Silence>,
    /// When the clock last jumped. Durations that span this time are unreliable.
    pub clock_jumped_at: Option<Timestamp>,
}

impl StoredFindings {
    /// The pending and open findings once these changes are committed.
    pub fn after(self, changes: Vec<Change>) -> Vec<Tracked> {
        let changed = changed_ids(&changes);
        let mut active = self.active;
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

    /// Like [`Self::after`], but borrows instead of consuming.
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

    /// Adjusts the start of a wait, so that a clock jump restarts it instead of skipping or
    /// stalling it.
    fn adjust_for_clock_jump(&self, since: Timestamp, now: Timestamp) -> Timestamp {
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

/// The result of [`advance`].
pub struct Progress {
    pub changes: Vec<Change>,
    /// The initial findings of the new sources have been announced, so the sources no longer count
    /// as new.
    pub initial_findings_announced: bool,
    /// The sources to read early in order to confirm a finding, each with the time to read it.
    pub confirming_reads: BTreeMap<SourceId, Timestamp>,
}

/// The changes that bring the known findings up to date with an evaluation.
pub fn advance(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    known: &StoredFindings,
    policy: &Policy,
    now: Timestamp,
) -> Progress {
    let observer = Observer::new(estate, evaluation, known, policy, now);
    let active: HashSet<&FindingId> = known.active.iter().map(|each| &each.finding().id).collect();
    // Recomputed for each use to save memory, since most steps change nothing.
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

    let initial = InitialFindings::new(estate, evaluation);
    let initial_findings_announced = initial.is_over(steps().map(|(_, step)| step), policy, now);
    let announcer = Announcer::new(&policy.routes, &known.silences, now);
    let mut reads = ConfirmingReads::default();
    let changes = steps().filter_map(|(before, step)| {
        let (mut tracked, mut event) = match step {
            Step::Withdraw(id) => return Some(Change::Withdraw(id)),
            Step::Keep(tracked, event) => (tracked, event),
        };
        let existing = event == Some(Event::Opened) && initial.includes(&tracked);
        if existing && !initial_findings_announced {
            tracked.confirmed = None;
            tracked.suspected_at = before?.suspected_at;
            event = None;
        }
        if event.and_then(Event::resolution).is_none() {
            reads.note(&tracked, policy);
        }
        let notify = announcer.announce(&mut tracked, event);
        let has_changed = Some(&*tracked) != before || event.is_some() || !notify.is_empty();
        has_changed.then_some(Change::Save {
            tracked,
            event,
            notify,
            existing,
        })
    });
    let changes = changes.collect();
    Progress {
        changes,
        initial_findings_announced,
        confirming_reads: reads.by_source(estate.inventory, policy),
    }
}
