//! All that a run left behind.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zonedrift_fakecloud::{BotMessage, FakeCloud, Incident, LoggedRequest, Service};

use super::fleet::Interruption;
use super::truth::Timeline;
use crate::support::{items, text};

/// The time between doing something and committing it, on a busy machine.
const RECORDING: SignedDuration = SignedDuration::from_secs(2);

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
    pub bot: Vec<BotMessage>,
    pub incidents: Vec<Incident>,
    pub requests: Vec<LoggedRequest>,
    pub interruptions: Vec<Interruption>,
    /// The jobs that the webhook was told had stalled.
    pub stalled: Vec<String>,
    pub samples: Vec<Sample>,
    /// What was committed between these times was lost in a failover.
    pub lost_spans: Vec<(Timestamp, Timestamp)>,
    pub logs: Vec<String>,
    pub responses: Vec<String>,
    pub tables: String,
    /// How often each sort of action was carried out.
    pub done: BTreeMap<&'static str, usize>,
}

/// What a replica answered at one time.
pub struct Sample {
    pub at: Timestamp,
    /// The headings of the open findings, if it called that list complete.
    pub open: Option<Vec<String>>,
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
        // No run lasts for half an hour, so a later time is from the spoiled clock.
        let at: Timestamp = text(&json["at"]).parse().expect("a time");
        let is_fast = at > Timestamp::now() + SignedDuration::from_mins(30);
        Some(Self {
            kind: text(&finding["kind"]).into(),
            name: text(&finding["name"]).into(),
            event: text(&json["event"]).into(),
            at: at - SignedDuration::from_hours(is_fast.into()),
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

impl Message {
    /// Of a webhook's message.
    pub fn news(&self) -> Vec<News> {
        let body: Value = serde_json::from_str(&self.body).expect("JSON");
        items(&body["data"]["alerts"])
            .iter()
            .filter_map(News::parse)
            .collect()
    }
}

impl Evidence {
    /// What a receiver is left with after it has dropped the ids that it has seen before.
    pub fn webhook_alerts(&self) -> Vec<News> {
        let mut seen = HashSet::new();
        self.webhook
            .iter()
            .filter(|message| seen.insert(&message.id))
            .flat_map(Message::news)
            .collect()
    }

    /// Whether a failover may have lost the record of what was done at this time.
    pub fn may_be_lost(&self, at: Timestamp) -> bool {
        self.lost_spans
            .iter()
            .any(|(from, to)| (*from - RECORDING..=*to + RECORDING).contains(&at))
    }

    /// For each finding, how long it was real and not open while the list was called complete.
    pub fn longest_overlooked(&self) -> BTreeMap<String, SignedDuration> {
        let (mut so_far, mut longest) = (BTreeMap::new(), BTreeMap::new());
        for pair in self.samples.windows(2) {
            let real = self.timeline.drift_at(pair[1].at);
            so_far.retain(|heading, _| real.contains(heading));
            let (Some(_), Some(open)) = (&pair[0].open, &pair[1].open) else {
                continue;
            };
            so_far.retain(|heading, _| !open.contains(heading));
            for heading in real.into_iter().filter(|heading| !open.contains(heading)) {
                let total: &mut SignedDuration = so_far.entry(heading.clone()).or_default();
                *total += pair[1].at.duration_since(pair[0].at);
                let worst = longest.entry(heading).or_default();
                *worst = (*total).max(*worst);
            }
        }
        longest
    }

    /// When each of an account's Route 53 requests arrived.
    pub fn route53_times(&self, account: &str) -> Vec<Timestamp> {
        let is_its = |request: &&LoggedRequest| {
            request.service == Service::Route53 && request.account.as_deref() == Some(account)
        };
        self.requests
            .iter()
            .filter(is_its)
            .map(|request| request.at)
            .collect()
    }
}

pub fn webhook_messages(cloud: &FakeCloud, requests: &[LoggedRequest]) -> Vec<Message> {
    let deliveries = accepted(requests, Service::Webhook).zip(cloud.webhook_deliveries());
    // Word of a stalled job bypasses the outbox, and has a promise of its own.
    let deliveries =
        deliveries.filter(|(_, delivery)| !delivery.body.contains(r#""kind":"stalled""#));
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
    let of_service = requests
        .iter()
        .filter(move |request| request.service == service);
    of_service.filter(|request| request.status.is_some_and(|status| status < 300))
}

pub fn stalled_jobs(cloud: &FakeCloud) -> Vec<String> {
    let mut jobs = Vec::new();
    for delivery in cloud.webhook_attempts() {
        let body: Value = serde_json::from_str(&delivery.body).expect("JSON");
        let troubles = items(&body["data"]["alerts"])
            .iter()
            .map(|alert| &alert["trouble"]);
        jobs.extend(
            troubles
                .filter(|each| each["kind"] == "stalled")
                .map(Value::to_string),
        );
    }
    jobs
}
