//! What one observation does to one finding.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Detection, Event, FindingId, Resolution, Tracked};

use super::observe::{Observed, Reads};
use super::{Known, Policy};

/// A finding that comes back within this of being resolved is flapping.
pub const FLAP_WINDOW: SignedDuration = SignedDuration::from_hours(1);

pub enum Step {
    Keep(Box<Tracked>, Option<Event>),
    Withdraw(FindingId),
}

impl Step {
    pub fn suspect(detection: &Arc<Detection>, flaps: u32, now: Timestamp) -> Self {
        let tracked = Tracked {
            detection: detection.clone(),
            confirmed: None,
            suspected_at: Some(now),
            clearing_since: None,
            flaps,
            stale: false,
            silenced_until: None,
            acknowledged: false,
            announced: Default::default(),
        };
        Self::Keep(Box::new(tracked), None)
    }

    pub fn after(
        before: &Tracked,
        observed: Observed<'_>,
        known: &Known,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let mut tracked = Box::new(before.clone());
        for since in [&mut tracked.suspected_at, &mut tracked.clearing_since]
            .into_iter()
            .flatten()
        {
            *since = known.despite_clock_jumps(*since, now);
        }
        tracked.stale = matches!(observed, Observed::Unknown);
        let event = match observed {
            Observed::Unknown => None,
            Observed::Cleared(..) if before.confirmed.is_none() => {
                return Self::Withdraw(before.finding().id.clone());
            }
            Observed::Cleared(resolution, reads) => {
                clear(&mut tracked, resolution, reads, policy, now)
            }
            Observed::Drift(detection, reads) => {
                confirm(&mut tracked, detection, reads, policy, now)
            }
        };
        Self::Keep(tracked, event)
    }
}

/// Getting worse is confirmed as opening is: an apply under way must not page anyone either time.
fn confirm(
    tracked: &mut Tracked,
    detection: &Arc<Detection>,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> Option<Event> {
    let before = std::mem::replace(&mut tracked.detection, detection.clone());
    tracked.clearing_since = None;
    // An apply has landed since, so these reads may be catching the next one, not the same fault.
    if before.evidence.declaration != detection.evidence.declaration {
        tracked.suspected_at = None;
    }
    let severity = Some(detection.finding.severity);
    let updated = (tracked.confirmed.is_some() && before.finding.differs_from(&detection.finding))
        .then_some(Event::Updated);
    let event = if severity <= tracked.confirmed {
        updated
    } else if has_lasted(
        &mut tracked.suspected_at,
        policy.confirm_after,
        reads,
        policy,
        now,
    ) {
        Some(if tracked.confirmed.is_some() {
            Event::Worsened
        } else {
            Event::Opened
        })
    } else {
        return updated;
    };
    (tracked.confirmed, tracked.suspected_at) = (severity, None);
    event
}

/// An old reading of one side can agree with a new one of the other by chance, so both are read
/// again.
fn clear(
    tracked: &mut Tracked,
    resolution: Resolution,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> Option<Event> {
    tracked.suspected_at = None;
    let wait = time_to_stay_clear(tracked, policy);
    let is_over = match resolution {
        Resolution::Ignored => true,
        // There is nothing left to read, but the config may have been caught half written.
        Resolution::OutOfScope => {
            now.duration_since(*tracked.clearing_since.get_or_insert(now)) >= policy.confirm_after
        }
        _ => has_lasted(&mut tracked.clearing_since, wait, reads, policy, now),
    };
    is_over.then_some(Event::Resolved(resolution))
}

/// Each flap doubles it.
pub fn time_to_stay_clear(tracked: &Tracked, policy: &Policy) -> SignedDuration {
    match tracked.flaps {
        0 => SignedDuration::ZERO,
        flaps => {
            let unit = policy.confirm_after.max(policy.interval);
            unit.saturating_mul(1 << flaps.min(12)).min(FLAP_WINDOW)
        }
    }
}

/// Whether every read began at least `wait` after `since`, which the first call sets.
fn has_lasted(
    since: &mut Option<Timestamp>,
    wait: SignedDuration,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> bool {
    let hold = if reads.locked {
        policy.lock_limit
    } else {
        SignedDuration::ZERO
    };
    reads.oldest.duration_since(*since.get_or_insert(now)) >= wait.saturating_add(hold)
}
