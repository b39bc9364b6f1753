//! Reads sources as they fall due, each under a lease of its own, and only stores what it read.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tracing::{Instrument, debug, info, info_span, warn};
use zonedrift_store::{Lease, Schedule};

use super::Scheduler;
use super::deadline::{patiently, promptly};
use super::lease::{Failures, TERM};

/// Most of them only wait for their budget. Each lane has a far lower limit of its own.
const READS_AT_ONCE: usize = 256;
const SLOW_AFTER: Duration = Duration::from_secs(10);

pub async fn run(scheduler: Arc<Scheduler>) {
    let mut collector = Collector {
        scheduler: scheduler.clone(),
        schedule: None,
        reads: JoinSet::new(),
        being_read: HashSet::new(),
    };
    let mut failures = Failures::default();
    while !scheduler.stop.is_cancelled() {
        failures.note("collect", collector.claim_due_sources().await);
        let first = tokio::select! {
            Some(finished) = collector.reads.join_next() => Some(finished),
            _ = scheduler.pause(scheduler.tick()) => None,
        };
        let others = std::iter::from_fn(|| collector.reads.try_join_next());
        for finished in first.into_iter().chain(others) {
            // A read that panics ends the daemon, which would otherwise never read that source again.
            let Ok((job, outcome)) = finished else { return };
            failures.note(&job, outcome);
            collector.being_read.remove(&job);
        }
    }
    while collector.reads.join_next().await.is_some() {}
}

struct Collector {
    scheduler: Arc<Scheduler>,
    schedule: Option<Schedule>,
    reads: JoinSet<(String, anyhow::Result<()>)>,
    being_read: HashSet<String>,
}

impl Collector {
    async fn claim_due_sources(&mut self) -> anyhow::Result<()> {
        let (store, interval) = (&self.scheduler.store, self.scheduler.interval());
        let schedule = match self.schedule {
            Some(schedule) => schedule,
            None => *self.schedule.insert(Schedule {
                interval,
                slow_after: interval.min(SLOW_AFTER),
                since: promptly(store.now()).await?,
            }),
        };
        for job in promptly(store.due(schedule, READS_AT_ONCE - self.reads.len())).await? {
            if self.being_read.contains(&job) {
                continue;
            }
            let Some(lease) = promptly(store.acquire(&job, TERM)).await? else { continue };
            self.being_read.insert(job.clone());
            let scheduler = self.scheduler.clone();
            self.reads.spawn(async move {
                let recorded = scheduler.under(&lease, collect(&scheduler, &lease, schedule)).await;
                // It is still due, and perhaps for a replica with another config to read.
                if !matches!(recorded, Ok(true)) {
                    scheduler.pause(2 * scheduler.tick()).await;
                }
                (job, recorded.map(drop))
            });
        }
        Ok(())
    }
}

/// Returns whether a read was recorded. Only a change in health is logged above debug level.
async fn collect(scheduler: &Scheduler, lease: &Lease, schedule: Schedule) -> anyhow::Result<bool> {
    let Some(turn) = promptly(scheduler.store.begin_read(lease, schedule)).await? else {
        return Ok(false);
    };
    let (began, source) = (Instant::now(), &turn.target.source.name);
    let read = scheduler.readers.read(&turn.target, turn.memo.clone());
    let read = scheduler.stop.run_until_cancelled(read.instrument(info_span!("read", source)));
    let Some(outcome) = read.await.flatten() else { return Ok(false) };
    scheduler.metrics.read(turn.target.source.kind, &outcome.result, began.elapsed());

    let error_before =
        patiently(scheduler.store.finish_read(lease, &turn, &outcome, schedule)).await?;
    match (error_before, outcome.result.error()) {
        (before, Some(error)) if before.as_ref() != Some(&error) => {
            warn!(source, error, "cannot read a source")
        }
        (Some(_), None) => info!(source, "a source can be read again"),
        (_, error) => debug!(source, healthy = error.is_none(), "read a source"),
    }
    Ok(true)
}
