//! Formats alerts, and delivers them to each kind of destination.

mod alertmanager;
mod channel;
mod endpoint;
mod heartbeat;
mod links;
mod pagerduty;
mod slack;
mod webhook;

pub use channel::{Channel, DeliveryError, OpenAlerts, ThreadUpdate, ThreadedChannel};
pub use endpoint::SEND_TIMEOUT;
pub use heartbeat::Heartbeat;
use url::Url;
use zonedrift_config::{ChannelConfig, Destination};
use zonedrift_engine::advice::Invocation;

use self::endpoint::Endpoint;
use self::links::Links;

/// A configured alert destination.
pub struct Notifier {
    /// The destination's name, which identifies it in the outbox and in each finding's record of
    /// sent alerts.
    pub name: String,
    pub channel: Box<dyn Channel>,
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
            ChannelConfig::Slack => Box::new(slack::IncomingWebhook {
                endpoint,
                links,
                invocation,
            }),
            ChannelConfig::SlackBot {
                token,
                channel,
                replies_when_resolved,
            } => Box::new(slack::Bot {
                endpoint,
                links,
                invocation,
                token,
                channel,
                replies_when_resolved,
            }),
            ChannelConfig::PagerDuty { routing_key } => Box::new(pagerduty::PagerDuty {
                endpoint,
                links,
                routing_key,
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
