//! Alertmanager. It resolves alerts that are not resent and loses them on a restart, so open alerts
//! are resent periodically.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;
use zonedrift_engine::display::rows::side;
use zonedrift_model::{Alert, Batch, Finding, FindingId, Labels, Trouble, TroubleKind, digest};

use crate::channel::{Channel, DeliveryError, OpenAlerts, TEST_MESSAGE};
use crate::endpoint::{Endpoint, send_request};
use crate::links::Links;

const PATH: &str = "/api/v2/alerts";
const ALERTS_PER_REQUEST: usize = 500;
/// How far ahead `endsAt` is set. It is longer than a restart or a failover, which must not resolve
/// alerts.
const LIFETIME: SignedDuration = SignedDuration::from_mins(15);
const RESEND_RESOLVED_FOR: SignedDuration = SignedDuration::from_mins(5);

pub struct Alertmanager {
    endpoint: Endpoint,
    links: Links,
    /// The alerts sent so far, so that one that is no longer open can be resolved at once instead
    /// of expiring.
    sent: Mutex<HashMap<String, Sent>>,
}

struct Sent {
    at: Instant,
    /// As JSON, which takes a quarter of the memory.
    alert: Box<str>,
}

/// An alert in Alertmanager's API. Its labels identify it, so values that change go in annotations.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PostableAlert {
    labels: Labels,
    annotations: Labels,
    starts_at: Timestamp,
    ends_at: Timestamp,
    #[serde(rename = "generatorURL", skip_serializing_if = "Option::is_none")]
    generator_url: Option<String>,
}

#[async_trait]
impl Channel for Alertmanager {
    fn batch_limit(&self) -> usize {
        ALERTS_PER_REQUEST
    }

    async fn send(&self, batch: &Batch) -> Result<(), DeliveryError> {
        let now = Timestamp::now();
        let alerts = batch.alerts.iter().filter_map(|(at, alert)| match alert {
            Alert::Finding { event, finding, .. } if event.resolution().is_some() => {
                Some(self.finding_alert(finding, *at, now).ended(now))
            }
            Alert::Finding { finding, .. } => Some(self.finding_alert(finding, *at, now)),
            Alert::TroubleBegan(trouble) => Some(self.trouble_alert(trouble, now)),
            Alert::TroubleEnded(trouble) => Some(self.trouble_alert(trouble, now).ended(now)),
            // Alertmanager has no one-off events, and the finding's own alert is unaffected.
            Alert::Remark { .. } => None,
        });
        let latest: BTreeMap<_, _> = alerts.map(|alert| (alert.labels.clone(), alert)).collect();
        self.remember_and_post(latest.into_values().collect()).await
    }

    async fn send_test(&self) -> Result<(), DeliveryError> {
        let now = Timestamp::now();
        let alert = PostableAlert {
            labels: labels([
                ("alertname", Some("ZonedriftTest")),
                ("severity", Some("info")),
            ]),
            annotations: labels([("summary", Some(TEST_MESSAGE))]),
            starts_at: now,
            ends_at: now + RESEND_RESOLVED_FOR,
            generator_url: self.links.to("/"),
        };
        self.post(&[alert]).await
    }

    fn needs_resend(&self) -> bool {
        true
    }

    async fn resend(&self, open: &OpenAlerts) -> Result<(), DeliveryError> {
        let now = Timestamp::now();
        let findings = open
            .findings
            .iter()
            .map(|(at, finding)| self.finding_alert(finding, *at, now));
        let troubles = open
            .troubles
            .iter()
            .map(|trouble| self.trouble_alert(trouble, now));
        self.remember_and_post(findings.chain(troubles).collect())
            .await
    }

    async fn resolve_stale(&self, began: Instant) -> Result<(), DeliveryError> {
        loop {
            let now = Timestamp::now();
            let mut sent = self.sent.lock().await;
            let stale = sent.extract_if(|_, each| each.at < began);
            let alerts = stale.filter_map(|(_, each)| serde_json::from_str(&each.alert).ok());
            let ended = alerts.map(|alert: PostableAlert| alert.ended(now));
            let recent =
                ended.filter(|alert| now.duration_since(alert.ends_at) < RESEND_RESOLVED_FOR);
            let page = Vec::from_iter(recent.take(ALERTS_PER_REQUEST));
            drop(sent);
            if page.is_empty() {
                return Ok(());
            }
            self.remember_and_post(page).await?;
        }
    }
}

impl Alertmanager {
    /// Accepts either Alertmanager's base URL or the full URL of its alerts API.
    pub fn new(mut endpoint: Endpoint, links: Links) -> Self {
        if let Ok(mut url) = Url::parse(endpoint.url.expose_secret()) {
            let base = url
                .path()
                .trim_end_matches('/')
                .trim_end_matches(PATH)
                .to_owned();
            url.set_path(&(base + PATH));
            endpoint.url = url.as_str().into();
        }
        Self {
            endpoint,
            links,
            sent: Mutex::default(),
        }
    }

    fn finding_alert(&self, finding: &Finding, since: Timestamp, now: Timestamp) -> PostableAlert {
        let state_labels = finding
            .labels
            .iter()
            .map(|(name, value)| (label_name(name), value.clone()));
        let own = labels([
            ("alertname", Some("ZonedriftFinding")),
            ("finding", Some(finding.id.as_str())),
            ("kind", Some(finding.kind.into())),
            ("severity", Some(finding.severity.into())),
            ("provider", Some(finding.provider.into())),
            ("zone", finding.zone_name.as_ref().map(|name| name.as_str())),
            ("state", finding.state.as_deref()),
        ]);
        PostableAlert {
            labels: state_labels.chain(own).collect(),
            annotations: labels([
                (
                    "summary",
                    Some(&format!("{} {}", finding.kind, finding.title())),
                ),
                ("description", Some(&finding.message)),
                ("address", finding.address.as_deref()),
                (
                    "caused_by",
                    finding.caused_by.as_ref().map(FindingId::as_str),
                ),
                (
                    "expected",
                    Some(&side(&finding.fields, |diff| &diff.expected)),
                ),
                ("actual", Some(&side(&finding.fields, |diff| &diff.actual))),
            ]),
            starts_at: since.min(now),
            ends_at: now + LIFETIME,
            generator_url: self.links.finding(&finding.id),
        }
    }

    fn trouble_alert(&self, trouble: &Trouble, now: Timestamp) -> PostableAlert {
        let name = match trouble.kind {
            TroubleKind::Blind => "ZonedriftBlind",
            TroubleKind::StuckLock => "ZonedriftStuckLock",
            TroubleKind::Stalled => "ZonedriftStalled",
        };
        PostableAlert {
            labels: labels([
                ("alertname", Some(name)),
                ("severity", Some("warning")),
                ("source", Some(&trouble.source)),
            ]),
            annotations: labels([
                ("summary", Some(&trouble.summary())),
                ("description", Some(&trouble.message)),
            ]),
            starts_at: trouble.since.min(now),
            ends_at: now + LIFETIME,
            generator_url: self.links.to("/sources"),
        }
    }

    async fn remember_and_post(&self, alerts: Vec<PostableAlert>) -> Result<(), DeliveryError> {
        self.sent.lock().await.extend(alerts.iter().map(|alert| {
            let identity = digest(&[json!(alert.labels).to_string().as_bytes()]);
            (
                identity,
                Sent {
                    at: Instant::now(),
                    alert: json!(alert).to_string().into(),
                },
            )
        }));
        self.post(&alerts).await
    }

    async fn post(&self, alerts: &[PostableAlert]) -> Result<(), DeliveryError> {
        // Send even an empty list, as a health check.
        for page in alerts
            .chunks(ALERTS_PER_REQUEST)
            .chain(alerts.is_empty().then_some(alerts))
        {
            let body = json!(page).to_string();
            let response = send_request(self.endpoint.post(body)).await?;
            let is_message_invalid = matches!(response.status, 400 | 413 | 422);
            response.into_result(is_message_invalid)?;
        }
        Ok(())
    }
}

impl PostableAlert {
    fn ended(self, now: Timestamp) -> Self {
        Self {
            ends_at: self.ends_at.min(now).max(self.starts_at),
            ..self
        }
    }
}

fn labels<const N: usize>(pairs: [(&str, Option<&str>); N]) -> Labels {
    let set = pairs
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
    set.filter(|(_, value)| !value.is_empty()).collect()
}

/// Older Alertmanagers take only `[a-zA-Z_][a-zA-Z0-9_]*`.
fn label_name(name: &str) -> String {
    let plain = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if plain.starts_with(|first: char| !first.is_ascii_digit()) {
        plain
    } else {
        format!("_{plain}")
    }
}
