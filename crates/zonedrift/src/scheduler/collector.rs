//! Reads the sources of one rate limit as they fall due, and only stores what it read.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::task::JoinSet;
use tracing::{debug, info, warn};
use zonedrift_sources::Collector;
use zonedrift_store::{Due, Lease};

use super::Scheduler;
use crate::readers::CONCURRENT_READS;

pub async fn run(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    collector: Collector,
) -> anyhow::Result<()> {
    let mut reads = JoinSet::new();
    let mut being_read = BTreeSet::new();
    loop {
        let (busy, room) =
            (Vec::from_iter(being_read.iter().cloned()), CONCURRENT_READS - being_read.len());
        for due in
            scheduler.store.due(&lease, collector.into(), scheduler.interval, &busy, room).await?
        {
            being_read.insert(due.target.source.name.clone());
            reads.spawn(collect(scheduler.clone(), lease.clone(), due));
        }
        tokio::select! {
            Some(finished) = reads.join_next() => drop(being_read.remove(&finished??)),
            running = scheduler.pause(scheduler.tick()) => if !running { return Ok(()) },
        }
    }
}

/// Returns the source's name. Only a change in its health is logged above debug level.
async fn collect(scheduler: Arc<Scheduler>, lease: Lease, due: Due) -> anyhow::Result<String> {
    let outcome = scheduler.readers.read(&due.target).await;
    let error_before = scheduler.store.record(&lease, &due, &outcome, scheduler.interval).await?;
    let source = due.target.source.name;
    match (&error_before, &outcome.error) {
        (before, Some(error)) if *before != outcome.error => {
            warn!(source, error, "cannot read a source")
        }
        (Some(_), None) => info!(source, "a source can be read again"),
        _ => debug!(source, healthy = outcome.error.is_none(), "read a source"),
    }
    Ok(source)
}
