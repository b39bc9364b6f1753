//! Chat messages that are edited as their findings change.

use serde::{Deserialize, Serialize};

use crate::Alert;

/// A message that was posted. Later alerts about the same findings become replies to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// The ids that the chat service gave to the channel and the message.
    pub channel: String,
    pub message: String,
    /// What the message shows now.
    pub alerts: Vec<Alert>,
}
