//! Reads sources when they are due, each under its own lease, and stores the snapshots. It compares
//! nothing.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{JoinError, JoinSet};
use tracing::{Instrument, debug, info, info_span, warn};
use zonedrift_engine::history::fingerprint;
use zonedrift_store::{Lease, Schedule};

use super::Scheduler;
use super::failures::Failures;
use super::lease::LEASE_DURATION;
use super::timeouts::{with_long_timeout, with_short_timeout};
use crate::gate::Queue;

/// Most of these reads are just waiting on a rate limit. Each lane has its own, much lower limit.
const MAX_CONCURRENT_READS: usize = 256;
const SLOW_AFTER: Duration = Duration::from_secs(10);

/// After a reload it starts no new reads, but finishes those in progress.
pub async fn run(scheduler: Arc<Scheduler>) {
    scheduler
        .stop
        .run_until_cancelled(scheduler.replica.migrated.wait())
        .await;
    let mut collector = Collector {
        scheduler: scheduler.clone(),
        configured_at: Instant::now(),
        reads: JoinSet::new(),
        being_read: HashSet::new(),
        failures: Failures::default(),
    };
    while !scheduler.stop.is_cancelled() {
        let began = Instant::now();
        let claimed = collector.claim_due_sources().await;
        collector
            .failures
            .record(&scheduler, "collect", claimed, began.elapsed());
        tokio::select! {
            Some(finished) = collector.reads.join_next() => collector.finish(finished),
            () = scheduler.replica.read_requested.notified() => {}
            _ = scheduler.pause(scheduler.tick()) => {}
        }
        while let Some(finished) = collector.reads.try_join_next() {
            collector.finish(finished);
        }
    }
    while let Some(finished) = collector.reads.join_next().await {
        collector.finish(finished);
    }
}

/// The job, how it went, and how long it took.
type Finished = (String, anyhow::Result<()>, Duration);

struct Collector {
    scheduler: Arc<Scheduler>,
    configured_at: Instant,
    reads: JoinSet<Finished>,
    being_read: HashSet<String>,
    failures: Failures,
}

impl Collector {
    /// A panic in a read is propagated and stops the daemon, which would otherwise never read that
    /// source again.
    fn finish(&mut self, finished: Result<Finished, JoinError>) {
        match finished.map_err(JoinError::try_into_panic) {
            Ok((job, outcome, took)) => {
                self.failures.record(&self.scheduler, &job, outcome, took);
                self.being_read.remove(&job);
            }
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_cancelled)) => {}
        }
    }

    async fn claim_due_sources(&mut self) -> anyhow::Result<()> {
        let store = &self.scheduler.store;
        let interval = self.scheduler.interval();
        let schedule = Schedule {
            interval,
            slow_after: interval.min(SLOW_AFTER),
            configured_at: self.configured_at,
            polling_since: self.scheduler.replica.clock.watching_since(),
            lease_term: LEASE_DURATION,
        };
        let of_names = with_short_timeout(store.due_name_reads(schedule)).await?;
        let of_sources = with_short_timeout(store.due(
            schedule,
            MAX_CONCURRENT_READS.saturating_sub(self.reads.len()),
        ))
        .await?;
        let of_names = of_names.into_iter().map(|job| (job, true));
        for (job, is_by_name) in of_names.chain(of_sources.into_iter().map(|job| (job, false))) {
            if self.being_read.contains(&job) {
                continue;
            }
            let Some(lease) = with_short_timeout(store.acquire(&job, LEASE_DURATION)).await? else {
                continue;
            };
            self.being_read.insert(job.clone());
            let scheduler = self.scheduler.clone();
            self.reads.spawn(async move {
                let began = Instant::now();
                let recorded = if is_by_name {
                    scheduler
                        .run_with_lease(&lease, collect_names(&scheduler, &lease))
                        .await
                } else {
                    scheduler
                        .run_with_lease(&lease, collect(&scheduler, &lease, schedule))
                        .await
                };
                // The source is still due. Pause, so that a replica with a different config gets a
                // chance to read it.
                if !matches!(recorded, Ok(true)) {
                    scheduler.pause(2 * scheduler.tick()).await;
                }
                (job, recorded.map(drop), began.elapsed())
            });
        }
        Ok(())
    }
}

/// Returns whether a read was recorded. Only a change in health is logged above debug level.
async fn collect(scheduler: &Scheduler, lease: &Lease, schedule: Schedule) -> anyhow::Result<bool> {
    let Some(started) = with_short_timeout(scheduler.store.begin_read(lease, schedule)).await?
    else {
        return Ok(false);
    };
    let began = Instant::now();
    let source = &started.target.source.name;
    let queue = if started.is_urgent {
        Queue::Urgent
    } else {
        Queue::Polls
    };
    let read = queue.run(scheduler.readers.read(
        &started.target,
        started.memo.clone(),
        &started.known,
    ));
    let read = scheduler
        .replica
        .shutdown
        .run_until_cancelled(read.instrument(info_span!("read", source)));
    let Some(outcome) = read.await.flatten() else {
        return Ok(false);
    };
    scheduler
        .metrics
        .read(started.target.source.kind, &outcome.result, began.elapsed());

    let before = with_long_timeout(scheduler.store.finish_read(
        lease,
        &started,
        &outcome,
        schedule,
        fingerprint,
    ))
    .await?;
    if started.is_urgent {
        scheduler.replica.urgent_read_stored.notify_one();
    }
    if let Some(error) = outcome
        .lock_error
        .as_ref()
        .filter(|_| before.lock_error != outcome.lock_error)
    {
        warn!(
            source,
            error, "cannot read a state's lock, so an apply under way may be alerted"
        );
    }
    match (before.error, outcome.result.error()) {
        (before, Some(error)) if before.as_ref() != Some(&error) => {
            warn!(source, error, "cannot read a source");
        }
        (Some(_), None) => info!(source, "a source can be read again"),
        (_, error) => debug!(source, healthy = error.is_none(), "read a source"),
    }
    Ok(true)
}

/// Reads the due names of one zone. They are then no longer due, unless a listing was stored meanwhile.
async fn collect_names(scheduler: &Scheduler, lease: &Lease) -> anyhow::Result<bool> {
    let Some(started) = with_long_timeout(scheduler.store.begin_name_read(lease)).await? else {
        return Ok(true);
    };
    let source = started.zone.id.source();
    let read = Queue::Names.run(
        scheduler
            .readers
            .clouds
            .records_named(&started.zone, &started.names),
    );
    let read = read.instrument(info_span!("read", source = source.name));
    let Some(records) = scheduler.replica.shutdown.run_until_cancelled(read).await else {
        return Ok(false);
    };
    let records = records.inspect_err(
        |cause| debug!(source = source.name, %cause, "cannot read names, so their zone is listed"),
    );
    scheduler
        .metrics
        .read_names(source.kind, started.names.len());
    with_long_timeout(scheduler.store.finish_name_read(
        lease,
        &started,
        records.ok().as_ref(),
        fingerprint,
    ))
    .await?;
    scheduler.replica.urgent_read_stored.notify_one();
    Ok(true)
}
