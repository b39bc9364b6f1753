//! A generic webhook, which takes whatever it is sent.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::Faults;
use crate::request::Request;

pub(crate) const PATH: &str = "hooks/fake-hook-secret";

/// A request as the webhook received it.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub method: String,
    /// Without the leading slash.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// As it was sent, so that a signature can be checked.
    pub body: String,
    pub accepted: bool,
}

impl Delivery {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

pub(crate) fn receive(
    request: &Request,
    faults: &Faults,
    attempts: &mut Vec<Delivery>,
) -> Response {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let is_too_large = faults
        .webhook_body_limit
        .is_some_and(|limit| request.body.len() > limit);
    let headers = request.headers.iter();
    attempts.push(Delivery {
        method: request.method.to_string(),
        path: request.path.clone(),
        headers: headers
            .map(|(name, value)| (name.to_string(), text(value.as_bytes())))
            .collect(),
        body: text(&request.body),
        accepted: faults.webhook.is_none() && !is_too_large,
    });
    match faults.webhook {
        Some(fault) => fault.refusal(StatusCode::GONE).into_response(),
        None if is_too_large => StatusCode::PAYLOAD_TOO_LARGE.into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}
