//! Alerts about stalled jobs. These alerts bypass the outbox, since the database or the dispatcher
//! may be what has stalled.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::Timestamp;
use tracing::warn;
use zonedrift_model::{Alert, Batch, Trouble, TroubleKind};
use zonedrift_notify::Notifier;
use zonedrift_store::Lease;

use super::Scheduler;
use super::timeouts::with_short_timeout;
use super::watchdog::{DATABASE, StalledJob, delivery_job_name};

/// Longer than a round in which every message times out.
const LEASE_DURATION: Duration = Duration::from_secs(60);
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long to wait before retrying a failed send, or resending to a destination whose alerts
/// expire.
const RESEND_INTERVAL: Duration = Duration::from_secs(30);

/// Which stalls this replica has alerted each destination about.
#[derive(Default)]
pub struct StallAnnouncements {
    by_destination: HashMap<String, DestinationState>,
    /// Stops other replicas from sending the same alerts.
    lease: Option<Lease>,
}

#[derive(Default)]
struct DestinationState {
    /// The stalls that this destination was alerted about, and so needs a resolution for.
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
        let is_leader = !stalls.is_empty() && announced.try_to_lead(&scheduler, &stalls).await;
        let receives_stalls = |notifier: &&Arc<Notifier>| {
            scheduler
                .policy
                .routes
                .iter()
                .any(|route| route.troubles && route.destination == notifier.name)
        };
        let rounds = scheduler
            .notifiers
            .iter()
            .filter(receives_stalls)
            .map(|notifier| {
                let mut state = announced
                    .by_destination
                    .remove(&notifier.name)
                    .unwrap_or_default();
                let current = troubles_for(notifier, &stalls);
                async move {
                    state.send_changes(notifier, current, is_leader).await;
                    (notifier.name.clone(), state)
                }
            });
        announced.by_destination = join_all(Vec::from_iter(rounds)).await.into_iter().collect();
        if !scheduler.pause(CHECK_INTERVAL).await {
            return;
        }
    }
}

/// The stalls to send to a destination, except the failure of that destination itself.
pub fn troubles_for(notifier: &Notifier, stalls: &[StalledJob]) -> Vec<Trouble> {
    let others = stalls
        .iter()
        .filter(|stall| stall.job != delivery_job_name(&notifier.name));
    let trouble = |StalledJob {
                       job, since, cause, ..
                   }: &StalledJob| Trouble {
        kind: TroubleKind::Stalled,
        source: job.clone(),
        zone_name: None,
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

impl StallAnnouncements {
    /// Whether this replica should send new stall alerts. The lease picks one replica; without the
    /// database, all of them send.
    async fn try_to_lead(&mut self, scheduler: &Scheduler, stalls: &[StalledJob]) -> bool {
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

impl DestinationState {
    async fn send_changes(
        &mut self,
        notifier: &Notifier,
        mut current: Vec<Trouble>,
        is_leader: bool,
    ) {
        let is_due = self
            .last_attempt
            .is_none_or(|at| at.elapsed() >= RESEND_INTERVAL);
        let is_in = |list: &[Trouble], trouble: &Trouble| {
            list.iter().any(|each| each.source == trouble.source)
        };
        current.retain(|trouble| is_leader || is_in(&self.troubles, trouble));
        let should_resend = is_due && notifier.channel.needs_resend();
        let begun = current
            .iter()
            .filter(|each| should_resend || !is_in(&self.troubles, each));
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
            rows: Vec::new(),
        };
        let outcome = notifier.channel.send(&batch).await;
        self.last_attempt = Some(Instant::now());
        self.has_failed = outcome.is_err();
        match outcome {
            Ok(()) => self.troubles = current,
            Err(cause) => {
                warn!(destination = notifier.name, %cause, "cannot send the alert about a stalled job");
            }
        }
    }
}
