//! Empties the outbox for one destination: grouped, in order, at least once.

use std::sync::Arc;
use std::time::Duration;

use tracing::{error, info, warn};
use zonedrift_store::Lease;

use super::Scheduler;
use crate::notify::{Notifier, Undelivered};

const LONGEST_GROUP_WAIT: Duration = Duration::from_secs(30);
/// Slack takes one message a second.
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const REVOKED_RETRY: Duration = Duration::from_secs(5 * 60);

pub async fn run(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    notifier: Arc<Notifier>,
) -> anyhow::Result<()> {
    let (store, destination) = (&scheduler.store, notifier.name);
    let group_wait = (scheduler.interval / 2).min(LONGEST_GROUP_WAIT);
    let mut backoff = SHORTEST_GAP;
    loop {
        let waiting = store.waiting(destination, group_wait).await?;
        let alerts = waiting.alerts.len();
        // A send is not cut short by a shutdown, since one that goes unrecorded is sent again.
        let pause = match alerts {
            0 => scheduler.tick(),
            _ => match notifier.send(&waiting.alerts).await {
                Ok(()) => {
                    store.delivered(&waiting).await?;
                    info!(destination, alerts, "sent a message");
                    backoff = SHORTEST_GAP;
                    SHORTEST_GAP
                }
                Err(Undelivered::Busy { cause, retry_after }) => {
                    warn!(
                        destination,
                        alerts, cause, "cannot send a message; it will be sent later"
                    );
                    let pause = retry_after.unwrap_or(backoff).max(SHORTEST_GAP);
                    backoff = (backoff * 2).min(LONGEST_BACKOFF);
                    pause
                }
                Err(Undelivered::Revoked(cause)) => {
                    error!(
                        destination,
                        alerts,
                        cause,
                        "the webhook is refused; alerts are kept until its URL is corrected"
                    );
                    REVOKED_RETRY
                }
                Err(Undelivered::Rejected(cause)) => {
                    store.park(&lease, &waiting, &cause).await?;
                    error!(
                        destination,
                        alerts,
                        cause,
                        "a message was rejected; its alerts are parked in the outbox table"
                    );
                    SHORTEST_GAP
                }
            },
        };
        if !scheduler.pause(pause).await {
            return Ok(());
        }
    }
}
