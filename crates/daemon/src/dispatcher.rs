//! Empties the outbox for one destination: grouped, in order, at least once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use tracing::{Instrument, error, info, info_span, warn};
use zonedrift_model::Batch;
use zonedrift_notify::{Notifier, OpenSet, SEND_TIMEOUT, Undelivered};
use zonedrift_store::{Lease, Page, Store};

use super::timeouts::{with_long_timeout, with_short_timeout};
use super::{Scheduler, stall_alerts};

const LONGEST_GROUP_WAIT: Duration = Duration::from_secs(30);
/// Slack takes one message a second.
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const LONGEST_BACKOFF_WHEN_REVOKED: Duration = Duration::from_secs(5 * 60);
const LONGEST_REPEAT_GAP: Duration = Duration::from_secs(60);
const FINDINGS_PER_PAGE: usize = 2000;
const RECORD_RETRY: Duration = Duration::from_millis(500);

pub async fn run(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    notifier: Arc<Notifier>,
) -> anyhow::Result<()> {
    let (store, name) = (&scheduler.store, &notifier.name);
    if !scheduler
        .rest(
            &lease,
            with_short_timeout(store.wait_on_takeover(name, SEND_TIMEOUT)).await?,
        )
        .await
    {
        return Ok(());
    }
    let group_wait = (scheduler.interval() / 2).min(LONGEST_GROUP_WAIT);
    let repeat_gap = scheduler.interval().min(LONGEST_REPEAT_GAP);
    let (mut backoff, mut repeated) = (SHORTEST_GAP, None::<Instant>);
    loop {
        let limit = notifier.channel.batch_limit();
        let batch = with_short_timeout(store.next_batch(&lease, name, group_wait, limit)).await?;
        let is_repeat_due =
            notifier.channel.forgets() && repeated.is_none_or(|at| at.elapsed() >= repeat_gap);
        let outcome = match batch {
            Some(batch) => {
                with_short_timeout(store.begin_attempt(&lease, name)).await?;
                let delivery = deliver(scheduler.clone(), notifier.clone(), batch);
                Some(scheduler.replica.background_tasks.spawn(delivery).await?)
            }
            None if is_repeat_due => {
                repeated = Some(Instant::now());
                Some(repeat(&scheduler, &notifier).await?)
            }
            None => None,
        };
        let pause = match outcome {
            None => scheduler.tick(),
            Some(Ok(()) | Err(Undelivered::Rejected(_))) => {
                backoff = SHORTEST_GAP;
                backoff
            }
            Some(Err(Undelivered::Busy { retry_after, .. })) => {
                backoff = (backoff * 2).min(LONGEST_BACKOFF);
                retry_after.unwrap_or(backoff / 2).max(SHORTEST_GAP)
            }
            Some(Err(Undelivered::Revoked(_))) => {
                backoff = (backoff * 2).min(LONGEST_BACKOFF_WHEN_REVOKED);
                backoff
            }
        };
        if !scheduler.rest(&lease, pause).await {
            return Ok(());
        }
    }
}

async fn deliver(
    scheduler: Arc<Scheduler>,
    notifier: Arc<Notifier>,
    batch: Batch,
) -> Result<(), Undelivered> {
    let (store, destination, alerts) = (&scheduler.store, &notifier.name, batch.alerts.len());
    let outcome = notifier
        .channel
        .send(&batch)
        .instrument(info_span!("send", destination, alerts))
        .await;
    let outcome = match outcome {
        Err(Undelivered::Rejected(cause)) if alerts > 1 && notifier.channel.takes_halves() => {
            // If this is lost, the next attempt fails in the same way.
            let _ = with_short_timeout(store.halve(destination, &batch.id)).await;
            Err(Undelivered::Busy {
                cause,
                retry_after: Some(SHORTEST_GAP),
            })
        }
        other => other,
    };
    scheduler.metrics.sent(destination, &outcome);
    match &outcome {
        Ok(()) => {
            info!(destination, alerts, "sent a message");
            // However long the database is away, giving up would mean a repeat.
            while with_short_timeout(store.delivered(destination, Some(&batch.id)))
                .await
                .is_err()
            {
                sleep(RECORD_RETRY).await;
            }
        }
        Err(failure) => note_failure(store, destination, failure, Some(&batch.id)).await,
    }
    outcome
}

/// A page at a time, since there can be too many to hold.
async fn repeat(
    scheduler: &Scheduler,
    notifier: &Notifier,
) -> anyhow::Result<Result<(), Undelivered>> {
    let (store, name, began) = (&scheduler.store, &notifier.name, Instant::now());
    let stored = with_short_timeout(store.troubles()).await?.into_iter();
    let told = stored.filter(|tracked| tracked.announced.contains(name));
    let mut troubles = Vec::from_iter(told.map(|tracked| tracked.trouble));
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
        let page = OpenSet {
            findings,
            troubles: std::mem::take(&mut troubles),
        };
        match (notifier.channel.repeat(&page).await, next) {
            (Ok(()), Some(last)) => after = last,
            (Ok(()), None) => break notifier.channel.end_unrepeated(began).await,
            (Err(failure), _) => break Err(failure),
        }
    };
    match &outcome {
        Ok(()) => with_short_timeout(store.delivered(name, None)).await?,
        Err(failure) => note_failure(store, name, failure, None).await,
    }
    Ok(outcome)
}

/// A repeat of what is open has no batch.
async fn note_failure(
    store: &Store,
    destination: &str,
    failure: &Undelivered,
    batch: Option<&str>,
) {
    let cause = failure.to_string();
    match failure {
        Undelivered::Busy { .. } => {
            warn!(
                destination,
                cause, "cannot send a message; it will be sent later"
            );
        }
        Undelivered::Revoked(_) => {
            error!(
                destination,
                cause, "a destination refuses messages; they are kept until it is mended"
            );
        }
        Undelivered::Rejected(_) if batch.is_none() => {
            error!(
                destination,
                cause, "a repeat of the open alerts was rejected"
            );
        }
        Undelivered::Rejected(_) => {
            error!(
                destination,
                cause, "a message was rejected; its alerts are parked in the outbox table"
            );
        }
    }
    let revoked = matches!(failure, Undelivered::Revoked(_));
    let parked = batch.filter(|_| matches!(failure, Undelivered::Rejected(_)));
    let retry_after = match failure {
        Undelivered::Busy { retry_after, .. } => retry_after.unwrap_or_default(),
        Undelivered::Revoked(_) | Undelivered::Rejected(_) => Duration::ZERO,
    };
    // If this is lost, the next attempt fails in the same way and records it.
    let _ =
        with_short_timeout(store.undelivered(destination, &cause, revoked, retry_after, parked))
            .await;
}
