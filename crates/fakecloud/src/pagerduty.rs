//! PagerDuty's Events API v2.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::request::Request;
use crate::{Faults, ReceiverFault};

pub(crate) const PATH: &str = "v2/enqueue";
/// The only key that is accepted.
pub const ROUTING_KEY: &str = "fakeroutingkey000000000000000000";

/// One alert, from its trigger on. A trigger after it has resolved makes another.
#[derive(Clone, Debug)]
pub struct Incident {
    pub dedup_key: String,
    pub payload: Value,
    /// `triggered`, `acknowledged` or `resolved`.
    pub status: &'static str,
}

pub(crate) fn receive(
    request: &Request,
    faults: &Faults,
    incidents: &mut Vec<Incident>,
) -> Response {
    let event: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    if faults.pagerduty == Some(ReceiverFault::Revoked) || event["routing_key"] != ROUTING_KEY {
        return (StatusCode::BAD_REQUEST, "Invalid routing key").into_response();
    }
    if let Some(fault) = faults.pagerduty {
        return fault.refusal(StatusCode::BAD_REQUEST).into_response();
    }
    let Some(key) = event["dedup_key"].as_str().filter(|key| key.len() <= 255) else {
        return invalid();
    };
    let open = incidents
        .iter_mut()
        .find(|each| each.dedup_key == key && each.status != "resolved");
    match (event["event_action"].as_str(), open) {
        (Some("trigger"), _) if !is_valid(&event["payload"]) => return invalid(),
        (Some("trigger"), None) => incidents.push(Incident {
            dedup_key: key.into(),
            payload: event["payload"].clone(),
            status: "triggered",
        }),
        (Some("acknowledge"), Some(open)) => open.status = "acknowledged",
        (Some("resolve"), Some(open)) => open.status = "resolved",
        (Some("trigger" | "acknowledge" | "resolve"), _) => {}
        _ => return invalid(),
    }
    (
        StatusCode::ACCEPTED,
        Json(json!({"status": "success", "message": "Event processed", "dedup_key": key})),
    )
        .into_response()
}

fn is_valid(payload: &Value) -> bool {
    let text = |field: &str| payload[field].as_str().unwrap_or_default();
    (1..=1024).contains(&text("summary").len())
        && !text("source").is_empty()
        && ["critical", "error", "warning", "info"].contains(&text("severity"))
}

fn invalid() -> Response {
    (
        StatusCode::BAD_REQUEST,
        Json(json!({"status": "invalid event", "message": "Event object is invalid"})),
    )
        .into_response()
}
