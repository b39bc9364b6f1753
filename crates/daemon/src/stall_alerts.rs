//! Tells people of work that is not getting done. These alerts bypass the outbox, since the
//! database or the job that empties the outbox may be what has stalled.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::Timestamp;
use tracing::warn;
use zonedrift_model::Batch;
use zonedrift_model::{Alert, Trouble, TroubleKind};
use zonedrift_notify::Notifier;
use zonedrift_store::Lease;

use super::Scheduler;
use super::timeouts::with_short_timeout;
use super::watchdog::{DATABASE, StalledJob, delivery_to};

/// Outlasts a round in which every message times out.
const LEASE_DURATION: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// After a failure, and for a destination that forgets what it is not told again.
const REPEAT_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Announced {
    by_destination: HashMap<String, Told>,
    /// Keeps the other replicas from saying the same.
    lease: Option<Lease>,
}

#[derive(Default)]
struct Told {
    /// The stalls that it knows of, and so must hear the end of.
    troubles: Vec<Trouble>,
    last_attempt: Option<Instant>,
    has_failed: bool,
}

pub async fn run(scheduler: Arc<Scheduler>) {
    let turn = scheduler.replica.announced_stalls.lock();
    let Some(mut announced) = scheduler.stop.run_until_cancelled(turn).await else {
        return;
    };
    loop {
        let stalls = scheduler.stalls_past_blind_after();
        let is_speaker = !stalls.is_empty() && announced.takes_the_lease(&scheduler, &stalls).await;
        let wants_them = |notifier: &&Arc<Notifier>| {
            scheduler
                .policy
                .routes
                .iter()
                .any(|route| route.troubles && route.destination == notifier.name)
        };
        let rounds = scheduler
            .notifiers
            .iter()
            .filter(wants_them)
            .map(|notifier| {
                let mut told = announced
                    .by_destination
                    .remove(&notifier.name)
                    .unwrap_or_default();
                let current = troubles_for(notifier, &stalls);
                async move {
                    told.bring_up_to_date(notifier, current, is_speaker).await;
                    (notifier.name.clone(), told)
                }
            });
        announced.by_destination = join_all(Vec::from_iter(rounds)).await.into_iter().collect();
        if !scheduler.pause(LOOK_EVERY).await {
            return;
        }
    }
}

/// A destination that is down cannot be told that it is.
pub fn troubles_for(notifier: &Notifier, stalls: &[StalledJob]) -> Vec<Trouble> {
    let others = stalls
        .iter()
        .filter(|stall| stall.job != delivery_to(&notifier.name));
    let trouble = |StalledJob {
                       job, since, cause, ..
                   }: &StalledJob| Trouble {
        kind: TroubleKind::Stalled,
        source: job.clone(),
        since: *since,
        message: format!("{} Cause: {cause}", consequence(job)),
    };
    others.map(trouble).collect()
}

fn consequence(job: &str) -> &'static str {
    match job.split(':').next().unwrap_or(job) {
        DATABASE => "A replica cannot use the database, so it neither reads, compares nor alerts.",
        "evaluate" => "No finding is opened or resolved.",
        "collect" | "read" => "Sources are not being read.",
        "notify" | "deliver" => "Alerts are not reaching this destination.",
        "prune" => "Old history is not being deleted.",
        _ => "This job keeps failing.",
    }
}

impl Announced {
    /// Without the database the replicas cannot agree on one, so each speaks.
    async fn takes_the_lease(&mut self, scheduler: &Scheduler, stalls: &[StalledJob]) -> bool {
        let store = &scheduler.store;
        if stalls.iter().any(|stall| stall.job == DATABASE) {
            return true;
        }
        if let Some(lease) = &self.lease
            && with_short_timeout(store.renew(lease, LEASE_DURATION))
                .await
                .is_ok()
        {
            return true;
        }
        match with_short_timeout(store.acquire("announce stalls", LEASE_DURATION)).await {
            Ok(lease) => {
                self.lease = lease;
                self.lease.is_some()
            }
            Err(_) => true,
        }
    }
}

impl Told {
    async fn bring_up_to_date(
        &mut self,
        notifier: &Notifier,
        mut current: Vec<Trouble>,
        is_speaker: bool,
    ) {
        let is_due = self
            .last_attempt
            .is_none_or(|at| at.elapsed() >= REPEAT_AFTER);
        let is_in = |list: &[Trouble], trouble: &Trouble| {
            list.iter().any(|each| each.source == trouble.source)
        };
        current.retain(|trouble| is_speaker || is_in(&self.troubles, trouble));
        let repeats = is_due && notifier.channel.forgets();
        let begun = current
            .iter()
            .filter(|each| repeats || !is_in(&self.troubles, each));
        let ended = self.troubles.iter().filter(|each| !is_in(&current, each));
        let alerts = begun
            .cloned()
            .map(Alert::TroubleBegan)
            .chain(ended.cloned().map(Alert::TroubleEnded));
        let alerts = Vec::from_iter(alerts.map(|alert| (Timestamp::now(), alert)));
        if alerts.is_empty() || self.has_failed && !is_due {
            return;
        }
        let batch = Batch {
            id: format!("msg_{:032x}", fastrand::u128(..)),
            alerts,
        };
        let outcome = notifier.channel.send(&batch).await;
        (self.last_attempt, self.has_failed) = (Some(Instant::now()), outcome.is_err());
        match outcome {
            Ok(()) => self.troubles = current,
            Err(cause) => {
                warn!(destination = notifier.name, %cause, "cannot send word of a stalled job");
            }
        }
    }
}
