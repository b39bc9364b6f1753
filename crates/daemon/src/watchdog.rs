//! Detects stalled jobs. It runs on every replica without a lease, since the database may be what
//! has failed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::{info, warn};
use zonedrift_model::Stall;
use zonedrift_store::JobFailure;

use super::timeouts::with_short_timeout;
use super::{Scheduler, evaluator};

/// The job name under which a database outage is reported.
pub const DATABASE: &str = "database";
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// Longer than it takes another replica to take a job over.
const MIN_STALL_DURATION: Duration = Duration::from_secs(15);
/// How long past `blind_after` a rejected message counts as a stall. Without a limit, the stall
/// would last until another message was delivered.
const REJECTION_SHOWN_FOR: Duration = Duration::from_secs(10 * 60);

/// A job that keeps failing or is overdue.
#[derive(Clone, Debug)]
pub struct StalledJob {
    pub job: String,
    /// When this replica first noticed.
    pub since: Timestamp,
    pub cause: String,
    /// The same moment on the monotonic clock.
    first_seen: Instant,
    /// Its duration at the last check. A replica that resumes after a freeze must check again
    /// before it alerts.
    duration: Duration,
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
    pub(super) fn is_reportable(&self) -> bool {
        self.duration >= MIN_STALL_DURATION
    }
}

/// The job name under which a failing destination is reported.
pub fn delivery_job_name(destination: &str) -> String {
    format!("deliver:{destination}")
}

impl Scheduler {
    /// The stalls that have lasted long enough to be alerted, and to stop the heartbeat.
    pub(super) fn stalls_past_blind_after(&self) -> Vec<StalledJob> {
        let mut stalls = self.replica.stalls();
        stalls.retain(|stall| stall.duration >= self.policy.blind_after.unsigned_abs());
        stalls
    }
}

pub async fn run(scheduler: Arc<Scheduler>) {
    let job_lock = scheduler.replica.lock_job("watch");
    let Some(_job_lock) = scheduler.stop.run_until_cancelled(job_lock).await else {
        return;
    };
    loop {
        let Some(causes) = scheduler
            .replica
            .shutdown
            .run_until_cancelled(find_stalls(&scheduler))
            .await
        else {
            return;
        };
        scheduler
            .replica
            .stalls
            .send_modify(|stalls| update(stalls, causes));
        if !scheduler.pause(CHECK_INTERVAL).await {
            return;
        }
    }
}

/// The cause of each stall, by job.
async fn find_stalls(scheduler: &Scheduler) -> anyhow::Result<BTreeMap<String, String>> {
    let store = &scheduler.store;
    let mut causes = BTreeMap::new();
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
    let rejected_within = scheduler.policy.blind_after.unsigned_abs() + REJECTION_SHOWN_FOR;
    let failing =
        with_short_timeout(store.failing_destinations(&scheduler.destinations(), rejected_within))
            .await?;
    causes.extend(
        failing
            .into_iter()
            .map(|(name, error)| (delivery_job_name(&name), error)),
    );
    Ok(causes)
}

fn update(stalls: &mut Vec<StalledJob>, causes: anyhow::Result<BTreeMap<String, String>>) {
    let causes = causes.unwrap_or_else(|error| {
        // Without the database the other stalls cannot be checked, so keep those that were already
        // reported.
        let lasting = stalls.iter().filter(|stall| stall.is_reportable());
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
        let (since, first_seen) = known.map_or_else(
            || (Timestamp::now(), Instant::now()),
            |known| (known.since, known.first_seen),
        );
        stalls.push(StalledJob {
            job,
            since,
            cause,
            first_seen,
            duration: first_seen.elapsed(),
        });
    }
    if before.contains_key(DATABASE) {
        info!("the database can be used again");
    }
}
