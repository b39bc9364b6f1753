//! All that a run left behind.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde_json::Value;
use zonedrift_fakecloud::{FakeCloud, LoggedRequest, Service};

use super::fleet::Interruption;
use super::truth::Timeline;
use crate::support::{items, text};

pub struct Evidence {
    pub timeline: Timeline,
    /// The findings that the API listed at the end, and those of a scan after it.
    pub open: Value,
    pub scanned: Value,
    /// The headings of the findings that were seen pending during faults.
    pub suspected: BTreeSet<String>,
    /// Oldest first, as are the other lists.
    pub events: Vec<News>,
    pub webhook: Vec<Message>,
    pub slack: Vec<Message>,
    pub requests: Vec<LoggedRequest>,
    pub interruptions: Vec<Interruption>,
    pub logs: Vec<String>,
    pub responses: Vec<String>,
    pub tables: String,
    /// How often each sort of action was carried out.
    pub done: BTreeMap<&'static str, usize>,
}

/// An event in a finding's history, or the alert that tells of it.
#[derive(Debug, PartialEq)]
pub struct News {
    pub kind: String,
    pub name: String,
    pub event: String,
    pub at: Timestamp,
}

impl News {
    /// `None` for news of a source, and for a mere change of value, of which nobody is told.
    pub fn parse(json: &Value) -> Option<Self> {
        let finding = json.get("finding").filter(|_| json["event"] != "updated")?;
        Some(Self {
            kind: text(&finding["kind"]).into(),
            name: text(&finding["name"]).into(),
            event: text(&json["event"]).into(),
            at: text(&json["at"]).parse().expect("a time"),
        })
    }

    pub fn heading(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }
}

/// One that its receiver accepted.
pub struct Message {
    pub at: Timestamp,
    /// Slack's have none, so there it is the body.
    pub id: String,
    pub path: String,
    pub body: String,
}

impl Evidence {
    /// What a receiver is left with after it has dropped the ids that it has seen before.
    pub fn webhook_alerts(&self) -> Vec<News> {
        let mut seen = HashSet::new();
        let alerts = |message: &Message| {
            let body: Value = serde_json::from_str(&message.body).expect("JSON");
            Vec::from_iter(items(&body["data"]["alerts"]).iter().filter_map(News::parse))
        };
        self.webhook.iter().filter(|message| seen.insert(&message.id)).flat_map(alerts).collect()
    }

    /// When each of an account's Route 53 requests arrived.
    pub fn route53_times(&self, account: &str) -> Vec<Timestamp> {
        let is_its = |request: &&LoggedRequest| {
            request.service == Service::Route53 && request.account.as_deref() == Some(account)
        };
        self.requests.iter().filter(is_its).map(|request| request.at).collect()
    }
}

pub fn webhook_messages(cloud: &FakeCloud, requests: &[LoggedRequest]) -> Vec<Message> {
    let deliveries = accepted(requests, Service::Webhook).zip(cloud.webhook_deliveries());
    Vec::from_iter(deliveries.map(|(request, delivery)| Message {
        at: request.at,
        id: delivery.headers["webhook-id"].clone(),
        path: delivery.path,
        body: delivery.body,
    }))
}

pub fn slack_messages(cloud: &FakeCloud, requests: &[LoggedRequest]) -> Vec<Message> {
    let posts = accepted(requests, Service::Slack).zip(cloud.slack_messages());
    Vec::from_iter(posts.map(|(request, body)| Message {
        at: request.at,
        id: body.to_string(),
        path: request.path.clone(),
        body: body.to_string(),
    }))
}

fn accepted(requests: &[LoggedRequest], service: Service) -> impl Iterator<Item = &LoggedRequest> {
    let of_service = requests.iter().filter(move |request| request.service == service);
    of_service.filter(|request| request.status.is_some_and(|status| status < 300))
}
