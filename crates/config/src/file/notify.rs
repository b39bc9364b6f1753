//! The `[[notify]]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use zonedrift_model::{Matcher, Severity};
use zonedrift_sources::config::Secret;

use crate::values::Period;

/// One destination of alerts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotifyTable {
    pub r#type: Type,
    /// A unique name, under which the alerts sent to this destination are tracked. Default: its
    /// type.
    pub name: Option<String>,
    /// Where alerts are sent. For Slack's incoming webhook it must be a secret, and defaults to
    /// SLACK_WEBHOOK_URL. A Slack bot and PagerDuty need it only for another region or a proxy.
    pub url: Option<Text>,
    /// The key that signs a webhook's requests: `whsec_` followed by base64. With several keys
    /// separated by spaces, each adds a signature.
    pub signing_secret: Option<Secret>,
    /// A Slack bot token with the scope `chat:write`. With it, messages are edited as their findings
    /// change, and later events go into their threads.
    pub token: Option<Secret>,
    /// The id or name of the channel that the Slack bot posts to.
    pub channel: Option<String>,
    /// The integration key of a PagerDuty service, for the Events API v2.
    pub routing_key: Option<Secret>,
    /// Headers to send with each request, such as `Authorization`.
    pub headers: Option<BTreeMap<String, Text>>,
    /// The lowest severity to send. Default: critical for PagerDuty, and otherwise warning.
    pub min_severity: Option<Severity>,
    /// Send only the findings that match, and the troubles of the sources that they depend on.
    pub r#match: Option<Matcher>,
    /// Whether to notify when a finding is resolved. Default: true.
    pub resolved: Option<bool>,
    /// How often to repeat a critical finding that nobody has acknowledged. Default: never.
    pub remind_after: Option<Period>,
    /// Whether to alert about unreadable sources and stuck locks. Default: true.
    pub troubles: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "DestinationType")]
pub enum Type {
    #[default]
    Slack,
    Webhook,
    Alertmanager,
    PagerDuty,
}

/// A string, or a secret.
#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = r#"expected a string, { file = "PATH" } or { env = "VARIABLE" }"#
)]
pub enum Text {
    Plain(String),
    Secret(Secret),
}
