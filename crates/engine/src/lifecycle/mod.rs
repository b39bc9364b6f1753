//! The life of a finding: `pending` when first seen, `open` once fresh reads confirm it, and
//! `resolved`, with a reason, once fresh reads confirm that. Waiting is not evidence, and neither
//! is blindness.

mod announce;
mod intake;
mod observe;
mod step;
mod troubles;

use std::collections::{HashMap, HashSet};

pub use announce::Route;
use jiff::{SignedDuration, Timestamp};
pub use step::FLAP_WINDOW;
pub use troubles::review;
use zonedrift_model::{Change, Event, FindingId, Silence, Tracked};

use self::announce::Announcer;
use self::intake::Intake;
use self::observe::Observer;
use self::step::Step;
use crate::{Estate, Evaluation};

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
    pub lately_resolved: HashMap<FindingId, u32>,
    pub silences: Vec<Silence>,
}

impl Known {
    /// The pending and open findings once these changes are committed.
    pub fn after(self, changes: &[Change]) -> Vec<Tracked> {
        let changed: HashSet<&FindingId> = (changes.iter())
            .map(|change| match change {
                Change::Save { tracked, .. } => &tracked.finding().id,
                Change::Withdraw(id) => id,
            })
            .collect();
        let mut active = self.active;
        active.retain(|tracked| !changed.contains(&tracked.finding().id));
        active.extend(changes.iter().filter_map(|change| match change {
            Change::Save { event: Some(Event::Resolved(_)), .. } | Change::Withdraw(_) => None,
            Change::Save { tracked, .. } => Some(Tracked::clone(tracked)),
        }));
        active
    }
}

pub struct Progress {
    pub changes: Vec<Change>,
    /// The findings that came with the new sources have been announced, so they are new no longer.
    pub intake_over: bool,
}

/// The changes that bring the known findings up to date with an evaluation.
pub fn advance(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    known: &Known,
    policy: &Policy,
    now: Timestamp,
) -> Progress {
    let observer = Observer::new(estate, evaluation, policy, now);
    let active: HashSet<&FindingId> = known.active.iter().map(|each| &each.finding().id).collect();
    let fresh = evaluation.detections.iter().filter(|each| !active.contains(&each.finding.id));
    let suspected = fresh.map(|detection| {
        let flaps = known.lately_resolved.get(&detection.finding.id).map_or(0, |flaps| flaps + 1);
        (None, Step::suspect(detection, flaps, now))
    });
    let followed = (known.active.iter())
        .map(|before| (Some(before), Step::after(before, observer.observe(before), policy, now)));
    let steps: Vec<(Option<&Tracked>, Step)> = suspected.chain(followed).collect();

    let intake = Intake::new(estate, evaluation);
    let intake_over = intake.is_over(steps.iter().map(|(_, step)| step), policy, now);
    let announcer = Announcer { routes: &policy.routes, silences: &known.silences, now };
    let changes = steps.into_iter().filter_map(|(before, step)| {
        let (mut tracked, mut event) = match step {
            Step::Withdraw(id) => return Some(Change::Withdraw(id)),
            Step::Keep(tracked, event) => (tracked, event),
        };
        let existing = event == Some(Event::Opened) && intake.brought(&tracked);
        if existing && !intake_over {
            (tracked.confirmed, tracked.suspected_at, event) = (None, before?.suspected_at, None);
        }
        let notify = announcer.announce(&mut tracked, event, existing);
        let is_news = Some(&*tracked) != before || event.is_some() || !notify.is_empty();
        is_news.then_some(Change::Save { tracked, event, notify })
    });
    Progress { changes: changes.collect(), intake_over }
}
