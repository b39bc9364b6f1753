//! Slack's Web API. A message is edited as its findings change, and later events go into its thread.

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use zonedrift_engine::advice::Invocation;
use zonedrift_model::{Alert, Batch, Event, Thread};

use super::message::Message;
use super::threads;
use crate::channel::{Channel, DeliveryError, TEST_MESSAGE, ThreadUpdate, ThreadedChannel};
use crate::endpoint::{Endpoint, send_request};
use crate::links::Links;

const POST: &str = "/chat.postMessage";
const UPDATE: &str = "/chat.update";

pub struct Bot {
    pub endpoint: Endpoint,
    pub links: Links,
    pub invocation: Invocation,
    pub token: SecretString,
    pub channel: String,
    pub replies_when_resolved: bool,
}

/// The Web API answers 200 to most failures, and says so here.
#[derive(Deserialize)]
struct Answer {
    ok: bool,
    #[serde(default)]
    error: String,
    #[serde(default)]
    channel: String,
    #[serde(default)]
    ts: String,
}

#[async_trait]
impl Channel for Bot {
    /// A message's alerts are stored again with each edit, so this is lower than for a webhook.
    fn batch_limit(&self) -> usize {
        2000
    }

    fn can_split_batches(&self) -> bool {
        true
    }

    fn follows_acknowledgements(&self) -> bool {
        true
    }

    fn threaded(&self) -> Option<&dyn ThreadedChannel> {
        Some(self)
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError> {
        self.start_thread(
            batch
                .alerts
                .iter()
                .map(|(_, alert)| alert.clone())
                .collect(),
        )
        .await
        .map(drop)
    }

    async fn send_test(&self) -> Result<(), DeliveryError> {
        self.call(POST, json!({"channel": self.channel, "text": TEST_MESSAGE}))
            .await
            .map(drop)
    }
}

#[async_trait]
impl ThreadedChannel for Bot {
    async fn send_to_thread(
        &self,
        batch: &Batch,
        mut earlier: Vec<(i64, Thread)>,
    ) -> Result<ThreadUpdate, DeliveryError> {
        let all = Vec::from_iter(batch.alerts.iter().map(|(_, alert)| alert));
        let (place, delivered) = threads::next_alerts(
            &all,
            &Vec::from_iter(earlier.iter().map(|(_, thread)| thread)),
        );
        let alerts = Vec::from_iter(delivered.iter().map(|position| all[*position]));
        if let Some((id, mut thread)) = place.map(|place| earlier.swap_remove(place)) {
            match self.continue_thread(&mut thread, &alerts).await {
                Ok(()) => {
                    return Ok(ThreadUpdate {
                        delivered,
                        id: Some(id),
                        thread,
                    });
                }
                Err(error @ DeliveryError::Retryable { .. }) => return Err(error),
                // The message was deleted, or the bot has left its channel. If the token is at fault,
                // the new message fails too.
                Err(DeliveryError::Revoked(_) | DeliveryError::Rejected(_)) => {}
            }
        }
        let thread = self
            .start_thread(alerts.into_iter().cloned().collect())
            .await?;
        Ok(ThreadUpdate {
            delivered,
            id: None,
            thread,
        })
    }
}

impl Bot {
    async fn start_thread(&self, alerts: Vec<Alert>) -> Result<Thread, DeliveryError> {
        let answer = self
            .show(
                POST,
                &Message::new(alerts.iter()),
                json!({"channel": self.channel}),
            )
            .await?;
        Ok(Thread {
            channel: answer.channel,
            message: answer.ts,
            alerts,
        })
    }

    /// The edit comes first, because it can be repeated without anybody noticing.
    async fn continue_thread(
        &self,
        thread: &mut Thread,
        alerts: &[&Alert],
    ) -> Result<(), DeliveryError> {
        let shown = threads::updated(&thread.alerts, alerts);
        if shown != thread.alerts {
            let place = json!({"channel": thread.channel, "ts": thread.message});
            self.show(UPDATE, &Message::new(shown.iter()), place)
                .await?;
            thread.alerts = shown;
        }
        let is_resolution = |alert: &Alert| {
            matches!(
                alert,
                Alert::Finding {
                    event: Event::Resolved(_),
                    ..
                }
            )
        };
        let replies = Vec::from_iter(
            alerts
                .iter()
                .copied()
                .filter(|alert| self.replies_when_resolved || !is_resolution(alert)),
        );
        if !replies.is_empty() {
            let is_urgent = replies.iter().any(|alert| threads::is_urgent(alert));
            let place = json!({"channel": thread.channel, "thread_ts": thread.message, "reply_broadcast": is_urgent});
            let reply = Message::new(replies.into_iter());
            match self.show(POST, &reply, place).await {
                // The thread is locked, or the channel allows none. The message can still be edited later.
                Err(DeliveryError::Revoked(_) | DeliveryError::Rejected(_)) => {
                    self.show(POST, &reply, json!({"channel": self.channel}))
                        .await?
                }
                outcome => outcome?,
            };
        }
        Ok(())
    }

    /// Falls back to plain text if Slack rejects the blocks, since not all of its limits are documented.
    async fn show(
        &self,
        method: &str,
        message: &Message<'_>,
        place: Value,
    ) -> Result<Answer, DeliveryError> {
        let placed = |mut content: Value| {
            for (key, value) in place.as_object().into_iter().flatten() {
                content[key] = value.clone();
            }
            content
        };
        if let Some(blocks) = message.as_blocks(&self.links, &self.invocation) {
            match self.call(method, placed(blocks)).await {
                Err(DeliveryError::Rejected(_)) => {}
                outcome => return outcome,
            }
        }
        // An edit keeps the earlier blocks unless it is given others.
        let mut text = message.as_text(&self.links);
        text["blocks"] = json!([]);
        self.call(method, placed(text)).await
    }

    async fn call(&self, method: &str, body: Value) -> Result<Answer, DeliveryError> {
        let request = self
            .endpoint
            .post_below(method, body.to_string())
            .bearer_auth(self.token.expose_secret());
        let response = send_request(request).await?;
        let answer = serde_json::from_slice::<Answer>(&response.body);
        let is_message_invalid = response.status == 413;
        response.into_result(is_message_invalid)?;
        match answer {
            Ok(answer) if answer.ok => Ok(answer),
            Ok(Answer { error, .. }) => Err(classify(&error)),
            Err(_) => Err(DeliveryError::Retryable {
                cause: "the answer is not from Slack's Web API".into(),
                retry_after: None,
            }),
        }
    }
}

fn classify(error: &str) -> DeliveryError {
    let cause = format!("Slack says {:.60}", error.escape_default().to_string());
    match error {
        "ratelimited"
        | "rate_limited"
        | "internal_error"
        | "fatal_error"
        | "service_unavailable"
        | "request_timeout"
        | "rollup_error" => DeliveryError::Retryable {
            cause,
            retry_after: None,
        },
        "invalid_blocks"
        | "invalid_blocks_format"
        | "msg_blocks_too_long"
        | "msg_too_long"
        | "invalid_payload"
        | "no_text" => DeliveryError::Rejected(cause),
        "not_in_channel" | "channel_not_found" => DeliveryError::Revoked(format!(
            "{cause}, so the bot may need an invitation to the channel"
        )),
        _ => DeliveryError::Revoked(cause),
    }
}
