//! Alerts once when a source has been unreadable or locked for too long, and again when that ends.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{
    Inventory, Observation, Ongoing, SourceId, SourceKind, TrackedTrouble, Trouble, TroubleChange,
    TroubleKind, listed, listed_briefly,
};

use super::{Policy, Route};
use crate::estate::is_limited_to_known_zones;
use crate::estate::{Estate, SourceUsers};
use crate::evaluation::Evaluation;

/// After a restart every source is overdue, so wait this many poll intervals before alerting.
const GRACE_INTERVALS: i32 = 2;

/// The troubles that began, changed or ended since `known` was stored.
pub fn trouble_changes(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    known: &[TrackedTrouble],
    policy: &Policy,
    (watching_for, clock_jumped_at): (SignedDuration, Option<Timestamp>),
    now: Timestamp,
) -> Vec<TroubleChange> {
    let mut known: HashMap<_, _> = known
        .iter()
        .map(|each| ((each.trouble.kind, each.trouble.source.as_str()), each))
        .collect();
    let is_past_grace_period = watching_for >= policy.interval * GRACE_INTERVALS;
    let mut changes = Vec::new();
    let orphans = LazyCell::new(|| estate.orphaned_resources());
    let users = LazyCell::new(|| estate.source_users());
    for (source, observation) in estate.inventory.sources() {
        for (kind, ongoing, limit) in [
            (
                TroubleKind::Blind,
                &observation.condition.outage,
                policy.blind_after,
            ),
            (
                TroubleKind::StuckLock,
                &observation.condition.lock,
                policy.lock_limit,
            ),
        ] {
            let Some(ongoing) = ongoing else { continue };
            // A lock that only looks old because the clock jumped is not stuck.
            let is_new_lock =
                kind == TroubleKind::StuckLock && !known.contains_key(&(kind, &source.name));
            let since = ongoing.since.max(
                clock_jumped_at
                    .filter(|_| is_new_lock)
                    .unwrap_or(ongoing.since),
            );
            let is_overdue = now.duration_since(since) >= limit;
            if kind == TroubleKind::StuckLock && !is_overdue {
                // This lock is recent, so any earlier stuck lock has been released.
                continue;
            }
            let before = known.remove(&(kind, &source.name));
            if before.is_some() || is_past_grace_period && is_overdue {
                let since = before.map_or(ongoing.since, |before| before.trouble.since);
                let message = if source.kind == SourceKind::EventQueue {
                    format!(
                        "Polls go on, so changes are still found, but later. Cause: {}",
                        ongoing.detail
                    )
                } else if kind == TroubleKind::Blind {
                    let withheld = withheld(estate, evaluation, source, observation);
                    unreadable_message(&withheld, ongoing, orphans.get(&*source.name))
                } else {
                    stuck_lock_message(ongoing)
                };
                let users = users.get(source);
                let trouble = Trouble {
                    kind,
                    source: source.name.clone(),
                    zone_name: users.and_then(|users| users.zone_name.cloned()),
                    since,
                    message,
                };
                changes.extend(update_ongoing(
                    before,
                    trouble,
                    &recipients(users, estate.inventory, policy),
                ));
            }
        }
    }
    let ended = known.into_values().map(|tracked| {
        let alerted = policy
            .routes
            .iter()
            .filter(|route| tracked.announced.contains(&route.destination));
        let notify = alerted.map(|route| route.destination.clone()).collect();
        TroubleChange {
            tracked: tracked.clone(),
            ended: true,
            notify,
        }
    });
    changes.extend(ended);
    changes
}

/// Returns false if every state, or every cloud source, has been unreadable for too long. A single
/// broken state has its own alert, and does not count.
pub fn can_read_sources(inventory: &Inventory, troubles: &[TrackedTrouble]) -> bool {
    let unreadable = troubles
        .iter()
        .filter(|each| each.trouble.kind == TroubleKind::Blind);
    let unreadable = BTreeSet::from_iter(unreadable.map(|each| each.trouble.source.as_str()));
    let can_read_any = |is_of_kind: fn(SourceKind) -> bool| {
        let mut sources = inventory
            .sources()
            .filter(|(source, _)| is_of_kind(source.kind))
            .peekable();
        sources.peek().is_none() || sources.any(|(source, _)| !unreadable.contains(&*source.name))
    };
    let is_cloud = |kind: SourceKind| {
        !kind.holds_states()
            && !matches!(
                kind,
                SourceKind::TerraformDir
                    | SourceKind::LiveDns
                    | SourceKind::CloudListing
                    | SourceKind::Buckets
                    | SourceKind::EventQueue
            )
    };
    let has_states = inventory.states().next().is_some();
    let can_read_states = if has_states {
        can_read_any(|kind| kind == SourceKind::State)
    } else {
        can_read_any(SourceKind::holds_states)
    };
    can_read_states && can_read_any(is_cloud)
}

/// The destinations whose `match` covers something that depends on the source. If there are none, all
/// are told, so that no trouble goes unreported.
fn recipients<'p>(
    users: Option<&SourceUsers<'_>>,
    inventory: &Inventory,
    policy: &'p Policy,
) -> Vec<&'p Route> {
    let all = policy.routes.iter().filter(|route| route.troubles);
    let is_affected =
        |route: &&Route| users.is_some_and(|users| users.may_match(&route.matcher, inventory));
    let affected = Vec::from_iter(all.clone().filter(is_affected));
    if affected.is_empty() {
        all.collect()
    } else {
        affected
    }
}

fn update_ongoing(
    before: Option<&TrackedTrouble>,
    trouble: Trouble,
    recipients: &[&Route],
) -> Option<TroubleChange> {
    let mut announced = before
        .map(|before| before.announced.clone())
        .unwrap_or_default();
    let interested = recipients.iter().map(|route| route.destination.clone());
    let notify = interested
        .filter(|destination| announced.insert(destination.clone()))
        .collect();
    let tracked = TrackedTrouble { trouble, announced };
    (Some(&tracked) != before).then_some(TroubleChange {
        tracked,
        ended: false,
        notify,
    })
}

/// Describes the findings that cannot open or resolve while a source is unread. Empty if none.
fn withheld(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    source: &SourceId,
    observation: &Observation,
) -> String {
    match (source.kind, is_limited_to_known_zones(observation)) {
        (SourceKind::State, true) => {
            let zones = estate.zones.iter();
            let touched = zones.filter(|(_, zone)| zone.references.states.contains(&*source.name));
            let names = touched.map(|(id, zone)| {
                zone.name
                    .as_ref()
                    .map_or(id.to_string(), ToString::to_string)
            });
            match listed_briefly(names) {
                names if names.is_empty() => "findings about its resources".into(),
                names => format!("findings about its resources, and unmanaged records in {names}"),
            }
        }
        (SourceKind::State, false) => {
            "findings about its resources, and unmanaged records in every zone".into()
        }
        (SourceKind::StateListing, true) => "findings about states that are new".into(),
        (SourceKind::StateListing, false) => {
            "findings about its states, and unmanaged records in every zone".into()
        }
        _ => {
            let own = evaluation
                .suspended
                .iter()
                .filter(|each| each.source == source.name);
            match listed(own.flat_map(|each| &each.checks)) {
                kinds if kinds.is_empty() => kinds,
                kinds => format!("the {kinds} findings that depend on it"),
            }
        }
    }
}

fn unreadable_message(
    withheld: &str,
    Ongoing { detail, .. }: &Ongoing,
    orphans: Option<&BTreeSet<String>>,
) -> String {
    let mut message = String::new();
    if !withheld.is_empty() {
        message += &format!("Neither opened nor resolved meanwhile: {withheld}. ");
    }
    if let Some(addresses) = orphans.filter(|addresses| !addresses.is_empty()) {
        let addresses = listed_briefly(addresses);
        message += &format!("Not known to be gone, and in no other watched state: {addresses}. ");
    }
    message + "Cause: " + detail
}

fn stuck_lock_message(Ongoing { detail, .. }: &Ongoing) -> String {
    let holder = if detail.is_empty() {
        String::new()
    } else {
        format!(", taken by {detail},")
    };
    format!(
        "The state's lock{holder} no longer holds findings back. If no run is under way, `terraform force-unlock` releases it."
    )
}
