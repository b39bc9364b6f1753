//! Slack's incoming webhooks.

use async_trait::async_trait;
use serde_json::{Value, json};
use zonedrift_store::Batch;

use super::endpoint::{Endpoint, ask};
use super::trial::TEST_MESSAGE;
use super::{Channel, Links, Undelivered, slack_message};

pub struct Slack {
    pub endpoint: Endpoint,
    pub links: Links,
}

#[async_trait]
impl Channel for Slack {
    /// A message counts what it has no room to list, so only memory sets a limit.
    fn batch_limit(&self) -> usize {
        100_000
    }

    async fn send(&self, batch: &Batch) -> Result<(), Undelivered> {
        self.post(slack_message::render(batch.alerts.iter().map(|(_, alert)| alert), &self.links))
            .await
    }

    async fn send_test(&self) -> Result<(), Undelivered> {
        self.post(json!({"text": TEST_MESSAGE})).await
    }
}

impl Slack {
    async fn post(&self, message: Value) -> Result<(), Undelivered> {
        let answer = ask(self.endpoint.post(message.to_string())).await?;
        let rejects = matches!(answer.word.as_deref(), Some("invalid_payload" | "invalid_blocks"));
        answer.judge(rejects)
    }
}
