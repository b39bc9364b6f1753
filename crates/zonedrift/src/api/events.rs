//! What has happened. It all comes from the database, so any replica tells the same story.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::sleep;
use utoipa::{IntoParams, ToSchema};
use zonedrift_store::{Action, EventQuery, StoredEvent};

use super::extract::Params;
use super::list::{Cursor, Limit, List, MAX_LIMIT, Paging, position_in};
use super::{Answer, Api, Problem, Shared};

const LOOK_EVERY: Duration = Duration::from_millis(500);

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventParams {
    /// Only those of the finding with this id.
    pub finding: Option<String>,
    pub sort: Order,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Newest,
    Oldest,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StreamParams {
    /// Start after the event with this id, and not at the present. `Last-Event-ID` outweighs it.
    after: Option<i64>,
}

/// List events
#[utoipa::path(get, path = "/events", tag = "events", params(EventParams), responses((status = OK, body = List<StoredEvent>)))]
pub async fn list(
    State(api): State<Shared>,
    Params(params): Params<EventParams>,
) -> Answer<List<StoredEvent>> {
    let newest_first = params.sort == Order::Newest;
    let name = if newest_first { "earlier" } else { "later" };
    let query = EventQuery {
        finding: params.finding.as_deref(),
        newest_first,
        past: position_in(name, &params.cursor)?,
        limit: params.limit.0,
    };
    api.list_named(name, api.store()?.event_page(&query)).await
}

/// List who changed what, the newest first
#[utoipa::path(get, path = "/actions", tag = "events", params(Paging), responses((status = OK, body = List<Action>)))]
pub async fn actions(
    State(api): State<Shared>,
    Params(Paging { cursor, limit }): Params<Paging>,
) -> Answer<List<Action>> {
    let before = position_in("actions", &cursor)?;
    api.list_named("actions", api.store()?.actions(before, limit.0))
        .await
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
    State(api): State<Shared>,
    headers: HeaderMap,
    Params(StreamParams { after }): Params<StreamParams>,
) -> Result<impl IntoResponse, Problem> {
    let resumed = headers.get("last-event-id").map(|id| {
        id.to_str()
            .ok()
            .and_then(|id| id.parse().ok())
            .ok_or_else(|| Problem::bad("Last-Event-ID", "is not a number"))
    });
    let store = api.store()?.clone();
    let (wanted, present) = (resumed.transpose()?.or(after), store.last_event_id().await?);
    // After a restore from a backup a client is ahead of the database, and would hear nothing.
    let start = wanted.map_or(present, |id| id.min(present));
    let pages = stream::unfold((start, api.last_event()), move |(seen, mut latest)| {
        let store = store.clone();
        async move {
            let announced = *latest.wait_for(|latest| *latest > seen).await.ok()?;
            let query = EventQuery {
                past: Some(seen),
                limit: MAX_LIMIT,
                ..EventQuery::default()
            };
            let events = store.events(&query).await.ok()?;
            let seen = events.last().map_or(announced, |event| event.id);
            Some((stream::iter(events), (seen, latest)))
        }
    });
    let events = pages.flatten().map(|event| {
        Event::default()
            .id(event.id.to_string())
            .data(serde_json::json!(event).to_string())
    });
    // An id alone is no event, but a client that is cut off at once knows where it was.
    let opening = stream::iter([Event::default().id(start.to_string())]);
    let all = opening
        .chain(events)
        .map(Ok::<_, Infallible>)
        .take_until(api.shift_ended());
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(all).keep_alive(KeepAlive::default()),
    ))
}

impl Api {
    /// One query serves every stream, and none is made while there is no stream.
    fn last_event(&self) -> watch::Receiver<i64> {
        let sender = self.last_event.get_or_init(|| {
            let (sender, store) = (watch::Sender::new(0), self.store.clone());
            let publisher = sender.clone();
            tokio::spawn(
                self.replica
                    .shutdown
                    .clone()
                    .run_until_cancelled_owned(async move {
                        loop {
                            sleep(LOOK_EVERY).await;
                            if !publisher.is_closed()
                                && let Ok(id) = store.last_event_id().await
                            {
                                publisher
                                    .send_if_modified(|last| std::mem::replace(last, id) != id);
                            }
                        }
                    }),
            );
            sender
        });
        sender.subscribe()
    }

    /// A stream must not hold up a shutdown, nor outlive the token that opened it.
    fn shift_ended(&self) -> impl Future<Output = ()> + use<> {
        let (stop, mut settings) = (self.replica.shutdown.clone(), self.settings.subscribe());
        async move {
            stop.run_until_cancelled(settings.changed()).await;
        }
    }
}
