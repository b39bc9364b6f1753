//! Slack's incoming webhooks.

use async_trait::async_trait;
use serde_json::{Value, json};
use zonedrift_engine::advice::Invocation;
use zonedrift_model::Batch;

use super::message::Message;
use crate::channel::{Channel, DeliveryError, TEST_MESSAGE};
use crate::endpoint::{Endpoint, Response, send_request};
use crate::links::Links;

pub struct IncomingWebhook {
    pub endpoint: Endpoint,
    pub links: Links,
    pub invocation: Invocation,
}

#[async_trait]
impl Channel for IncomingWebhook {
    /// Alerts that do not fit are summarized as a count, so this limit only bounds memory.
    fn batch_limit(&self) -> usize {
        10_000
    }

    fn can_split_batches(&self) -> bool {
        true
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError> {
        let message = Message::new(batch.alerts.iter().map(|(_, alert)| alert));
        if let Some(blocks) = message.as_blocks(&self.links, &self.invocation) {
            let response = self.post(&blocks).await?;
            // Fall back to plain text if Slack rejects the blocks, since not all of its limits are
            // documented.
            if !matches!(response.status, 400 | 413)
                && response.error_code.as_deref() != Some("rollup_error")
            {
                return classify(response);
            }
        }
        classify(self.post(&message.as_text(&self.links)).await?)
    }

    async fn send_test(&self) -> Result<(), DeliveryError> {
        classify(self.post(&json!({"text": TEST_MESSAGE})).await?)
    }
}

impl IncomingWebhook {
    async fn post(&self, message: &Value) -> Result<Response, DeliveryError> {
        send_request(self.endpoint.post(message.to_string())).await
    }
}

fn classify(response: Response) -> Result<(), DeliveryError> {
    let is_message_invalid = response.status == 413
        || matches!(
            response.error_code.as_deref(),
            Some("invalid_payload" | "invalid_blocks" | "msg_blocks_too_long" | "msg_too_long")
        );
    response.into_result(is_message_invalid)
}
