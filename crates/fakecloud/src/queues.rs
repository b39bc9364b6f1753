//! SQS queues and Pub/Sub subscriptions. A message comes again unless it is acknowledged.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::aws::acm;
use crate::estate::items;
use crate::failure::Failure;
use crate::faults::Faults;
use crate::request::Request;
use crate::service::Service;

/// Shorter than the real services', so that tests need not wait.
const HIDDEN_FOR: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The messages by receipt, in the one queue that a service has.
#[derive(Default)]
pub(crate) struct Queue {
    messages: BTreeMap<u64, (Value, Instant)>,
    sent: u64,
}

impl Queue {
    pub fn send(&mut self, message: Value) {
        self.sent += 1;
        self.messages.insert(self.sent, (message, Instant::now()));
    }

    pub fn len(&self) -> usize {
        self.messages.len()
    }

    pub fn has_visible(&self) -> bool {
        self.messages
            .values()
            .any(|(_, visible_at)| *visible_at <= Instant::now())
    }

    fn receive(&mut self, limit: &Value) -> Vec<(String, Value)> {
        let now = Instant::now();
        let visible = self
            .messages
            .iter_mut()
            .filter(|(_, (_, visible_at))| *visible_at <= now);
        let hide = |(id, (message, visible_at)): (&u64, &mut (Value, Instant))| {
            *visible_at = now + HIDDEN_FOR;
            (id.to_string(), message.clone())
        };
        visible
            .take(limit.as_u64().unwrap_or(1) as usize)
            .map(hide)
            .collect()
    }

    fn delete(&mut self, receipt: &Value) {
        if let Some(id) = receipt.as_str().and_then(|id| id.parse().ok()) {
            self.messages.remove(&id);
        }
    }

    pub fn answer_as_sqs(
        &mut self,
        faults: &Faults,
        request: &Request,
    ) -> Result<Response, Failure> {
        let input = input(request);
        if !input["QueueUrl"]
            .as_str()
            .is_some_and(|url| url.ends_with("/events"))
        {
            return Err(Failure::not_found("QueueDoesNotExist", "the queue"));
        }
        let body = match request.header("x-amz-target") {
            Some("AmazonSQS.ReceiveMessage") => {
                faults.authorize("sqs:ReceiveMessage")?;
                let messages = self.receive(&input["MaxNumberOfMessages"]).into_iter();
                json!({"Messages": Value::from_iter(messages.map(|(id, body)| json!({"ReceiptHandle": id, "Body": body})))})
            }
            Some("AmazonSQS.DeleteMessageBatch") => {
                faults.authorize("sqs:DeleteMessage")?;
                items(&input["Entries"])
                    .iter()
                    .for_each(|entry| self.delete(&entry["ReceiptHandle"]));
                json!({"Failed": []})
            }
            _ => return Err(Failure::Unsupported),
        };
        Ok(acm::reply(StatusCode::OK, &body))
    }

    pub fn answer_as_pubsub(
        &mut self,
        faults: &Faults,
        request: &Request,
    ) -> Result<Response, Failure> {
        faults.authorize("pubsub.subscriptions.consume")?;
        let input = input(request);
        let body = match request.path.rsplit('/').next() {
            Some("events:pull") => {
                let messages = self.receive(&input["maxMessages"]).into_iter();
                json!({"receivedMessages": Value::from_iter(messages.map(|(id, message)| json!({"ackId": id, "message": message})))})
            }
            Some("events:acknowledge") => {
                items(&input["ackIds"])
                    .iter()
                    .for_each(|id| self.delete(id));
                json!({})
            }
            _ => return Err(Failure::not_found("notFound", "the subscription")),
        };
        Ok(Json(body).into_response())
    }
}

/// How long a request waits for a message, if it does.
pub(crate) fn wait_of(service: Service, request: &Request) -> Option<Duration> {
    let waits = match service {
        Service::Sqs => input(request)["WaitTimeSeconds"].as_u64() > Some(0),
        Service::PubSub => input(request)["returnImmediately"] == false,
        _ => false,
    };
    waits.then_some(LONGEST_WAIT)
}

fn input(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap_or_default()
}
