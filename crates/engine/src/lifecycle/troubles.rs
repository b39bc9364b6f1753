//! A source that has been unread too long, or a lock held too long, is told of once, and so is its end.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Inventory, Ongoing, TrackedTrouble, Trouble, TroubleChange, TroubleKind};

use super::Policy;

/// After a restart every source is overdue, so each gets this many chances to be read first.
const INTERVALS_OF_GRACE: i32 = 2;

pub fn review(
    inventory: &Inventory,
    known: &[TrackedTrouble],
    policy: &Policy,
    watching_for: SignedDuration,
    now: Timestamp,
) -> Vec<TroubleChange> {
    let mut known: HashMap<_, _> = known
        .iter()
        .map(|each| ((each.trouble.kind, each.trouble.source.as_str()), each))
        .collect();
    let has_looked = watching_for >= policy.interval * INTERVALS_OF_GRACE;
    let mut changes = Vec::new();
    for (source, observation) in inventory.sources() {
        for (kind, ongoing, limit) in [
            (TroubleKind::Blind, &observation.condition.outage, policy.blind_after),
            (TroubleKind::StuckLock, &observation.condition.lock, policy.lock_limit),
        ] {
            let Some(ongoing) = ongoing else { continue };
            let is_overdue = now.duration_since(ongoing.since) >= limit;
            if kind == TroubleKind::StuckLock && !is_overdue {
                // Another run's lock, which holds findings back again: the stuck one is gone.
                continue;
            }
            let before = known.remove(&(kind, &source.name));
            if before.is_some() || has_looked && is_overdue {
                let since = before.map_or(ongoing.since, |before| before.trouble.since);
                let trouble = Trouble {
                    kind,
                    source: source.name.clone(),
                    since,
                    message: message(kind, ongoing),
                };
                changes.extend(keep(before, trouble, policy));
            }
        }
    }
    let ended = known.into_values().map(|tracked| {
        let told =
            policy.routes.iter().filter(|route| tracked.announced.contains(&route.destination));
        let notify = told.map(|route| route.destination.clone()).collect();
        TroubleChange { tracked: tracked.clone(), ended: true, notify }
    });
    changes.extend(ended);
    changes
}

fn keep(
    before: Option<&TrackedTrouble>,
    trouble: Trouble,
    policy: &Policy,
) -> Option<TroubleChange> {
    let mut announced = before.map(|before| before.announced.clone()).unwrap_or_default();
    let interested =
        policy.routes.iter().filter(|route| route.troubles).map(|route| route.destination.clone());
    let notify = interested.filter(|destination| announced.insert(destination.clone())).collect();
    let tracked = TrackedTrouble { trouble, announced };
    (Some(&tracked) != before).then_some(TroubleChange { tracked, ended: false, notify })
}

fn message(kind: TroubleKind, Ongoing { detail, .. }: &Ongoing) -> String {
    match kind {
        TroubleKind::Blind => format!(
            "Findings that rest on this source are neither opened nor resolved. Cause: {detail}"
        ),
        TroubleKind::StuckLock => format!(
            "The state's lock{} no longer holds findings back. If no run is under way, `terraform force-unlock` releases it.",
            if detail.is_empty() { String::new() } else { format!(", taken by {detail},") }
        ),
    }
}
