use std::convert::Infallible;

use axum::Json;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_store::{Action, StoredEvent};

use super::JsonResult;
use crate::http::extract::Params;
use crate::service::events::EventParams;
use crate::service::list::Paging;
use crate::service::{List, Problem, ScopedService};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StreamParams {
    /// Start after the event with this id, instead of now. `Last-Event-ID` takes precedence.
    after: Option<i64>,
}

/// List events
#[utoipa::path(get, path = "/events", tag = "events", params(EventParams), responses((status = OK, body = List<StoredEvent>)))]
pub async fn list(
    service: ScopedService,
    Params(params): Params<EventParams>,
) -> JsonResult<List<StoredEvent>> {
    service.events(&params).await.map(Json)
}

/// List who changed what, the newest first
#[utoipa::path(get, path = "/actions", tag = "events", params(Paging), responses((status = OK, body = List<Action>)))]
pub async fn actions(
    service: ScopedService,
    Params(paging): Params<Paging>,
) -> JsonResult<List<Action>> {
    service.actions(&paging).await.map(Json)
}

/// Follow events as they happen
///
/// Server-sent events, each with its `id` and with a `StoredEvent` as its data. The stream ends
/// when the replica stops or reloads its config; reconnect to any replica with `Last-Event-ID`.
#[utoipa::path(
    get, path = "/events/stream", tag = "events",
    params(StreamParams, ("Last-Event-ID" = Option<i64>, Header, nullable = false)),
    responses((status = OK, content_type = "text/event-stream")),
)]
pub async fn stream(
    service: ScopedService,
    headers: HeaderMap,
    Params(StreamParams { after }): Params<StreamParams>,
) -> Result<impl IntoResponse, Problem> {
    let resumed = headers.get("last-event-id").map(|id| {
        id.to_str()
            .ok()
            .and_then(|id| id.parse().ok())
            .ok_or_else(|| Problem::bad("Last-Event-ID", "is not a number"))
    });
    let (start, events) = service
        .follow_events(resumed.transpose()?.or(after))
        .await?;
    let events = events.map(|event| {
        Event::default()
            .id(event.id.to_string())
            .data(serde_json::json!(event).to_string())
    });
    // Send the starting id without data, so that a client that disconnects before the first event
    // can resume.
    let opening = stream::iter([Event::default().id(start.to_string())]);
    let all = opening.chain(events).map(Ok::<_, Infallible>);
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(all).keep_alive(KeepAlive::default()),
    ))
}
