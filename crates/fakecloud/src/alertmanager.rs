//! Alertmanager's `POST /api/v2/alerts`.

use std::collections::BTreeMap;

use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::ReceiverFault;
use crate::request::Request;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    labels: BTreeMap<String, String>,
    #[serde(default, rename = "annotations")]
    _annotations: BTreeMap<String, String>,
    starts_at: Option<Timestamp>,
    ends_at: Option<Timestamp>,
}

/// As in Alertmanager, the valid alerts of a batch are kept even if another makes it a 400.
pub(crate) fn receive(
    request: &Request,
    fault: Option<ReceiverFault>,
    accepted: &mut Vec<Value>,
) -> Response {
    if let Some(fault) = fault {
        return fault.refusal(StatusCode::UNAUTHORIZED).into_response();
    }
    if request.method != Method::POST {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    if !request
        .header("content-type")
        .is_some_and(|kind| kind.starts_with("application/json"))
    {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    }
    let Ok(batch) = serde_json::from_slice::<Vec<Value>>(&request.body) else {
        return (StatusCode::BAD_REQUEST, "the body is not a list of alerts").into_response();
    };
    let (valid, invalid): (Vec<_>, Vec<_>) = batch.into_iter().partition(is_valid);
    accepted.extend(valid);
    match invalid.first() {
        Some(alert) => (StatusCode::BAD_REQUEST, format!("invalid alert: {alert}")).into_response(),
        None => StatusCode::OK.into_response(),
    }
}

/// The last word on each set of labels, unless it has ended.
pub(crate) fn firing(accepted: &[Value], now: Timestamp) -> Vec<Value> {
    let latest: BTreeMap<_, _> = (accepted.iter())
        .filter_map(|sent| {
            let alert = Alert::deserialize(sent).ok()?;
            Some((
                alert.labels,
                alert.ends_at.is_none_or(|end| end > now).then_some(sent),
            ))
        })
        .collect();
    latest.into_values().flatten().cloned().collect()
}

fn is_valid(sent: &Value) -> bool {
    Alert::deserialize(sent).is_ok_and(|alert| {
        alert.labels.values().any(|value| !value.is_empty())
            && alert.labels.keys().all(|name| is_label_name(name))
            && alert
                .starts_at
                .zip(alert.ends_at)
                .is_none_or(|(start, end)| start <= end)
    })
}

/// The classic rule, which every version accepts.
fn is_label_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|each| each.is_ascii_alphanumeric() || each == '_')
}
