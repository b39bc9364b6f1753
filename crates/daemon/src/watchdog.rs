//! Notices work that is not getting done. It runs in every replica and under no lease, since the
//! database may be what has failed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::{info, warn};
use zonedrift_model::Stall;
use zonedrift_store::JobFailure;

use super::timeouts::with_short_timeout;
use super::{Scheduler, evaluator};

pub const DATABASE: &str = "database";
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// Longer than it takes another replica to take a job over.
const SHORTEST_STALL: Duration = Duration::from_secs(15);
/// Past `blind_after`, if no later message gets through. Nothing else would end that stall.
const REJECTION_SHOWN_FOR: Duration = Duration::from_secs(10 * 60);

/// A job that is not getting done, and for how long.
#[derive(Clone, Debug)]
pub struct StalledJob {
    pub job: String,
    /// When this replica first noticed.
    pub since: Timestamp,
    pub cause: String,
    /// The same moment, by a clock that cannot be set.
    stopwatch: Instant,
    /// Until it was last seen. A replica that wakes from a freeze must look again before it speaks.
    lasted: Duration,
}

impl From<StalledJob> for Stall {
    fn from(
        StalledJob {
            job, since, cause, ..
        }: StalledJob,
    ) -> Self {
        Self { job, since, cause }
    }
}

impl StalledJob {
    pub(super) fn outlasts_a_takeover(&self) -> bool {
        self.lasted >= SHORTEST_STALL
    }
}

/// The job of getting a destination to accept its alerts.
pub fn delivery_to(destination: &str) -> String {
    format!("deliver:{destination}")
}

impl Scheduler {
    /// The stalls that people are told of, and that stop the heartbeat.
    pub(super) fn stalls_past_blind_after(&self) -> Vec<StalledJob> {
        let mut stalls = self.replica.stalls();
        stalls.retain(|stall| stall.lasted >= self.policy.blind_after.unsigned_abs());
        stalls
    }
}

pub async fn run(scheduler: Arc<Scheduler>) {
    let turn = scheduler.replica.turn_at("watch");
    let Some(_turn) = scheduler.stop.run_until_cancelled(turn).await else {
        return;
    };
    loop {
        let Some(causes) = scheduler
            .replica
            .shutdown
            .run_until_cancelled(look(&scheduler))
            .await
        else {
            return;
        };
        scheduler
            .replica
            .stalls
            .send_modify(|stalls| update(stalls, causes));
        if !scheduler.pause(LOOK_EVERY).await {
            return;
        }
    }
}

/// The cause of each stall, by job.
async fn look(scheduler: &Scheduler) -> anyhow::Result<BTreeMap<String, String>> {
    let (store, mut causes) = (&scheduler.store, BTreeMap::new());
    with_short_timeout(store.ping()).await?;
    if !scheduler.replica.migrated.initialized() {
        causes.insert(
            evaluator::JOB.to_owned(),
            "the database has not been migrated yet".to_owned(),
        );
        return Ok(causes);
    }
    if !scheduler.replica.clock.read(store).await?.is_up_to_date {
        causes.insert(
            evaluator::JOB.to_owned(),
            "no evaluation has finished lately".to_owned(),
        );
    }
    let failures = with_short_timeout(store.failing_jobs()).await?;
    causes.extend(
        failures
            .into_iter()
            .map(|JobFailure { job, error }| (job, error)),
    );
    let lately = scheduler.policy.blind_after.unsigned_abs() + REJECTION_SHOWN_FOR;
    let failing =
        with_short_timeout(store.failing_destinations(&scheduler.destinations(), lately)).await?;
    causes.extend(
        failing
            .into_iter()
            .map(|(name, error)| (delivery_to(&name), error)),
    );
    Ok(causes)
}

fn update(stalls: &mut Vec<StalledJob>, causes: anyhow::Result<BTreeMap<String, String>>) {
    let causes = causes.unwrap_or_else(|error| {
        // Without the database, none of the others is known to have ended.
        let lasting = stalls.iter().filter(|stall| stall.outlasts_a_takeover());
        let others = lasting.map(|stall| (stall.job.clone(), stall.cause.clone()));
        others
            .chain([(DATABASE.to_owned(), format!("{error:#}"))])
            .collect()
    });
    let before = std::mem::take(stalls);
    let mut before =
        BTreeMap::from_iter(before.into_iter().map(|stall| (stall.job.clone(), stall)));
    for (job, cause) in causes {
        let known = before.remove(&job);
        // The other jobs log their own errors.
        if job == DATABASE && known.as_ref().is_none_or(|known| known.cause != cause) {
            warn!(cause, "cannot use the database");
        }
        let (since, stopwatch) = known.map_or_else(
            || (Timestamp::now(), Instant::now()),
            |known| (known.since, known.stopwatch),
        );
        stalls.push(StalledJob {
            job,
            since,
            cause,
            stopwatch,
            lasted: stopwatch.elapsed(),
        });
    }
    if before.contains_key(DATABASE) {
        info!("the database can be used again");
    }
}
