//! Receives the events of one queue, and makes what they are about due.

use std::sync::Arc;
use std::time::Duration;

use tracing::{info, warn};
use zonedrift_engine::history::fingerprint;
use zonedrift_sources::{EventQueue, Failure, QueueMessage};
use zonedrift_store::Lease;

use crate::Scheduler;
use crate::timeouts::with_short_timeout;

const RETRY_AFTER: Duration = Duration::from_secs(5);

pub async fn run(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    queue: Arc<dyn EventQueue>,
) -> anyhow::Result<()> {
    let (source, mut last_error) = (queue.name(), None);
    // Until the queue is known to be healthy, a receive does not wait, so that its health shows soon.
    let mut is_healthy = false;
    loop {
        // A receive that is cancelled may hide its messages for a while, but does not lose them.
        let Some(received) = scheduler
            .stop
            .run_until_cancelled(queue.receive(is_healthy))
            .await
        else {
            return Ok(());
        };
        let outcome: Result<bool, Failure> = match received {
            Ok(messages) if messages.is_empty() => Ok(false),
            Ok(messages) => {
                store_notices(&scheduler, &source, &messages).await?;
                queue.acknowledge(&messages).await.map(|()| true)
            }
            Err(failure) => Err(failure),
        };
        let error = outcome.as_ref().err().map(ToString::to_string);
        match (&last_error, &error) {
            (before, Some(error)) if before.as_ref() != Some(error) => {
                warn!(source, error, "cannot read a source");
            }
            (Some(_), None) => info!(source, "a source can be read again"),
            _ => {}
        }
        let is_listed =
            with_short_timeout(scheduler.store.set_queue_health(&source, error.as_deref())).await?;
        is_healthy = is_listed && error.is_none();
        last_error = error;
        let pause = match outcome {
            Ok(true) => Duration::ZERO,
            Ok(false) => scheduler.tick() / 10,
            Err(_) => RETRY_AFTER.min(scheduler.interval()),
        };
        if !scheduler.pause_between_rounds(&lease, pause).await {
            return Ok(());
        }
    }
}

async fn store_notices(
    scheduler: &Scheduler,
    source: &str,
    messages: &[QueueMessage],
) -> anyhow::Result<()> {
    let notices = Vec::from_iter(
        messages
            .iter()
            .flat_map(|message| message.notices.iter().flatten().cloned()),
    );
    with_short_timeout(scheduler.store.request_reads_for(&notices)).await?;
    scheduler.replica.read_requested.notify_one();
    with_short_timeout(scheduler.store.record_announcements(&notices, fingerprint)).await?;
    messages
        .iter()
        .for_each(|message| scheduler.metrics.received(source, message));
    if messages.iter().any(|message| message.notices.is_none()) {
        warn!(
            source,
            "dropped a message in an unknown format; check what is sent to the queue"
        );
    }
    Ok(())
}
