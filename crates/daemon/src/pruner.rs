//! Deletes old history, under a lease of its own, so that no alert ever waits for it.

use std::sync::Arc;
use std::time::Duration;

use zonedrift_store::Lease;

use super::Scheduler;
use super::timeouts::with_long_timeout;

const PRUNE_EVERY: Duration = Duration::from_secs(60 * 60);
const BETWEEN_BATCHES: Duration = Duration::from_millis(100);

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease) -> anyhow::Result<()> {
    let Scheduler {
        store,
        retention,
        history_retention,
        ..
    } = &*scheduler;
    loop {
        let has_more =
            with_long_timeout(store.prune(&lease, *retention, &scheduler.destinations())).await?
                || with_long_timeout(store.prune_history(&lease, *history_retention)).await?;
        let pause = if has_more {
            BETWEEN_BATCHES
        } else {
            PRUNE_EVERY
                .min(*retention)
                .min(*history_retention)
                .max(scheduler.tick())
        };
        if !scheduler.pause_between_rounds(&lease, pause).await {
            return Ok(());
        }
    }
}
