//! Slack's incoming webhook, and its Web API.

mod block_kit;
pub(crate) mod web_api;

use std::iter;

use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::estate::items;
use crate::request::Request;
use crate::{Faults, SlackFault};

pub(crate) const WEBHOOK_PATH: &str = "services/T0000/B0000/fake-webhook-secret";

/// Answers a post, and adds its message to `accepted` if Slack would show it.
pub(crate) fn receive(request: &Request, faults: &Faults, accepted: &mut Vec<Value>) -> Response {
    let fault = if request.path == WEBHOOK_PATH {
        faults.slack
    } else {
        Some(SlackFault::Revoked)
    };
    if let Some(fault) = fault {
        return refuse(fault);
    }
    match message(request) {
        Ok(message)
            if faults.slack_refuses_blocks && message.to_string().contains("\"blocks\":") =>
        {
            (StatusCode::BAD_REQUEST, "msg_blocks_too_long").into_response()
        }
        Ok(message)
            if faults
                .slack_refuses_text
                .as_ref()
                .is_some_and(|text| message.to_string().contains(text)) =>
        {
            (StatusCode::BAD_REQUEST, "invalid_payload").into_response()
        }
        Ok(message) => {
            accepted.push(message);
            "ok".into_response()
        }
        Err(code) => (StatusCode::BAD_REQUEST, code).into_response(),
    }
}

fn refuse(fault: SlackFault) -> Response {
    let (status, headers) = fault.refusal(StatusCode::NOT_FOUND);
    let code = match fault {
        SlackFault::Down => "rollup_error",
        SlackFault::Revoked => "no_service",
        SlackFault::RateLimited { .. } => "rate_limited",
    };
    (status, headers, code).into_response()
}

/// The posted message, or Slack's code for what is wrong with it.
fn message(request: &Request) -> Result<Value, &'static str> {
    let message = serde_json::from_slice::<Value>(&request.body)
        .ok()
        .filter(|payload| request.method == Method::POST && payload.is_object())
        .ok_or("invalid_payload")?;

    let attachments = items(&message["attachments"]);
    let parts = iter::once(&message).chain(attachments);
    if !parts
        .filter_map(|part| part.get("blocks"))
        .all(block_kit::is_valid)
    {
        return Err("invalid_blocks");
    }
    let has_text = message["text"]
        .as_str()
        .is_some_and(|text| !text.is_empty());
    if !has_text && items(&message["blocks"]).is_empty() && attachments.is_empty() {
        return Err("no_text");
    }
    Ok(message)
}
