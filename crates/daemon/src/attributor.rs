//! Looks up who changed a record in the cloud's audit log, some time after the alert was sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tracing::warn;
use zonedrift_engine::attribution::AttributionQuery;
use zonedrift_model::{Attribution, AttributionStatus, Part};
use zonedrift_readers::attribution::attribute;
use zonedrift_store::Lease;

use super::Scheduler;
use super::timeouts::{with_long_timeout, with_short_timeout};

/// Audit logs have no guaranteed delivery time, so a lookup is tried this many times.
const MAX_ATTEMPTS: i32 = 6;
const BATCH_SIZE: usize = 5000;
/// The longest pause between rounds. Findings that open close together share one search.
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease, delay: Duration) -> anyhow::Result<()> {
    loop {
        let Some(round) = scheduler
            .replica
            .shutdown
            .run_until_cancelled(round(&scheduler, &lease, delay))
            .await
        else {
            return Ok(());
        };
        round?;
        if !scheduler
            .pause_between_rounds(&lease, delay.min(MAX_PAUSE).max(scheduler.tick()))
            .await
        {
            return Ok(());
        }
    }
}

async fn round(scheduler: &Scheduler, lease: &Lease, delay: Duration) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let due = with_long_timeout(store.due_attribution_lookups(lease, delay, BATCH_SIZE)).await?;
    let mut lookups = Vec::new();
    let mut questions = Vec::new();
    for lookup in &due {
        if let Some(question) = AttributionQuery::about(&lookup.detection, lookup.seen_at) {
            lookups.push(lookup);
            questions.push(question);
        } else {
            let answer = Attribution::unknown("only changes to records are looked up");
            with_short_timeout(store.save_attribution(lease, lookup, &answer, delay)).await?;
        }
    }
    let mut placements = BTreeMap::new();
    for AttributionQuery { zone, .. } in &questions {
        if !placements.contains_key(zone) {
            let target =
                with_short_timeout(store.target(&Part::Records(zone.clone()).source().name))
                    .await?;
            placements.insert(
                zone,
                target
                    .and_then(|mut target| target.wanted.pop())
                    .map(|wanted| wanted.placement),
            );
        }
    }
    let placement = |zone: &_| placements.get(zone).cloned().flatten().unwrap_or_default();
    for (lookup, mut answer) in lookups
        .into_iter()
        .zip(attribute(&scheduler.readers.clouds, &questions, placement).await)
    {
        if answer.status == AttributionStatus::Unknown {
            if lookup.tries + 1 < MAX_ATTEMPTS {
                answer = Attribution {
                    status: AttributionStatus::Pending,
                    ..answer
                }
            } else {
                warn!(id = %lookup.detection.finding.id, reason = answer.reason, "cannot tell who changed a record");
            }
        }
        with_short_timeout(store.save_attribution(lease, lookup, &answer, delay)).await?;
    }
    Ok(())
}
