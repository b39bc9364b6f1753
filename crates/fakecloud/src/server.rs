//! The HTTP server, and the handle through which a test steers and watches it.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::serve::ListenerExt;
use jiff::Timestamp;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::cloud::Cloud;
use crate::queues::{self, Queue};
use crate::request::Request;
use crate::{
    BotMessage, Delivery, Estate, Incident, LoggedRequest, Service, alertmanager, pagerduty, slack,
    webhook,
};

/// The clouds and the receivers of alerts on one loopback port. Dropping it stops the server.
pub struct FakeCloud {
    address: SocketAddr,
    shared: Shared,
    _stop_on_drop: watch::Sender<()>,
}

#[derive(Clone)]
struct Shared {
    cloud: Arc<Mutex<Cloud>>,
    running: watch::Receiver<()>,
}

impl FakeCloud {
    /// The dummy credentials that turn Cloudflare and Azure on.
    pub const OPTIONAL_CREDENTIALS: [(&str, &str); 4] = [
        ("CLOUDFLARE_API_TOKEN", "test"),
        ("ARM_TENANT_ID", "tenant"),
        ("ARM_CLIENT_ID", "test"),
        ("ARM_CLIENT_SECRET", "test"),
    ];

    /// Serves `estate` on a free port, from a task of the current runtime.
    pub async fn start(estate: Estate) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        // Nagle's algorithm would only add delay to benchmarks, so failing to turn it off is harmless.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));

        let (stop_on_drop, running) = watch::channel(());
        let shared = Shared {
            cloud: Arc::new(Mutex::new(Cloud::new(estate))),
            running,
        };
        let router = Router::new()
            .route("/", any(handle))
            .route("/{*path}", any(handle))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let server = axum::serve(listener, router).with_graceful_shutdown(shared.clone().stopped());
        tokio::spawn(server.into_future());
        Ok(Self {
            address,
            shared,
            _stop_on_drop: stop_on_drop,
        })
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The environment variables that point every cloud client here, with dummy credentials for those that are always on.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let url = self.url();
        vec![
            ("AWS_ENDPOINT_URL", url.clone()),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("AWS_DEFAULT_REGION", "us-east-1".to_owned()),
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
            ("AWS_ACCESS_KEY_ID", "test".to_owned()),
            ("AWS_SECRET_ACCESS_KEY", "test".to_owned()),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "test".to_owned()),
            ("GOOGLE_DNS_CUSTOM_ENDPOINT", format!("{url}/dns/v1/")),
            (
                "GOOGLE_COMPUTE_CUSTOM_ENDPOINT",
                format!("{url}/compute/v1/"),
            ),
            (
                "GOOGLE_CERTIFICATE_MANAGER_CUSTOM_ENDPOINT",
                format!("{url}/v1/"),
            ),
            ("GOOGLE_LOGGING_CUSTOM_ENDPOINT", format!("{url}/v2/")),
            ("GOOGLE_PUBSUB_CUSTOM_ENDPOINT", format!("{url}/v1/")),
            ("CLOUDFLARE_BASE_URL", format!("{url}/client/v4")),
            ("ARM_RESOURCE_MANAGER_ENDPOINT", url.clone()),
            ("AZURE_AUTHORITY_HOST", url.clone()),
        ]
    }

    /// The URL of the Slack incoming webhook.
    pub fn slack_url(&self) -> String {
        format!("{}/{}", self.url(), slack::WEBHOOK_PATH)
    }

    /// The base URL of Slack's Web API. Its one channel is `#dns`.
    pub fn slack_api_url(&self) -> String {
        format!("{}/{}", self.url(), slack::web_api::PATH)
    }

    pub fn pagerduty_url(&self) -> String {
        format!("{}/{}", self.url(), pagerduty::PATH)
    }

    /// The URL of the generic webhook. Any other path under `/hooks/` reaches it too.
    pub fn webhook_url(&self) -> String {
        format!("{}/{}", self.url(), webhook::PATH)
    }

    /// The base URL of Alertmanager, without `/api/v2/alerts`.
    pub fn alertmanager_url(&self) -> String {
        self.url()
    }

    /// Changes the estate or its faults, in one step between two requests.
    pub fn edit(&self, change: impl FnOnce(&mut Estate)) {
        self.shared.cloud().catalog.edit(change);
    }

    /// Like [`Estate::upsert_record`], but in a time that does not grow with the other zones.
    pub fn upsert_record(&self, zone_id: &str, record: Value) {
        self.shared.cloud().catalog.upsert_record(zone_id, record);
    }

    /// The URL of the one SQS queue.
    pub fn queue_url(&self) -> String {
        format!("{}/123456789012/events", self.url())
    }

    /// Queues an SQS message's body, as a string, or a Pub/Sub message. Any project has the subscription `events`.
    pub fn send_event(&self, service: Service, message: Value) {
        self.shared
            .cloud()
            .queues
            .entry(service)
            .or_default()
            .send(message);
    }

    /// How many messages have not been acknowledged.
    pub fn queued_events(&self) -> usize {
        self.shared.cloud().queues.values().map(Queue::len).sum()
    }

    /// Makes this change at the worst moment: when the next change to records has arrived.
    pub fn edit_before_next_write(&self, change: impl FnOnce(&mut Estate) + Send + 'static) {
        self.shared.cloud().before_next_write = Some(Box::new(change));
    }

    /// The estate as it is now.
    pub fn estate(&self) -> Estate {
        self.shared.cloud().catalog.estate.clone()
    }

    /// How many requests `service` has received, refused ones included.
    pub fn requests(&self, service: Service) -> usize {
        self.shared
            .cloud()
            .traffic
            .log
            .iter()
            .filter(|entry| entry.service == service)
            .count()
    }

    /// Every request that a service has received, oldest first.
    pub fn log(&self) -> Vec<LoggedRequest> {
        self.shared.cloud().traffic.log.clone()
    }

    /// How many times the content of an S3 object, named as `bucket/key`, has been sent.
    pub fn downloads(&self, object: &str) -> usize {
        let cloud = self.shared.cloud();
        let reads = cloud
            .traffic
            .log
            .iter()
            .filter(|entry| entry.action == "GetObject");
        reads
            .filter(|entry| entry.path == object && entry.status == Some(200))
            .count()
    }

    /// The IAM actions that requests have needed since this was last asked.
    pub fn take_permissions_used(&self) -> BTreeSet<String> {
        let checked = self
            .shared
            .cloud()
            .catalog
            .estate
            .faults
            .actions_checked
            .clone();
        std::mem::take(&mut checked.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// How many cloud requests have been throttled.
    pub fn throttled(&self) -> usize {
        self.shared.cloud().traffic.throttled
    }

    /// How many cloud requests were not reads, refused ones included.
    pub fn writes(&self) -> usize {
        self.shared.cloud().traffic.writes
    }

    /// The messages that Slack has accepted, oldest first.
    pub fn slack_messages(&self) -> Vec<Value> {
        self.shared.cloud().traffic.slack_messages.clone()
    }

    /// The bot's messages as they are now, oldest first.
    pub fn bot_messages(&self) -> Vec<BotMessage> {
        self.shared.cloud().traffic.bot_messages.clone()
    }

    /// Deletes all the bot's messages, as a retention policy would.
    pub fn delete_bot_messages(&self) {
        self.shared
            .cloud()
            .traffic
            .bot_messages
            .iter_mut()
            .for_each(|each| each.is_deleted = true);
    }

    /// PagerDuty's incidents, oldest first.
    pub fn incidents(&self) -> Vec<Incident> {
        self.shared.cloud().traffic.incidents.clone()
    }

    /// Every request to the generic webhook, refused ones included, oldest first.
    pub fn webhook_attempts(&self) -> Vec<Delivery> {
        self.shared.cloud().traffic.webhook_attempts.clone()
    }

    /// The requests that the generic webhook has accepted, oldest first.
    pub fn webhook_deliveries(&self) -> Vec<Delivery> {
        self.webhook_attempts()
            .into_iter()
            .filter(|attempt| attempt.accepted)
            .collect()
    }

    /// Every alert that Alertmanager has accepted, repeats included, oldest first.
    pub fn alertmanager_alerts(&self) -> Vec<Value> {
        self.shared.cloud().traffic.alertmanager_alerts.clone()
    }

    /// The alerts that have not reached their `endsAt`: the latest for each set of labels.
    pub fn alertmanager_firing(&self) -> Vec<Value> {
        alertmanager::firing(
            &self.shared.cloud().traffic.alertmanager_alerts,
            Timestamp::now(),
        )
    }
}

impl Shared {
    fn cloud(&self) -> MutexGuard<'_, Cloud> {
        // A panic in an edit has already failed its test; requests need not panic after it.
        self.cloud.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn stopped(mut self) {
        while self.running.changed().await.is_ok() {}
    }
}

async fn handle(State(shared): State<Shared>, request: Request) -> Response {
    if let Some(service) = Service::addressed_by(&request)
        && let Some(wait) = queues::wait_of(service, &request)
    {
        let arrival = async {
            while !shared
                .cloud()
                .queues
                .get(&service)
                .is_some_and(Queue::has_visible)
            {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = timeout(wait, arrival).await;
    }
    if let Some(response) = shared.cloud().respond(&request) {
        return response;
    }
    shared.stopped().await;
    StatusCode::SERVICE_UNAVAILABLE.into_response()
}
