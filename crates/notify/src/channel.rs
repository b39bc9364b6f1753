//! What each destination implements.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use jiff::Timestamp;
use zonedrift_model::{Batch, Finding, Trouble};

pub const TEST_MESSAGE: &str = "This is a test from zonedrift. Nothing is wrong.";

#[async_trait]
pub trait Channel: Send + Sync {
    /// The most alerts that one message may stand for.
    fn batch_limit(&self) -> usize;

    /// Whether a message that it rejects may get through in parts.
    fn takes_halves(&self) -> bool {
        false
    }

    async fn send(&self, batch: &Batch) -> Result<(), Undelivered>;

    async fn send_test(&self) -> Result<(), Undelivered>;

    /// Whether it drops what it is not told again and again.
    fn forgets(&self) -> bool {
        false
    }

    async fn repeat(&self, _: &OpenSet) -> Result<(), Undelivered> {
        Ok(())
    }

    /// Follows the last page of a repeat that began at this time.
    async fn end_unrepeated(&self, _: Instant) -> Result<(), Undelivered> {
        Ok(())
    }
}

/// A page of what a destination has been told of, and that still holds.
pub struct OpenSet {
    /// Each with the time at which it opened.
    pub findings: Vec<(Timestamp, Finding)>,
    pub troubles: Vec<Trouble>,
}

/// No cause holds the destination's URL, which is its secret.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Undelivered {
    /// The same message may get through later.
    #[error("{cause}")]
    Busy {
        cause: String,
        retry_after: Option<Duration>,
    },
    /// No message will get through until somebody mends the destination.
    #[error("{0}; check the destination's URL and credentials")]
    Revoked(String),
    /// This message will never get through.
    #[error("{0}")]
    Rejected(String),
}
