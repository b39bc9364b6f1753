//! Webhooks signed as the Standard Webhooks specification says.

use async_trait::async_trait;
use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretSlice};
use serde_json::{Value, json};
use zonedrift_engine::advice::{Advised, Invocation};
use zonedrift_model::{Alert, Batch};

use crate::channel::{Channel, DeliveryError};
use crate::endpoint::{Endpoint, send_request};
use crate::links::Links;

pub struct Webhook {
    pub endpoint: Endpoint,
    pub links: Links,
    pub invocation: Invocation,
    pub keys: Vec<SecretSlice<u8>>,
}

#[async_trait]
impl Channel for Webhook {
    /// Keeps a typical body under 1 MB, a common limit in proxies.
    fn batch_limit(&self) -> usize {
        500
    }

    fn can_split_batches(&self) -> bool {
        true
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError> {
        let alerts = batch
            .alerts
            .iter()
            .map(|(at, alert)| self.describe(*at, alert))
            .collect();
        let latest = batch
            .alerts
            .last()
            .map_or_else(Timestamp::now, |(at, _)| *at);
        self.post(&batch.id, "zonedrift.alerts", latest, alerts)
            .await
    }

    async fn send_test(&self) -> Result<(), DeliveryError> {
        let id = format!("msg_{:032x}", fastrand::u128(..));
        self.post(&id, "zonedrift.test", Timestamp::now(), Vec::new())
            .await
    }
}

impl Webhook {
    /// This is public JSON: fields and events may be added, but never changed or removed.
    fn describe(&self, at: Timestamp, alert: &Alert) -> Value {
        let (event, trouble) = match alert {
            Alert::Finding {
                event,
                finding,
                existing,
                attribution,
            } => {
                let mut advised = Advised::new(finding, &self.invocation);
                advised.attribution = attribution.as_deref();
                return json!({
                    "event": <&str>::from(event),
                    "at": at,
                    "existing": existing,
                    "resolution": event.resolution(),
                    "finding": advised,
                    "url": self.links.finding(&finding.id),
                });
            }
            Alert::Remark {
                remark,
                finding,
                note,
            } => {
                return json!({
                    "event": remark,
                    "at": at,
                    "existing": false,
                    "resolution": null,
                    "finding": Advised::new(finding, &self.invocation),
                    "note": note,
                    "url": self.links.finding(&finding.id),
                });
            }
            Alert::TroubleBegan(trouble) => ("trouble_began", trouble),
            Alert::TroubleEnded(trouble) => ("trouble_ended", trouble),
        };
        json!({"event": event, "at": at, "trouble": trouble, "url": self.links.to("/sources")})
    }

    async fn post(
        &self,
        id: &str,
        kind: &str,
        at: Timestamp,
        alerts: Vec<Value>,
    ) -> Result<(), DeliveryError> {
        let body =
            json!({"format_version": 1, "type": kind, "timestamp": at, "data": {"alerts": alerts}});
        let body = body.to_string();
        let sent_at = Timestamp::now().as_second();
        let signature = signature(&self.keys, id, sent_at, &body);
        let request = self
            .endpoint
            .post(body)
            .header("webhook-id", id)
            .header("webhook-timestamp", sent_at)
            .header("webhook-signature", signature);
        let response = send_request(request).await?;
        // 400 does not count: receivers return it for a wrong signature, and the alerts must be
        // kept until the key is fixed.
        let is_message_invalid = matches!(response.status, 413 | 422);
        response.into_result(is_message_invalid)
    }
}

fn signature(keys: &[SecretSlice<u8>], id: &str, sent_at: i64, body: &str) -> String {
    let content = format!("{id}.{sent_at}.{body}");
    let signatures = keys.iter().map(|key| {
        let tag = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, key.expose_secret()),
            content.as_bytes(),
        );
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    });
    Vec::from_iter(signatures).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_that_of_the_reference_library() {
        let key = SecretSlice::from(Vec::from_iter(0..32));
        let signed = signature(&[key], "msg_1", 1_700_000_000, r#"{"a":1}"#);
        assert_eq!(signed, "v1,AMaOha7DUT/0J0JMycRuYOBSvbx3WtwLd2khXXbaVj4=");
    }
}
