//! The state transitions of one finding.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Detection, Event, FindingId, Resolution, Resolving, Tracked};

use super::observe::{Observed, Reads};
use super::{Policy, StoredFindings};

/// A finding that reappears within this time of being resolved is flapping.
pub const FLAP_WINDOW: SignedDuration = SignedDuration::from_hours(1);

/// The next state of one finding, and the event that the transition causes.
pub enum Step {
    Keep(Box<Tracked>, Option<Event>),
    Withdraw(FindingId),
}

impl Step {
    /// Starts a pending finding.
    pub fn suspect(detection: &Arc<Detection>, flaps: u32, now: Timestamp) -> Self {
        let tracked = Tracked {
            detection: detection.clone(),
            confirmed: None,
            suspected_at: Some(now),
            clearing_since: None,
            resolving: None,
            flaps,
            stale: false,
            silenced_until: None,
            acknowledged: false,
            announced: Default::default(),
        };
        Self::Keep(Box::new(tracked), None)
    }

    /// Applies an observation to a pending or open finding. `is_open` says whether a successor is
    /// open after this evaluation.
    pub fn after(
        before: &Tracked,
        observed: Observed<'_>,
        is_open: impl Fn(&FindingId) -> bool,
        known: &StoredFindings,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let mut tracked = Box::new(before.clone());
        for since in [&mut tracked.suspected_at, &mut tracked.clearing_since]
            .into_iter()
            .flatten()
        {
            *since = known.adjust_for_clock_jump(*since, now);
        }
        tracked.stale = matches!(observed, Observed::Unknown);
        let event = match observed {
            Observed::Unknown => None,
            Observed::Cleared(..) | Observed::Replaced(..) if before.confirmed.is_none() => {
                return Self::Withdraw(before.finding().id.clone());
            }
            Observed::Cleared(resolution, reads) => {
                clear(&mut tracked, resolution, reads, policy, now)
            }
            Observed::Replaced(successor) => {
                replace(&mut tracked, successor, now);
                is_open(successor).then_some(Event::Resolved(Resolution::Replaced))
            }
            Observed::Drift(detection, reads) => {
                confirm(&mut tracked, &detection, reads, policy, now)
            }
        };
        Self::Keep(tracked, event)
    }
}

/// Opens or escalates a finding. Both need confirmation, so that a running apply pages nobody.
fn confirm(
    tracked: &mut Tracked,
    detection: &Arc<Detection>,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> Option<Event> {
    let before = std::mem::replace(&mut tracked.detection, detection.clone());
    tracked.clearing_since = None;
    tracked.resolving = None;
    // The declaration changed, so these reads may have caught another apply. Restart the
    // confirmation.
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
    tracked.confirmed = severity;
    tracked.suspected_at = None;
    event
}

/// Resolves a finding once both sides have been reread, since an old read of one side can match a
/// new read of the other by chance.
fn clear(
    tracked: &mut Tracked,
    resolution: Resolution,
    reads: Reads,
    policy: &Policy,
    now: Timestamp,
) -> Option<Event> {
    tracked.suspected_at = None;
    if tracked.finding().replaced_by.is_some() {
        // It was still wrong until now, so the wait starts again.
        tracked.clearing_since = None;
        Arc::make_mut(&mut tracked.detection).finding.replaced_by = None;
    }
    let since = *tracked.clearing_since.get_or_insert(now);
    let wait = if resolution == Resolution::OutOfScope {
        policy.confirm_after
    } else {
        time_to_stay_clear(tracked, policy)
    };
    tracked.resolving = Some(Resolving {
        resolution,
        not_before: since.saturating_add(wait).unwrap_or(since),
    });
    let is_over = match resolution {
        Resolution::Ignored => true,
        // There is nothing left to read, but wait in case the config was only partly written.
        Resolution::OutOfScope => now.duration_since(since) >= wait,
        _ => has_lasted(&mut tracked.clearing_since, wait, reads, policy, now),
    };
    is_over.then_some(Event::Resolved(resolution))
}

/// The finding stays open until its successor opens, so that there is no gap in which all looks well.
fn replace(tracked: &mut Tracked, successor: &FindingId, now: Timestamp) {
    tracked.suspected_at = None;
    let not_before = *tracked.clearing_since.get_or_insert(now);
    tracked.resolving = Some(Resolving {
        resolution: Resolution::Replaced,
        not_before,
    });
    if tracked.finding().replaced_by.as_ref() != Some(successor) {
        Arc::make_mut(&mut tracked.detection).finding.replaced_by = Some(successor.clone());
    }
}

/// How long a finding must stay clear before it resolves. This doubles with each flap.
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
