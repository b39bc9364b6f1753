//! Receives events from a Pub/Sub subscription.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use zonedrift_model::Provider;

use super::rest::Route;
use super::{Google, events, origin};
use crate::{EventQueue, Failure, QueueMessage};

const BATCH_SIZE: u32 = 50;
/// Pub/Sub can hold a pull for a minute and a half.
const TIMEOUT: Duration = Duration::from_secs(120);

/// `projects/PROJECT/subscriptions/NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct SubscriptionName {
    project: String,
    name: String,
}

impl TryFrom<String> for SubscriptionName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-._~+:".contains(&byte))
        };
        match Vec::from_iter(text.split('/'))[..] {
            ["projects", project, "subscriptions", name] if is_word(project) && is_word(name) => {
                Ok(Self {
                    project: project.into(),
                    name: name.into(),
                })
            }
            _ => Err("expected projects/PROJECT/subscriptions/NAME"),
        }
    }
}

pub struct Subscription {
    pub google: Arc<Google>,
    pub name: SubscriptionName,
}

impl Subscription {
    async fn call(&self, method: &str, input: Value) -> Result<Value, Failure> {
        let SubscriptionName { project, name } = &self.name;
        let route = Route {
            permission: "pubsub.subscriptions.consume",
            service: "pubsub",
            origin: origin(self.google.access.pubsub_endpoint.as_deref(), "/v1"),
            path: &format!("/v1/projects/{project}/subscriptions/{name}:{method}"),
            timeout: Some(TIMEOUT),
        };
        match self.google.project(project).post(&route, &input).await {
            Err(Failure::NotFound) => Err(Failure::Refused(
                "no such subscription; check its name, and that it has not expired".into(),
            )),
            answer => answer,
        }
    }
}

#[async_trait]
impl EventQueue for Subscription {
    fn provider(&self) -> Provider {
        Provider::Google
    }

    fn name(&self) -> String {
        format!("pubsub://{}/{}", self.name.project, self.name.name)
    }

    async fn receive(&self, wait: bool) -> Result<Vec<QueueMessage>, Failure> {
        let answer = self
            .call(
                "pull",
                json!({"maxMessages": BATCH_SIZE, "returnImmediately": !wait}),
            )
            .await?;
        let message = |received: &Value| {
            Some(QueueMessage {
                receipt: received["ackId"].as_str()?.to_owned(),
                notices: events::notices(&received["message"]),
            })
        };
        Ok(answer["receivedMessages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(message)
            .collect())
    }

    async fn acknowledge(&self, messages: &[QueueMessage]) -> Result<(), Failure> {
        let ids = Vec::from_iter(messages.iter().map(|message| &message.receipt));
        self.call("acknowledge", json!({"ackIds": ids}))
            .await
            .map(drop)
    }
}
