//! Finding events and the audit trail. Both come from the database, so every replica returns the
//! same.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::sleep;
use utoipa::{IntoParams, ToSchema};
use zonedrift_store::{Action, EventQuery, StoredEvent};

use super::list::{Cursor, Limit, List, MAX_LIMIT, Paging, position_in};
use super::{Problem, ScopedService};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventParams {
    /// Return only the events of the finding with this id.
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

impl ScopedService {
    pub async fn events(&self, params: &EventParams) -> Result<List<StoredEvent>, Problem> {
        let newest_first = params.sort == Order::Newest;
        let name = if newest_first { "earlier" } else { "later" };
        let query = EventQuery {
            finding: params.finding.as_deref(),
            labels: Some(self.labels()),
            newest_first,
            cursor: position_in(name, &params.cursor)?,
            limit: params.limit.0,
        };
        self.list_named(name, self.store()?.event_page(&query))
            .await
    }

    /// Who changed what, the newest first.
    pub async fn actions(&self, paging: &Paging) -> Result<List<Action>, Problem> {
        self.require_unlimited("the audit log")?;
        let before = position_in("actions", &paging.cursor)?;
        self.list_named("actions", self.store()?.actions(before, paging.limit.0))
            .await
    }

    /// Returns the event id that the stream starts after, and the stream of new events.
    pub async fn follow_events(
        &self,
        after: Option<i64>,
    ) -> Result<(i64, impl Stream<Item = StoredEvent> + use<>), Problem> {
        let store = self.store()?.clone();
        let latest_id = store.last_event_id().await?;
        // After a database restore the client's id can be ahead of the database's, and it would
        // miss new events.
        let start = after.map_or(latest_id, |id| id.min(latest_id));
        let labels = self.labels().clone();
        let pages = stream::unfold((start, self.last_event()), move |(seen, mut latest)| {
            let (store, labels) = (store.clone(), labels.clone());
            async move {
                let announced = *latest.wait_for(|latest| *latest > seen).await.ok()?;
                let query = EventQuery {
                    cursor: Some(seen),
                    labels: Some(&labels),
                    limit: MAX_LIMIT,
                    ..EventQuery::default()
                };
                let events = store.events(&query).await.ok()?;
                let seen = events.last().map_or(announced, |event| event.id);
                Some((stream::iter(events), (seen, latest)))
            }
        });
        Ok((
            start,
            pages.flatten().take_until(self.stopped_or_reloaded()),
        ))
    }

    /// Watches the latest event id. All streams share one polling query, which is skipped while
    /// there are none.
    fn last_event(&self) -> watch::Receiver<i64> {
        let sender = self.last_event.get_or_init(|| {
            let sender = watch::Sender::new(0);
            let store = self.store.clone();
            let publisher = sender.clone();
            tokio::spawn(
                self.replica
                    .shutdown()
                    .run_until_cancelled_owned(async move {
                        loop {
                            sleep(POLL_INTERVAL).await;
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
    fn stopped_or_reloaded(&self) -> impl Future<Output = ()> + use<> {
        let stop = self.replica.shutdown();
        let mut settings = self.settings.subscribe();
        async move {
            stop.run_until_cancelled(settings.changed()).await;
        }
    }
}
