//! A source that has been unread too long, or a lock held too long, is told of once, and so is its end.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{
    Inventory, Observation, Ongoing, SourceId, SourceKind, TrackedTrouble, Trouble, TroubleChange,
    TroubleKind, listed, listed_briefly,
};

use super::Policy;
use crate::estate::Estate;
use crate::estate::is_confined;
use crate::evaluation::Evaluation;

/// After a restart every source is overdue, so each gets this many chances to be read first.
const INTERVALS_OF_GRACE: i32 = 2;

pub fn review(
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
    let has_looked = watching_for >= policy.interval * INTERVALS_OF_GRACE;
    let (mut changes, leftovers) = (Vec::new(), LazyCell::new(|| estate.leftovers()));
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
            // A lock that merely looks old, since the clock has jumped, still holds findings back.
            let is_new_lock =
                kind == TroubleKind::StuckLock && !known.contains_key(&(kind, &source.name));
            let since = ongoing.since.max(
                clock_jumped_at
                    .filter(|_| is_new_lock)
                    .unwrap_or(ongoing.since),
            );
            let is_overdue = now.duration_since(since) >= limit;
            if kind == TroubleKind::StuckLock && !is_overdue {
                // Another run's lock, which holds findings back again: the stuck one is gone.
                continue;
            }
            let before = known.remove(&(kind, &source.name));
            if before.is_some() || has_looked && is_overdue {
                let since = before.map_or(ongoing.since, |before| before.trouble.since);
                let message = if kind == TroubleKind::Blind {
                    let withheld = withheld(estate, evaluation, source, observation);
                    blind(&withheld, ongoing, leftovers.get(&*source.name))
                } else {
                    stuck(ongoing)
                };
                let trouble = Trouble {
                    kind,
                    source: source.name.clone(),
                    since,
                    message,
                };
                changes.extend(keep(before, trouble, policy));
            }
        }
    }
    let ended = known.into_values().map(|tracked| {
        let told = policy
            .routes
            .iter()
            .filter(|route| tracked.announced.contains(&route.destination));
        let notify = told.map(|route| route.destination.clone()).collect();
        TroubleChange {
            tracked: tracked.clone(),
            ended: true,
            notify,
        }
    });
    changes.extend(ended);
    changes
}

/// False if the daemon is blind to every state, or to every cloud. One team's broken state has an
/// alert of its own, and does not count.
pub fn is_watching(inventory: &Inventory, troubles: &[TrackedTrouble]) -> bool {
    let blind = troubles
        .iter()
        .filter(|each| each.trouble.kind == TroubleKind::Blind);
    let blind = BTreeSet::from_iter(blind.map(|each| each.trouble.source.as_str()));
    let sees_any = |is_of_sort: fn(SourceKind) -> bool| {
        let mut sources = inventory
            .sources()
            .filter(|(source, _)| is_of_sort(source.kind))
            .peekable();
        sources.peek().is_none() || sources.any(|(source, _)| !blind.contains(&*source.name))
    };
    let is_cloud = |kind: SourceKind| {
        !kind.holds_states() && !matches!(kind, SourceKind::TerraformDir | SourceKind::LiveDns)
    };
    let has_states = inventory.states().next().is_some();
    let sees_states = if has_states {
        sees_any(|kind| kind == SourceKind::State)
    } else {
        sees_any(SourceKind::holds_states)
    };
    sees_states && sees_any(is_cloud)
}

fn keep(
    before: Option<&TrackedTrouble>,
    trouble: Trouble,
    policy: &Policy,
) -> Option<TroubleChange> {
    let mut announced = before
        .map(|before| before.announced.clone())
        .unwrap_or_default();
    let interested = policy
        .routes
        .iter()
        .filter(|route| route.troubles)
        .map(|route| route.destination.clone());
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

/// The findings that are neither opened nor resolved while a source is unread; empty if none.
fn withheld(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    source: &SourceId,
    observation: &Observation,
) -> String {
    match (source.kind, is_confined(observation)) {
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
                kinds => format!("the {kinds} findings that rest on it"),
            }
        }
    }
}

fn blind(
    withheld: &str,
    Ongoing { detail, .. }: &Ongoing,
    left: Option<&BTreeSet<String>>,
) -> String {
    let mut message = String::new();
    if !withheld.is_empty() {
        message += &format!("Neither opened nor resolved meanwhile: {withheld}. ");
    }
    if let Some(addresses) = left.filter(|addresses| !addresses.is_empty()) {
        let addresses = listed_briefly(addresses);
        message += &format!("Not known to be gone, and in no other watched state: {addresses}. ");
    }
    message + "Cause: " + detail
}

fn stuck(Ongoing { detail, .. }: &Ongoing) -> String {
    let holder = if detail.is_empty() {
        String::new()
    } else {
        format!(", taken by {detail},")
    };
    format!(
        "The state's lock{holder} no longer holds findings back. If no run is under way, `terraform force-unlock` releases it."
    )
}
