//! The places that alerts go to.

mod slack;
mod slack_message;

use std::sync::Arc;
use std::time::Duration;

use zonedrift_model::{Alert, Severity};

use self::slack::Slack;
use crate::config::DaemonConfig;

pub struct Notifier {
    /// The outbox and each finding's `announced` list are keyed by it.
    pub name: &'static str,
    pub min_severity: Severity,
    slack: Slack,
}

/// No cause holds the destination's URL, which is its secret.
#[derive(Debug, PartialEq)]
pub enum Undelivered {
    /// The same message may get through later.
    Busy { cause: String, retry_after: Option<Duration> },
    /// No message will get through until somebody mends the destination.
    Revoked(String),
    /// This message will never get through.
    Rejected(String),
}

pub fn configured(config: &DaemonConfig) -> anyhow::Result<Vec<Arc<Notifier>>> {
    let slack = config.slack.iter().map(|config| {
        Ok(Arc::new(Notifier {
            name: "slack",
            min_severity: config.min_severity,
            slack: Slack::new(config)?,
        }))
    });
    slack.collect()
}

impl Notifier {
    /// Sends them as one message.
    pub async fn send(&self, alerts: &[Alert]) -> Result<(), Undelivered> {
        self.slack.send(alerts).await
    }
}
