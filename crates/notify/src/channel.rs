//! What each destination implements.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use jiff::Timestamp;
use zonedrift_model::{Batch, Finding, Thread, Trouble};

pub const TEST_MESSAGE: &str = "This is a test from zonedrift. Nothing is wrong.";

/// One kind of alert destination, such as Slack or Alertmanager.
#[async_trait]
pub trait Channel: Send + Sync {
    /// The maximum number of alerts in one message.
    fn batch_limit(&self) -> usize;

    /// Whether a rejected batch should be split in half and retried.
    fn can_split_batches(&self) -> bool {
        false
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError>;

    async fn send_test(&self) -> Result<(), DeliveryError>;

    /// Whether it is told when a finding is acknowledged, and when that is withdrawn.
    fn follows_acknowledgements(&self) -> bool {
        false
    }

    /// For a destination that edits its messages. The outbox is then delivered through this.
    fn threaded(&self) -> Option<&dyn ThreadedChannel> {
        None
    }

    /// Whether its alerts expire unless they are resent periodically.
    fn needs_resend(&self) -> bool {
        false
    }

    /// Resends one page of the open alerts. Called only if [`Self::needs_resend`] is true.
    async fn resend(&self, _: &OpenAlerts) -> Result<(), DeliveryError> {
        Ok(())
    }

    /// Called after the last page of a resend that began at this time, to resolve the alerts that
    /// were not in it.
    async fn resolve_stale(&self, _: Instant) -> Result<(), DeliveryError> {
        Ok(())
    }
}

/// A destination that edits its messages as their findings change, and replies to them.
#[async_trait]
pub trait ThreadedChannel: Send + Sync {
    /// Delivers those alerts of the batch that belong in one thread, so that each step is recorded
    /// before the next. `threads` are the earlier ones that the batch concerns, oldest first.
    async fn send_to_thread(
        &self,
        batch: &Batch,
        threads: Vec<(i64, Thread)>,
    ) -> Result<ThreadUpdate, DeliveryError>;
}

/// What one call of [`ThreadedChannel::send_to_thread`] did.
pub struct ThreadUpdate {
    /// The positions in the batch of the alerts that were delivered.
    pub delivered: Vec<usize>,
    /// `None` for a new thread.
    pub id: Option<i64>,
    pub thread: Thread,
}

/// A page of the alerts that were sent to a destination and are still open.
pub struct OpenAlerts {
    /// Each with the time at which it opened.
    pub findings: Vec<(Timestamp, Finding)>,
    pub troubles: Vec<Trouble>,
}

/// Why a message was not delivered. The text never includes the destination's URL, which is a
/// secret.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DeliveryError {
    /// The same message may get through later.
    #[error("{cause}")]
    Retryable {
        cause: String,
        retry_after: Option<Duration>,
    },
    /// Every message will fail until the destination's URL or credentials are fixed.
    #[error("{0}; check the destination's URL and credentials")]
    Revoked(String),
    /// This message will never get through.
    #[error("{0}")]
    Rejected(String),
}
