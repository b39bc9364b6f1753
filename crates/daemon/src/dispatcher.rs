//! Delivers the outbox to one destination: batched, in order, at least once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use tracing::{Instrument, error, info, info_span, warn};
use zonedrift_model::{Batch, Thread};
use zonedrift_notify::{DeliveryError, Notifier, OpenAlerts, SEND_TIMEOUT, ThreadUpdate};
use zonedrift_store::{Lease, Page, Store};

use super::timeouts::{with_long_timeout, with_short_timeout};
use super::{Scheduler, stall_alerts};

const MAX_GROUP_WAIT: Duration = Duration::from_secs(30);
/// Slack allows one message per second.
const MIN_SEND_INTERVAL: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const MAX_BACKOFF_WHEN_REVOKED: Duration = Duration::from_secs(5 * 60);
const MAX_RESEND_INTERVAL: Duration = Duration::from_secs(60);
const FINDINGS_PER_PAGE: usize = 2000;
const RECORD_RETRY: Duration = Duration::from_millis(500);

pub async fn run(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    notifier: Arc<Notifier>,
) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let name = &notifier.name;
    if !scheduler
        .pause_between_rounds(
            &lease,
            with_short_timeout(store.wait_on_takeover(name, SEND_TIMEOUT)).await?,
        )
        .await
    {
        return Ok(());
    }
    let group_wait = (scheduler.interval() / 2).min(MAX_GROUP_WAIT);
    let resend_interval = scheduler.interval().min(MAX_RESEND_INTERVAL);
    let mut backoff = MIN_SEND_INTERVAL;
    let mut last_resend: Option<Instant> = None;
    loop {
        let limit = notifier.channel.batch_limit();
        let batch = with_short_timeout(store.next_batch(
            &lease,
            name,
            (group_wait, scheduler.policy.confirm_after.unsigned_abs()),
            limit,
        ))
        .await?;
        let is_resend_due = notifier.channel.needs_resend()
            && last_resend.is_none_or(|at| at.elapsed() >= resend_interval);
        let outcome = match batch {
            Some(batch) => {
                let threads = match notifier.channel.threaded() {
                    Some(_) => with_long_timeout(store.threads(name, &batch)).await?,
                    None => Vec::new(),
                };
                with_short_timeout(store.begin_attempt(&lease, name)).await?;
                let delivery = deliver(scheduler.clone(), notifier.clone(), batch, threads);
                Some(scheduler.replica.background_tasks.spawn(delivery).await?)
            }
            None if is_resend_due => {
                last_resend = Some(Instant::now());
                Some(resend(&scheduler, &notifier).await?)
            }
            None => None,
        };
        let pause = match outcome {
            None if scheduler
                .pause_until_woken(&lease, scheduler.tick(), &scheduler.replica.alert_queued)
                .await =>
            {
                continue;
            }
            None => return Ok(()),
            Some(Ok(()) | Err(DeliveryError::Rejected(_))) => {
                backoff = MIN_SEND_INTERVAL;
                backoff
            }
            Some(Err(DeliveryError::Retryable { retry_after, .. })) => {
                backoff = (backoff * 2).min(MAX_BACKOFF);
                retry_after.unwrap_or(backoff / 2).max(MIN_SEND_INTERVAL)
            }
            Some(Err(DeliveryError::Revoked(_))) => {
                backoff = (backoff * 2).min(MAX_BACKOFF_WHEN_REVOKED);
                backoff
            }
        };
        if !scheduler.pause_between_rounds(&lease, pause).await {
            return Ok(());
        }
    }
}

async fn deliver(
    scheduler: Arc<Scheduler>,
    notifier: Arc<Notifier>,
    batch: Batch,
    threads: Vec<(i64, Thread)>,
) -> Result<(), DeliveryError> {
    let store = &scheduler.store;
    let destination = &notifier.name;
    let alerts = batch.alerts.len();
    let sending = async {
        match notifier.channel.threaded() {
            Some(channel) => channel.send_to_thread(&batch, threads).await.map(Some),
            None => notifier.channel.send(&batch).await.map(|()| None),
        }
    };
    let outcome = sending
        .instrument(info_span!("send", destination, alerts))
        .await;
    let outcome = match outcome {
        Err(DeliveryError::Rejected(cause))
            if alerts > 1 && notifier.channel.can_split_batches() =>
        {
            // If this write fails, the next attempt is rejected too and splits the batch then.
            let _ = with_short_timeout(store.split_batch(destination, &batch.id)).await;
            Err(DeliveryError::Retryable {
                cause,
                retry_after: Some(MIN_SEND_INTERVAL),
            })
        }
        other => other,
    };
    let (update, outcome) = match outcome {
        Ok(update) => (update, Ok(())),
        Err(failure) => (None, Err(failure)),
    };
    scheduler.metrics.sent(destination, &outcome);
    match &outcome {
        Ok(()) => {
            info!(destination, alerts, "sent a message");
            // Retry for as long as the database is down, because an unrecorded message would be
            // sent again.
            while record_success(store, destination, &batch, update.as_ref())
                .await
                .is_err()
            {
                sleep(RECORD_RETRY).await;
            }
        }
        Err(failure) => record_failure(store, destination, failure, Some(&batch.id)).await,
    }
    outcome
}

/// If only the alerts of one thread were sent, the rest of the batch stays in the outbox.
async fn record_success(
    store: &Store,
    destination: &str,
    batch: &Batch,
    update: Option<&ThreadUpdate>,
) -> anyhow::Result<()> {
    let Some(ThreadUpdate {
        delivered,
        id,
        thread,
    }) = update
    else {
        return with_short_timeout(store.record_delivery(destination, Some(&batch.id))).await;
    };
    let rows = Vec::from_iter(delivered.iter().map(|position| batch.rows[*position]));
    with_short_timeout(store.record_delivery_to_thread(destination, &rows, *id, thread)).await
}

/// Resends all open alerts, a page at a time to limit memory.
async fn resend(
    scheduler: &Scheduler,
    notifier: &Notifier,
) -> anyhow::Result<Result<(), DeliveryError>> {
    let store = &scheduler.store;
    let name = &notifier.name;
    let began = Instant::now();
    let stored = with_short_timeout(store.troubles()).await?.into_iter();
    let announced = stored.filter(|tracked| tracked.announced.contains(name));
    let mut troubles = Vec::from_iter(announced.map(|tracked| tracked.trouble));
    if scheduler
        .policy
        .routes
        .iter()
        .any(|route| route.troubles && route.destination == *name)
    {
        troubles.extend(stall_alerts::troubles_for(
            notifier,
            &scheduler.stalls_past_blind_after(),
        ));
    }
    let mut after = String::new();
    let outcome = loop {
        let Page {
            items: findings,
            next,
            ..
        } = with_long_timeout(store.announced_to(name, &after, FINDINGS_PER_PAGE)).await?;
        let page = OpenAlerts {
            findings,
            troubles: std::mem::take(&mut troubles),
        };
        match (notifier.channel.resend(&page).await, next) {
            (Ok(()), Some(last)) => after = last,
            (Ok(()), None) => break notifier.channel.resolve_stale(began).await,
            (Err(failure), _) => break Err(failure),
        }
    };
    match &outcome {
        Ok(()) => with_short_timeout(store.record_delivery(name, None)).await?,
        Err(failure) => record_failure(store, name, failure, None).await,
    }
    Ok(outcome)
}

/// Logs and records a failed delivery. `batch` is `None` for a resend of the open alerts.
async fn record_failure(
    store: &Store,
    destination: &str,
    failure: &DeliveryError,
    batch: Option<&str>,
) {
    let cause = failure.to_string();
    match failure {
        DeliveryError::Retryable { .. } => {
            warn!(
                destination,
                cause, "cannot send a message; it will be sent later"
            );
        }
        DeliveryError::Revoked(_) => {
            error!(
                destination,
                cause, "a destination refuses messages; they are kept until it is fixed"
            );
        }
        DeliveryError::Rejected(_) if batch.is_none() => {
            error!(
                destination,
                cause, "a repeat of the open alerts was rejected"
            );
        }
        DeliveryError::Rejected(_) => {
            error!(
                destination,
                cause, "a message was rejected; its alerts are parked in the outbox table"
            );
        }
    }
    let revoked = matches!(failure, DeliveryError::Revoked(_));
    let parked = batch.filter(|_| matches!(failure, DeliveryError::Rejected(_)));
    let retry_after = match failure {
        DeliveryError::Retryable { retry_after, .. } => retry_after.unwrap_or_default(),
        DeliveryError::Revoked(_) | DeliveryError::Rejected(_) => Duration::ZERO,
    };
    // If this write fails, the next failed attempt records the error.
    let _ = with_short_timeout(store.record_failed_delivery(
        destination,
        &cause,
        revoked,
        retry_after,
        parked,
    ))
    .await;
}
