//! Slack's incoming webhooks.

mod markup;
mod message;
mod remarks;

use async_trait::async_trait;
use serde_json::{Value, json};
use zonedrift_engine::advice::Invocation;
use zonedrift_model::Batch;

use self::message::Message;
use crate::channel::TEST_MESSAGE;
use crate::channel::{Channel, Undelivered};
use crate::endpoint::{Answer, Endpoint, ask};
use crate::links::Links;

pub struct Slack {
    pub endpoint: Endpoint,
    pub links: Links,
    pub invocation: Invocation,
}

#[async_trait]
impl Channel for Slack {
    /// A message counts what it has no room to list, so only memory sets a limit.
    fn batch_limit(&self) -> usize {
        10_000
    }

    fn takes_halves(&self) -> bool {
        true
    }

    async fn send(&self, batch: &Batch) -> Result<(), Undelivered> {
        let message = Message::new(batch.alerts.iter().map(|(_, alert)| alert));
        if let Some(blocks) = message.as_blocks(&self.links, &self.invocation) {
            let answer = self.post(&blocks).await?;
            // Slack's limits on blocks are not all documented, and the alert must not be lost to one.
            if !matches!(answer.status, 400 | 413) && answer.word.as_deref() != Some("rollup_error")
            {
                return judge(answer);
            }
        }
        judge(self.post(&message.as_text(&self.links)).await?)
    }

    async fn send_test(&self) -> Result<(), Undelivered> {
        judge(self.post(&json!({"text": TEST_MESSAGE})).await?)
    }
}

impl Slack {
    async fn post(&self, message: &Value) -> Result<Answer, Undelivered> {
        ask(self.endpoint.post(message.to_string())).await
    }
}

fn judge(answer: Answer) -> Result<(), Undelivered> {
    let rejects = answer.status == 413
        || matches!(
            answer.word.as_deref(),
            Some("invalid_payload" | "invalid_blocks" | "msg_blocks_too_long" | "msg_too_long")
        );
    answer.judge(rejects)
}
