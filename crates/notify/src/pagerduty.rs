//! PagerDuty's Events API v2. Each finding is one alert there, keyed by its id, so a repeated event
//! changes nothing.

use async_trait::async_trait;
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use zonedrift_engine::display::origin;
use zonedrift_engine::display::rows::side;
use zonedrift_model::{Alert, Attribution, Batch, Event, Finding, Remark, Trouble, printable};

use crate::channel::{Channel, DeliveryError, TEST_MESSAGE};
use crate::endpoint::{Endpoint, send_request};
use crate::links::Links;

const SUMMARY_CHARACTERS: usize = 250;
/// Keeps an event far below the limit of 512 kB.
const DETAIL_CHARACTERS: usize = 4000;

pub struct PagerDuty {
    pub endpoint: Endpoint,
    pub links: Links,
    pub routing_key: SecretString,
}

#[async_trait]
impl Channel for PagerDuty {
    /// A request carries one event. At one batch a second, that stays within the limit of 120 a minute.
    fn batch_limit(&self) -> usize {
        1
    }

    fn follows_acknowledgements(&self) -> bool {
        true
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError> {
        for (at, alert) in &batch.alerts {
            // A trigger only joins an alert that is open, and pages nobody if that is acknowledged.
            if matches!(
                alert,
                Alert::Finding {
                    event: Event::Worsened,
                    ..
                }
            ) {
                self.post(&alert.key(), json!({"event_action": "resolve"}))
                    .await?;
            }
            if let Some(event) = self.event(*at, alert) {
                self.post(&alert.key(), event).await?;
            }
        }
        Ok(())
    }

    async fn send_test(&self) -> Result<(), DeliveryError> {
        let key = format!("test-{:016x}", fastrand::u64(..));
        let payload = json!({"summary": TEST_MESSAGE, "source": "zonedrift", "severity": "info"});
        self.post(&key, trigger(payload, self.links.to("/")))
            .await?;
        self.post(&key, json!({"event_action": "resolve"})).await
    }
}

impl PagerDuty {
    fn event(&self, at: Timestamp, alert: &Alert) -> Option<Value> {
        match alert {
            Alert::Finding {
                event: Event::Resolved(_),
                ..
            }
            | Alert::TroubleEnded(_) => Some(json!({"event_action": "resolve"})),
            Alert::Finding {
                finding,
                attribution,
                ..
            } => Some(trigger(
                finding_payload(finding, attribution.as_deref(), at),
                self.links.finding(&finding.id),
            )),
            Alert::TroubleBegan(trouble) => {
                Some(trigger(trouble_payload(trouble), self.links.to("/sources")))
            }
            Alert::Remark {
                remark: Remark::Acknowledged,
                ..
            } => Some(json!({"event_action": "acknowledge"})),
            // The API has no way to add a note, or to withdraw an acknowledgement.
            Alert::Remark { .. } => None,
        }
    }

    async fn post(&self, key: &str, mut event: Value) -> Result<(), DeliveryError> {
        event["routing_key"] = self.routing_key.expose_secret().into();
        event["dedup_key"] = format!("zonedrift-{key}").into();
        let mut response = send_request(self.endpoint.post(event.to_string())).await?;
        // A wrong key is a 400 too, but then the events must be kept until it is fixed.
        let body = String::from_utf8_lossy(&response.body)
            .to_lowercase()
            .replace('_', " ");
        let is_key_wrong = response.status == 400 && body.contains("routing key");
        if is_key_wrong {
            response.error_code = Some("invalid routing key".into());
        }
        let is_message_invalid = matches!(response.status, 400 | 413) && !is_key_wrong;
        response.into_result(is_message_invalid)
    }
}

fn trigger(payload: Value, url: Option<String>) -> Value {
    let mut event = json!({"event_action": "trigger", "payload": payload, "client": "zonedrift"});
    if let Some(url) = url {
        event["client_url"] = url.into();
    }
    event
}

fn finding_payload(finding: &Finding, attribution: Option<&Attribution>, at: Timestamp) -> Value {
    let detail = |text: &str| shortened(text, DETAIL_CHARACTERS);
    let summary = format!("{} {}: {}", finding.kind, finding.title(), finding.message);
    json!({
        "summary": shortened(&printable(&summary), SUMMARY_CHARACTERS),
        "source": shortened(&printable(&finding.title()), SUMMARY_CHARACTERS),
        "severity": finding.severity,
        "timestamp": at,
        "class": finding.kind,
        "custom_details": {
            "finding": finding.id,
            "message": detail(&finding.message),
            "where": detail(&origin(finding)),
            "expected": detail(&side(&finding.fields, |diff| &diff.expected)),
            "actual": detail(&side(&finding.fields, |diff| &diff.actual)),
            "labels": finding.labels,
            "changed_by": attribution.map(Attribution::summary),
        },
    })
}

fn trouble_payload(trouble: &Trouble) -> Value {
    json!({
        "summary": shortened(&printable(&format!("zonedrift: {}", trouble.summary())), SUMMARY_CHARACTERS),
        "source": shortened(&printable(&trouble.source), SUMMARY_CHARACTERS),
        "severity": "warning",
        "timestamp": trouble.since,
        "class": trouble.kind,
        "custom_details": {"message": shortened(&trouble.message, DETAIL_CHARACTERS)},
    })
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
