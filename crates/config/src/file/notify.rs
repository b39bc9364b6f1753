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
    /// What it has been told is remembered under this name. Default: its type.
    pub name: Option<String>,
    /// Slack's is a secret, and defaults to SLACK_WEBHOOK_URL.
    pub url: Option<Text>,
    /// For a webhook: `whsec_` and base64. Several, apart by spaces, each sign.
    pub signing_secret: Option<Secret>,
    /// Sent with each request, such as `Authorization`.
    pub headers: Option<BTreeMap<String, Text>>,
    /// Default: warning.
    pub min_severity: Option<Severity>,
    /// Only the findings that match.
    pub r#match: Option<Matcher>,
    /// Whether to say when a finding is resolved. Default: true.
    pub resolved: Option<bool>,
    /// How often to repeat a critical finding that nobody has acknowledged. Default: never.
    pub remind_after: Option<Period>,
    /// Whether to tell of blind sources and stuck locks. Default: true.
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
