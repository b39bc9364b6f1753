//! Slack's Web API, as far as a bot that posts, edits and replies needs it.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{message, refuse};
use crate::request::Request;
use crate::{Faults, SlackFault};

pub(crate) const PATH: &str = "slack-api";
/// The only token that is accepted.
pub const BOT_TOKEN: &str = "xoxb-fake-bot-secret";
const CHANNEL_NAME: &str = "#dns";
const CHANNEL_ID: &str = "C0000DNS";

/// A message of the bot as Slack shows it now.
#[derive(Clone, Debug)]
pub struct BotMessage {
    pub ts: String,
    pub content: Value,
    pub replies: Vec<Value>,
    pub is_deleted: bool,
}

pub(crate) fn receive(
    request: &Request,
    faults: &Faults,
    messages: &mut Vec<BotMessage>,
) -> Response {
    let outcome = match faults.slack {
        Some(SlackFault::Revoked) => Err("token_revoked"),
        Some(fault) => return refuse(fault),
        None => call(request, faults, messages),
    };
    // A failure is a 200 too.
    Json(match outcome {
        Ok(ts) => json!({"ok": true, "channel": CHANNEL_ID, "ts": ts}),
        Err(error) => json!({"ok": false, "error": error}),
    })
    .into_response()
}

fn call(
    request: &Request,
    faults: &Faults,
    messages: &mut Vec<BotMessage>,
) -> Result<String, &'static str> {
    if request.header("authorization") != Some(&format!("Bearer {BOT_TOKEN}")) {
        return Err("invalid_auth");
    }
    let mut content = message(request)?;
    if faults.slack_refuses_blocks && content["blocks"][0].is_object() {
        return Err("msg_blocks_too_long");
    }
    let ts = format!("1700000000.{:06}", messages.len() + 1);
    let existing = |ts: &Value| {
        messages
            .iter()
            .position(|each| each.ts == *ts && !each.is_deleted)
    };
    let (parent, edited) = (existing(&content["thread_ts"]), existing(&content["ts"]));
    match (
        request.segments().last().copied(),
        content["channel"].as_str(),
    ) {
        (Some("chat.postMessage"), Some(CHANNEL_ID | CHANNEL_NAME)) => match parent {
            Some(parent) => messages[parent].replies.push(content),
            None => messages.push(BotMessage {
                ts: ts.clone(),
                content,
                replies: Vec::new(),
                is_deleted: false,
            }),
        },
        // An edit takes only the channel's id.
        (Some("chat.update"), Some(CHANNEL_ID)) => {
            let edited = &mut messages[edited.ok_or("message_not_found")?];
            if content.get("blocks").is_none() {
                content["blocks"] = edited.content["blocks"].take();
            }
            edited.content = content;
            return Ok(edited.ts.clone());
        }
        (Some("chat.postMessage" | "chat.update"), _) => return Err("channel_not_found"),
        _ => return Err("unknown_method"),
    }
    Ok(ts)
}
