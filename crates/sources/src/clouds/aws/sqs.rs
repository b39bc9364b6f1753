//! Receives events from SQS.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use url::Url;
use zonedrift_model::Provider;
use zonedrift_model::providers::aws::is_region;

use super::api::Route;
use super::signed::Operation;
use super::{Account, events};
use crate::{EventQueue, Failure, QueueMessage};

/// Less than the client's timeout.
const WAIT_SECONDS: u32 = 15;
/// The most that SQS returns at once.
const BATCH_SIZE: u32 = 10;

/// Such as `https://sqs.us-east-1.amazonaws.com/111122223333/zonedrift`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueUrl(Url);

impl QueueUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let has_queue = url.path_segments()?.filter(|part| !part.is_empty()).count() >= 2;
        (matches!(url.scheme(), "http" | "https") && has_queue).then_some(Self(url))
    }

    fn region(&self) -> Option<&str> {
        self.0.host_str()?.split('.').find(|label| is_region(label))
    }
}

pub struct Queue {
    pub account: Arc<Account>,
    pub url: QueueUrl,
}

impl Queue {
    /// As in the SDKs, the request goes to the region's endpoint, and not to the host in the queue's URL.
    async fn call(
        &self,
        permission: &'static str,
        target: &'static str,
        mut input: Value,
    ) -> Result<Value, Failure> {
        let api = self.account.api().await?;
        let route = Route {
            permission,
            service_id: "SQS",
            region: self.url.region().unwrap_or(api.own_region()),
        };
        let operation = Operation {
            service: "sqs",
            content_type: "application/x-amz-json-1.0",
            target,
        };
        input["QueueUrl"] = self.url.0.as_str().into();
        api.json(&route, &operation.call(&input)).await
    }
}

#[async_trait]
impl EventQueue for Queue {
    fn provider(&self) -> Provider {
        Provider::Aws
    }

    fn name(&self) -> String {
        let region = self
            .url
            .region()
            .map(|region| format!("{region}/"))
            .unwrap_or_default();
        format!("sqs://{region}{}", self.url.0.path().trim_matches('/'))
    }

    async fn receive(&self, wait: bool) -> Result<Vec<QueueMessage>, Failure> {
        let input = json!({"MaxNumberOfMessages": BATCH_SIZE, "WaitTimeSeconds": if wait { WAIT_SECONDS } else { 0 }});
        let answer = self
            .call("sqs:ReceiveMessage", "AmazonSQS.ReceiveMessage", input)
            .await?;
        let message = |message: &Value| {
            Some(QueueMessage {
                receipt: message["ReceiptHandle"].as_str()?.to_owned(),
                notices: message["Body"].as_str().and_then(events::notices),
            })
        };
        Ok(answer["Messages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(message)
            .collect())
    }

    /// A message that SQS fails to delete comes again, which does no harm.
    async fn acknowledge(&self, messages: &[QueueMessage]) -> Result<(), Failure> {
        let entry = |(id, message): (usize, &QueueMessage)| json!({"Id": id.to_string(), "ReceiptHandle": message.receipt});
        let input = json!({"Entries": Value::from_iter(messages.iter().enumerate().map(entry))});
        self.call("sqs:DeleteMessage", "AmazonSQS.DeleteMessageBatch", input)
            .await
            .map(drop)
    }
}
