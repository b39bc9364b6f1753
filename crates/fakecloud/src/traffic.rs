//! What the clients have done so far.

use jiff::Timestamp;
use serde_json::Value;

use crate::{BotMessage, Delivery, Incident, Service};

#[derive(Default)]
pub(crate) struct Traffic {
    pub log: Vec<LoggedRequest>,
    pub throttled: usize,
    pub writes: usize,
    pub slack_messages: Vec<Value>,
    pub bot_messages: Vec<BotMessage>,
    pub incidents: Vec<Incident>,
    pub webhook_attempts: Vec<Delivery>,
    pub alertmanager_alerts: Vec<Value>,
}

/// One request to any of the services.
#[derive(Clone, Debug)]
pub struct LoggedRequest {
    /// When it arrived.
    pub at: Timestamp,
    /// The AWS account that signed it, or the Google project that it names.
    pub account: Option<String>,
    pub service: Service,
    /// In AWS the operation, such as `GetObject`; elsewhere the HTTP method.
    pub action: String,
    /// Percent-decoded, without the leading slash: `bucket/key` in S3.
    pub path: String,
    /// `None` if it was left to hang.
    pub status: Option<u16>,
}
