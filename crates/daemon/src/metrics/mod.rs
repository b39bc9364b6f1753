//! Prometheus metrics. Their names are public, and no label holds a record's name.
//!
//! The metrics here are per process, and can be summed over replicas. Those in `stored` come from
//! the database, and are the same on every replica.

mod stored;

use std::time::Duration;

use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};
pub use stored::gather;
use zonedrift_model::{ReadResult, Remark, SourceKind};
use zonedrift_notify::DeliveryError;
use zonedrift_sources::{Budget, QueueMessage};

const PREFIX: &str = "zonedrift";

type Labels = Vec<(&'static str, String)>;

/// This process's counters, gauges and histograms.
pub struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    throttles: Family<Labels, Counter>,
    reads: Family<Labels, Counter>,
    read_seconds: Family<Labels, Histogram, fn() -> Histogram>,
    evaluation_seconds: Histogram,
    zone_comparisons: Counter,
    events: Family<Labels, Counter>,
    name_reads: Family<Labels, Counter>,
    messages: Family<Labels, Counter>,
    repairs: Family<Labels, Counter>,
    config_valid: Gauge,
    stalled: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix(PREFIX);
        let all = &mut registry;
        all.register(
            "build",
            "The version",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        let durations: fn() -> Histogram = || Histogram::new(exponential_buckets(0.01, 4.0, 9));
        let config_valid = Gauge::default();
        config_valid.set(1);
        Self {
            requests: add(
                all,
                "requests",
                "Requests sent to clouds, retries included",
                Family::default(),
            ),
            throttles: add(
                all,
                "throttles",
                "Requests that a cloud throttled",
                Family::default(),
            ),
            reads: add(all, "reads", "Reads of sources", Family::default()),
            read_seconds: add(
                all,
                "read_duration_seconds",
                "How long reads took",
                Family::new_with_constructor(durations),
            ),
            evaluation_seconds: add(
                all,
                "evaluation_duration_seconds",
                "How long evaluations took",
                durations(),
            ),
            zone_comparisons: add(
                all,
                "zone_comparisons",
                "Zones that had to be compared with their states",
                Counter::default(),
            ),
            events: add(
                all,
                "queue_messages",
                "Messages received from queues of events",
                Family::default(),
            ),
            name_reads: add(
                all,
                "name_reads",
                "Names that were read on their own, without listing their zone",
                Family::default(),
            ),
            messages: add(
                all,
                "messages",
                "Attempts to send alerts",
                Family::default(),
            ),
            repairs: add(
                all,
                "repairs",
                "Attempts to restore records, by outcome",
                Family::default(),
            ),
            config_valid: add(
                all,
                "config_last_reload_successful",
                "0 while an older config is in use",
                config_valid,
            ),
            stalled: add(
                all,
                "jobs_stalled",
                "Background jobs that are stalled",
                Gauge::default(),
            ),
            registry,
        }
    }
}

impl Metrics {
    pub fn requested(&self, budget: &Budget) {
        self.requests.get_or_create(&budget_labels(budget)).inc();
        // Create the series at 0, because `rate()` misses the increase of a counter that first
        // appears at 1.
        let _ = self.throttles.get_or_create(&budget_labels(budget));
    }

    pub fn throttled(&self, budget: &Budget) {
        self.throttles.get_or_create(&budget_labels(budget)).inc();
    }

    pub fn read(&self, kind: SourceKind, result: &ReadResult, took: Duration) {
        let outcome = match result {
            ReadResult::Unchanged => "unchanged",
            _ if result.error().is_some() => "failed",
            _ => "read",
        };
        self.reads
            .get_or_create(&labels([("kind", kind.into()), ("outcome", outcome)]))
            .inc();
        self.read_seconds
            .get_or_create(&labels([("kind", kind.into())]))
            .observe(took.as_secs_f64());
    }

    pub fn read_names(&self, kind: SourceKind, names: usize) {
        self.name_reads
            .get_or_create(&labels([("kind", kind.into())]))
            .inc_by(names as u64);
    }

    pub fn received(&self, queue: &str, message: &QueueMessage) {
        let outcome = match message.notices.as_deref() {
            None => "malformed",
            Some([]) => "ignored",
            Some(_) => "used",
        };
        self.events
            .get_or_create(&labels([("source", queue), ("outcome", outcome)]))
            .inc();
    }

    pub fn evaluated(&self, took: Duration) {
        self.evaluation_seconds.observe(took.as_secs_f64());
    }

    pub fn compared(&self, zones: usize) {
        self.zone_comparisons.inc_by(zones as u64);
    }

    pub fn sent(&self, destination: &str, outcome: &Result<(), DeliveryError>) {
        let outcome = match outcome {
            Ok(()) => "delivered",
            Err(DeliveryError::Retryable { .. }) => "deferred",
            Err(DeliveryError::Revoked(_)) => "refused",
            Err(DeliveryError::Rejected(_)) => "parked",
        };
        self.messages
            .get_or_create(&labels([
                ("destination", destination),
                ("outcome", outcome),
            ]))
            .inc();
    }

    pub fn reconciled(&self, outcome: Remark) {
        self.repairs
            .get_or_create(&labels([("outcome", outcome.into())]))
            .inc();
    }

    pub fn reloaded(&self, is_valid: bool) {
        self.config_valid.set(is_valid.into());
    }

    pub fn stalled(&self, jobs: usize) {
        self.stalled.set(jobs as i64);
    }

    /// Renders all metrics in the OpenMetrics format. `stored` is `None` if the database could not
    /// be queried.
    pub fn encode(&self, stored: Option<Registry>) -> String {
        let up: Gauge = Gauge::default();
        up.set(stored.is_some().into());
        let mut stored = stored.unwrap_or_else(|| Registry::with_prefix(PREFIX));
        stored.register(
            "database_up",
            "1 if the database answered; the metrics that it holds are absent otherwise",
            up,
        );
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode_registry(&mut text, &self.registry)
            .and_then(|()| encode_registry(&mut text, &stored))
            .and_then(|()| encode_eof(&mut text));
        text
    }
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

fn budget_labels(budget: &Budget) -> Labels {
    labels([("service", budget.service), ("account", &budget.owner)])
}
