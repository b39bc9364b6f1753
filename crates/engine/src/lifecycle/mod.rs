//! The lifecycle of a finding: `pending` when first seen, `open` once fresh reads confirm it, and
//! `resolved`, with a reason, once fresh reads show that it has cleared. Neither elapsed time nor
//! an unreadable source confirms anything.

mod announce;
mod confirming;
mod initial_findings;
mod observe;
mod step;
mod successors;
mod troubles;

use std::collections::{HashMap, HashSet};

pub use announce::{Effects, Route};
use jiff::{SignedDuration, Timestamp};
pub use step::FLAP_WINDOW;
pub use troubles::{can_read_sources, trouble_changes};
use zonedrift_model::{Change, Event, ExtraReads, FindingId, Silence, Tracked};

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
    /// The reads that would confirm a finding.
    pub confirming_reads: ExtraReads,
}

/// The changes that bring the known findings up to date with an evaluation.
pub fn advance(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    known: &StoredFindings,
    policy: &Policy,
    now: Timestamp,
) -> Progress {
    let stepper = Stepper::new(estate, evaluation, known, policy, now);
    let initial = InitialFindings::new(estate, evaluation);
    let initial_findings_announced =
        initial.is_over(stepper.steps(|_| true).map(|(_, step)| step), policy, now);

    // Causes go first, because the alerts for their effects depend on what becomes of them.
    let all = evaluation
        .detections
        .iter()
        .chain(known.active.iter().map(|each| &each.detection));
    let cause_ids: HashSet<_> = all
        .filter_map(|each| each.finding.caused_by.as_ref())
        .collect();
    let causes_first = stepper
        .steps(|id| cause_ids.contains(id))
        .chain(stepper.steps(|id| !cause_ids.contains(id)));
    let mut causes: HashMap<FindingId, Tracked> = HashMap::new();

    let announcer = Announcer::new(
        policy,
        &known.silences,
        stepper.inherited_destinations(),
        now,
    );
    let mut reads = ConfirmingReads::default();
    let changes = causes_first.filter_map(|(before, step)| {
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
        let cause = tracked
            .finding()
            .caused_by
            .as_ref()
            .and_then(|id| causes.get(id));
        let notify = announcer.announce(&mut tracked, event, cause);
        if event.and_then(Event::resolution).is_none() {
            reads.note(&tracked, policy);
            if cause_ids.contains(&tracked.finding().id) {
                causes.insert(tracked.finding().id.clone(), (*tracked).clone());
            }
        }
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
        confirming_reads: reads.schedule(estate.inventory, policy),
    }
}

/// Works out the next step of each finding. Steps are recomputed for each use to save memory, since
/// most change nothing.
struct Stepper<'a> {
    observer: Observer<'a>,
    evaluation: &'a Evaluation,
    known: &'a StoredFindings,
    active: HashMap<&'a FindingId, &'a Tracked>,
    policy: &'a Policy,
    now: Timestamp,
}

impl<'a> Stepper<'a> {
    fn new(
        estate: &'a Estate<'a>,
        evaluation: &'a Evaluation,
        known: &'a StoredFindings,
        policy: &'a Policy,
        now: Timestamp,
    ) -> Self {
        Self {
            observer: Observer::new(estate, evaluation, known, policy, now),
            active: known
                .active
                .iter()
                .map(|each| (&each.finding().id, each))
                .collect(),
            evaluation,
            known,
            policy,
            now,
        }
    }

    /// The steps of the new and the known findings that `includes` accepts, each with the finding as it was.
    fn steps(
        &self,
        includes: impl Fn(&FindingId) -> bool + Copy,
    ) -> impl Iterator<Item = (Option<&'a Tracked>, Step)> {
        let is_new = move |id: &FindingId| includes(id) && !self.active.contains_key(id);
        let new = self
            .evaluation
            .detections
            .iter()
            .filter(move |each| is_new(&each.finding.id));
        let suspected = new.map(|detection| {
            let flaps = self
                .known
                .recently_resolved
                .get(&detection.finding.id)
                .map_or(0, |flaps| flaps + 1);
            (None, Step::suspect(detection, flaps, self.now))
        });
        let known = self
            .known
            .active
            .iter()
            .filter(move |each| includes(&each.finding().id));
        suspected.chain(known.map(|before| (Some(before), self.step(before))))
    }

    /// For each successor, the destinations that were alerted about the findings that it replaces.
    fn inherited_destinations(&self) -> HashSet<(FindingId, String)> {
        let mut inherited = HashSet::new();
        for (_, step) in self.steps(|id| !self.observer.is_detected(id)) {
            if let Step::Keep(tracked, _) = step
                && let Some(successor) = &tracked.finding().replaced_by
            {
                inherited.extend(
                    tracked
                        .announced
                        .keys()
                        .map(|destination| (successor.clone(), destination.clone())),
                );
            }
        }
        inherited
    }

    fn step(&self, before: &Tracked) -> Step {
        // A successor is among the detections, so its own step has no successor and this ends.
        let is_open = |id: &FindingId| {
            let step = self.active.get(id).map(|successor| self.step(successor));
            matches!(step, Some(Step::Keep(successor, _)) if successor.confirmed.is_some())
        };
        Step::after(
            before,
            self.observer.observe(before),
            is_open,
            self.known,
            self.policy,
            self.now,
        )
    }
}
