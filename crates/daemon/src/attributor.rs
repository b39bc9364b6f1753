//! Finds out who changed a record, some time after its alert has gone.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tracing::warn;
use zonedrift_engine::attribution::Question;
use zonedrift_model::{Attribution, AttributionStatus, Part};
use zonedrift_readers::attribution::attribute;
use zonedrift_store::Lease;

use super::Scheduler;
use super::timeouts::{with_long_timeout, with_short_timeout};

/// An audit log promises no time by which it has a change, so it is asked this often.
const TRIES: i32 = 6;
const AT_ONCE: usize = 5000;
/// Findings that open close together share one search.
const LONGEST_REST: Duration = Duration::from_secs(60);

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
            .rest(&lease, delay.min(LONGEST_REST).max(scheduler.tick()))
            .await
        {
            return Ok(());
        }
    }
}

async fn round(scheduler: &Scheduler, lease: &Lease, delay: Duration) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let due = with_long_timeout(store.due_inquiries(lease, delay, AT_ONCE)).await?;
    let (mut inquiries, mut questions) = (Vec::new(), Vec::new());
    for inquiry in &due {
        if let Some(question) = Question::about(&inquiry.detection, inquiry.seen_at) {
            inquiries.push(inquiry);
            questions.push(question);
        } else {
            let answer = Attribution::unknown("only changes to records are looked up");
            with_short_timeout(store.answer_inquiry(lease, inquiry, &answer, delay)).await?;
        }
    }
    let mut placements = BTreeMap::new();
    for Question { zone, .. } in &questions {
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
    for (inquiry, mut answer) in inquiries
        .into_iter()
        .zip(attribute(&scheduler.readers.clouds, &questions, placement).await)
    {
        if answer.status == AttributionStatus::Unknown {
            if inquiry.tries + 1 < TRIES {
                answer = Attribution {
                    status: AttributionStatus::Pending,
                    ..answer
                }
            } else {
                warn!(id = %inquiry.detection.finding.id, reason = answer.reason, "cannot tell who changed a record");
            }
        }
        with_short_timeout(store.answer_inquiry(lease, inquiry, &answer, delay)).await?;
    }
    Ok(())
}
