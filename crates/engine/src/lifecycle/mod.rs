//! The life of a finding: `pending` when first seen, `open` once fresh reads confirm it, and
//! `resolved` with a reason. Waiting is not evidence, and neither is blindness.

mod observe;

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Change, Detection, Event, FindingId, Severity, Tracked};

use self::observe::{Observed, Observer, Reads};
use crate::{Estate, Evaluation};

#[derive(Clone, Debug)]
pub struct Policy {
    /// Only reads that began this long after a finding was first seen can open it.
    pub confirm_after: SignedDuration,
    /// How much longer a held state lock may delay that. A crashed run leaves its lock for ever.
    pub lock_limit: SignedDuration,
    /// Each destination for alerts, with the least severity that it hears of.
    pub destinations: Vec<(String, Severity)>,
}

/// The changes that bring the `active` (pending and open) findings up to date with an evaluation.
pub fn advance(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    active: &[Tracked],
    policy: &Policy,
    now: Timestamp,
) -> Vec<Change> {
    let observer = Observer::new(estate, evaluation);
    let known: HashMap<&FindingId, &Tracked> =
        active.iter().map(|each| (&each.finding().id, each)).collect();
    let fresh = evaluation.detections.iter().filter(|each| !known.contains_key(&each.finding.id));
    let suspected = fresh.map(|detection| save(suspect(detection, now), None, Vec::new()));
    let followed =
        active.iter().filter_map(|tracked| step(tracked, observer.observe(tracked), policy, now));
    suspected.chain(followed).collect()
}

fn suspect(detection: &Detection, now: Timestamp) -> Tracked {
    Tracked {
        detection: detection.clone(),
        confirmed: None,
        suspected_at: Some(now),
        stale: false,
        announced: BTreeSet::new(),
    }
}

fn step(
    before: &Tracked,
    observed: Observed<'_>,
    policy: &Policy,
    now: Timestamp,
) -> Option<Change> {
    match observed {
        Observed::Unknown if before.stale => None,
        Observed::Unknown => {
            Some(save(Tracked { stale: true, ..before.clone() }, None, Vec::new()))
        }
        Observed::Cleared(_) if before.confirmed.is_none() => {
            Some(Change::Withdraw(before.finding().id.clone()))
        }
        Observed::Cleared(resolution) => {
            let event = Event::Resolved(resolution);
            let notify =
                before.announced.iter().map(|destination| (destination.clone(), event)).collect();
            Some(save(Tracked { stale: false, ..before.clone() }, Some(event), notify))
        }
        Observed::Drift(detection, reads) => {
            let (mut after, event) = confirm(before, detection, reads, policy, now);
            let notify = announce(&mut after, event, policy);
            (after != *before || !notify.is_empty()).then(|| save(after, event, notify))
        }
    }
}

/// Getting worse is confirmed as opening is: an apply under way must not page anyone either time.
fn confirm(
    before: &Tracked,
    detection: &Detection,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> (Tracked, Option<Event>) {
    let severity = detection.finding.severity;
    let settled = |since: Timestamp| {
        let hold = if reads.locked { policy.lock_limit } else { SignedDuration::ZERO };
        reads.oldest.duration_since(since) >= policy.confirm_after.saturating_add(hold)
    };
    let updated = (before.confirmed.is_some() && detection.finding != *before.finding())
        .then_some(Event::Updated);
    let (confirmed, suspected_at, event) = match (before.confirmed, before.suspected_at) {
        (Some(confirmed), _) if severity <= confirmed => (Some(severity), None, updated),
        (None, Some(since)) if settled(since) => (Some(severity), None, Some(Event::Opened)),
        (Some(_), Some(since)) if settled(since) => (Some(severity), None, Some(Event::Worsened)),
        (confirmed, since) => (confirmed, since.or(Some(now)), updated),
    };
    let announced = before.announced.clone();
    (
        Tracked { detection: detection.clone(), confirmed, suspected_at, stale: false, announced },
        event,
    )
}

/// Going by who has not been told, a destination that is added later hears of what is already open.
fn announce(tracked: &mut Tracked, event: Option<Event>, policy: &Policy) -> Vec<(String, Event)> {
    let interested =
        policy.destinations.iter().filter(|(_, least)| tracked.confirmed >= Some(*least));
    let news = interested.filter_map(|(destination, _)| {
        match tracked.announced.insert(destination.clone()) {
            true => Some((destination.clone(), Event::Opened)),
            false => {
                (event == Some(Event::Worsened)).then(|| (destination.clone(), Event::Worsened))
            }
        }
    });
    news.collect()
}

fn save(tracked: Tracked, event: Option<Event>, notify: Vec<(String, Event)>) -> Change {
    Change::Save { tracked: Box::new(tracked), event, notify }
}
