//! What each destination implements.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use jiff::Timestamp;
use zonedrift_model::{Batch, Finding, Trouble};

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
