//! The places that alerts go to, one to a file.

mod alertmanager;
mod endpoint;
mod heartbeat;
mod slack;
mod slack_markup;
mod slack_message;
mod slack_remarks;
mod trial;
mod webhook;

use std::time::{Duration, Instant};

use async_trait::async_trait;
pub use endpoint::SEND_TIMEOUT;
pub use heartbeat::Heartbeat;
use jiff::Timestamp;
pub use trial::test;
use url::Url;
use zonedrift_engine::advice::Invocation;
use zonedrift_model::{Finding, Trouble};
use zonedrift_store::Batch;

use self::endpoint::Endpoint;
use crate::config::{ChannelConfig, Destination};

pub struct Notifier {
    /// The outbox, and what each finding remembers of who was told, are keyed by it.
    pub name: String,
    pub channel: Box<dyn Channel>,
}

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

impl Notifier {
    pub fn new(
        destination: Destination,
        public_url: Option<&Url>,
        invocation: Invocation,
    ) -> anyhow::Result<Self> {
        let endpoint = Endpoint::new(destination.url, destination.headers)?;
        let links = Links(public_url.map(|url| url.as_str().trim_end_matches('/').to_owned()));
        let channel: Box<dyn Channel> = match destination.channel {
            ChannelConfig::Slack => Box::new(slack::Slack {
                endpoint,
                links,
                invocation,
            }),
            ChannelConfig::Webhook { keys } => Box::new(webhook::Webhook {
                endpoint,
                links,
                invocation,
                keys,
            }),
            ChannelConfig::Alertmanager => {
                Box::new(alertmanager::Alertmanager::new(endpoint, links))
            }
        };
        Ok(Self {
            name: destination.route.destination,
            channel,
        })
    }
}

/// Addresses in the dashboard, if it is known where people reach it.
struct Links(Option<String>);

impl Links {
    fn to(&self, path: &str) -> Option<String> {
        self.0.as_ref().map(|base| format!("{base}{path}"))
    }

    fn finding(&self, finding: &Finding) -> Option<String> {
        self.to(&format!("/findings/{}", finding.id))
    }
}
