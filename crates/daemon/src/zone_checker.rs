//! Each interval, asks for the record counts, settings and tags of many zones at once. A zone that has
//! changed is read ahead of the others, and the next poll of one that has not reuses its details.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tracing::info;
use zonedrift_model::{Tags, ZoneId, ZoneSummary};
use zonedrift_sources::Failure;
use zonedrift_store::{KnownZone, Lease, ZoneCheck};

use crate::Scheduler;
use crate::gate::Queue;
use crate::timeouts::with_short_timeout;

/// How many intervals to wait after a check that was denied, or that covered no zone.
const INTERVALS_AFTER_A_REFUSAL: u32 = 30;
/// Lists begin at least this many times their duration apart, so that a huge account's leave room for polls.
const PAUSE_FACTOR: u32 = 4;

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease) -> anyhow::Result<()> {
    // `None` while a lane is being checked.
    let mut next_checks: HashMap<String, Option<Instant>> = HashMap::new();
    let mut checks = JoinSet::new();
    loop {
        for lane in with_short_timeout(scheduler.store.lanes_with_zones()).await? {
            let next = next_checks
                .entry(lane.clone())
                .or_insert(Some(Instant::now()));
            if let Some(due) = next.take_if(|at| *at <= Instant::now() + scheduler.tick()) {
                checks.spawn(check_lane(scheduler.clone(), lane, due));
            }
        }
        tokio::select! {
            Some(finished) = checks.join_next() => {
                let (lane, next) = finished??;
                next_checks.insert(lane, Some(next));
            }
            is_running = scheduler.pause_between_rounds(&lease, scheduler.tick()) => {
                if !is_running {
                    return Ok(());
                }
            }
        }
    }
}

/// Returns the lane, and when to check it again.
async fn check_lane(
    scheduler: Arc<Scheduler>,
    lane: String,
    due: Instant,
) -> anyhow::Result<(String, Instant)> {
    tokio::time::sleep_until(due.into()).await;
    let (store, clouds, began) = (&scheduler.store, &scheduler.readers.clouds, Instant::now());
    let zones = Vec::from_iter(
        with_short_timeout(store.known_zones(&lane))
            .await?
            .into_iter()
            .map(|known| known.zone),
    );
    let Some(provider) = zones.first().map(|zone| zone.id.provider()) else {
        return Ok((lane, began + scheduler.interval()));
    };
    let summaries = Queue::Urgent
        .run(clouds.of(provider).zone_summaries(&zones))
        .await;
    let pause: Duration = match &summaries {
        Ok(summaries) if summaries.is_empty() => scheduler.interval() * INTERVALS_AFTER_A_REFUSAL,
        Err(cause @ Failure::Refused(_)) => {
            info!(lane, %cause, "cannot list zones, so polls take more requests");
            scheduler.interval() * INTERVALS_AFTER_A_REFUSAL
        }
        _ => scheduler.interval().max(began.elapsed() * PAUSE_FACTOR),
    };
    let Some(summaries) = summaries.ok().filter(|summaries| !summaries.is_empty()) else {
        return Ok((lane, began + pause));
    };
    // Loaded again, since an event may have had a change read during the list.
    let known = with_short_timeout(store.known_zones(&lane)).await?;
    with_short_timeout(store.save_zone_checks(&compare_summaries(&known, &summaries))).await?;
    scheduler.replica.read_requested.notify_one();

    let due = Vec::from_iter(
        known
            .iter()
            .filter(|each| each.are_tags_due)
            .map(|each| each.zone.clone()),
    );
    let tags = clouds.zone_tags(&due).await;
    with_short_timeout(store.save_zone_checks(&compare_tags(&known, &tags))).await?;
    Ok((lane, began + pause))
}

fn compare_summaries(
    known: &[KnownZone],
    summaries: &BTreeMap<ZoneId, ZoneSummary>,
) -> Vec<ZoneCheck> {
    let check = |known: &KnownZone| {
        let ZoneSummary {
            record_count,
            settings,
        } = summaries.get(&known.zone.id)?;
        let stored = known.details.object.as_ref().map(|object| &object.settings);
        Some(ZoneCheck {
            source: known.zone.id.source().name,
            record_count: Some(*record_count),
            // A count that always differs from the listing must not make the zone urgent forever.
            has_count_moved: *record_count != known.record_count
                && Some(*record_count) != known.listed_count,
            settings_match: settings.as_ref().map(|settings| Some(settings) == stored),
            tags_match: None,
        })
    };
    known.iter().filter_map(check).collect()
}

fn compare_tags(known: &[KnownZone], tags: &BTreeMap<ZoneId, Tags>) -> Vec<ZoneCheck> {
    let check = |known: &KnownZone| {
        Some(ZoneCheck {
            source: known.zone.id.source().name,
            tags_match: Some(Some(tags.get(&known.zone.id)?) == known.details.tags.as_ref()),
            ..ZoneCheck::default()
        })
    };
    known.iter().filter_map(check).collect()
}
