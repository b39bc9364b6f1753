//! The queries and actions behind the API and the dashboard. Both use this layer, so they always
//! agree.

pub mod certificates;
pub mod events;
pub mod export;
pub mod findings;
pub mod forgiven;
pub mod history;
mod impact;
pub mod list;
pub mod problem;
pub mod records;
pub mod retire;
mod scope;
pub mod silences;
pub mod sources;
pub mod summary;
pub mod zone_export;
pub mod zones;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::Semaphore;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;
use zonedrift_config::ApiConfig;
use zonedrift_engine::Options;
use zonedrift_engine::advice::Invocation;
use zonedrift_model::Stall;
use zonedrift_model::{Inventory, Matcher};
use zonedrift_store::{SnapshotCache, Store};

pub use self::list::List;
pub use self::problem::Problem;
pub use self::scope::{Caller, ScopedService};

pub type Shared = Arc<Service>;

/// The state that the API's and the dashboard's handlers share.
pub struct Service {
    store: Store,
    settings: watch::Sender<Arc<ServerSettings>>,
    /// Why this replica refused its latest config.
    config_error: watch::Sender<Option<String>>,
    replica: Box<dyn ReplicaStatus>,
    last_event: OnceLock<watch::Sender<i64>>,
    /// The snapshots of the most recently viewed zone. They can be large, so requests use them one
    /// at a time.
    zone_snapshots: Mutex<SnapshotCache>,
    /// The snapshots of the whole estate. Empty until the impact of a plan is asked for.
    estate_snapshots: Arc<Mutex<SnapshotCache>>,
    /// Limits how many plans are in memory at once.
    pub(crate) plan_uploads: Semaphore,
}

/// What the server needs to know about the process that it runs in.
#[async_trait]
pub trait ReplicaStatus: Send + Sync {
    fn is_migrated(&self) -> bool;

    /// Why the database cannot be used, if the daemon has found that it cannot.
    fn database_fault(&self) -> Option<String>;

    fn stalls(&self) -> Vec<Stall>;

    /// Cancelled when the process stops.
    fn shutdown(&self) -> CancellationToken;

    /// The text for Prometheus. Without a store, it has only the process's own metrics.
    async fn metrics(&self, store: Option<&Store>, destinations: &[&str]) -> String;
}

/// What the server needs to know about a destination of alerts.
pub struct DestinationSettings {
    pub name: String,
    pub matcher: Matcher,
    pub follows_acknowledgements: bool,
}

/// The server's settings that a config reload can change.
pub struct ServerSettings {
    pub access: ApiConfig,
    pub destinations: Vec<DestinationSettings>,
    pub invocation: Invocation,
    pub options: Options,
    /// Gives an inventory the states of the config, with their settings.
    pub align_states: Box<dyn Fn(&mut Inventory) + Send + Sync>,
}

impl Service {
    pub fn new(
        store: Store,
        settings: Arc<ServerSettings>,
        replica: Box<dyn ReplicaStatus>,
    ) -> Self {
        Self {
            store,
            settings: watch::Sender::new(settings),
            config_error: watch::Sender::default(),
            replica,
            last_event: OnceLock::new(),
            zone_snapshots: Mutex::default(),
            estate_snapshots: Arc::default(),
            plan_uploads: Semaphore::new(4),
        }
    }

    /// Applies reloaded settings, which also closes all event streams.
    pub fn configure(&self, settings: Arc<ServerSettings>) {
        self.settings.send_replace(settings);
    }

    /// Sets or clears the reload error that the summary shows.
    pub fn set_config_error(&self, error: Option<String>) {
        self.config_error.send_replace(error);
    }

    pub fn settings(&self) -> Arc<ServerSettings> {
        self.settings.borrow().clone()
    }

    /// Fails at once with 503 if the database is known to be down, or is not migrated yet.
    pub(crate) fn store(&self) -> Result<&Store, Problem> {
        match self.replica.database_fault() {
            Some(cause) => Err(Problem::unavailable(&format!(
                "The database cannot be used: {cause}."
            ))),
            None => self.migrated_store(),
        }
    }

    pub(crate) fn migrated_store(&self) -> Result<&Store, Problem> {
        let store = self.replica.is_migrated().then_some(&self.store);
        store.ok_or_else(|| Problem::unavailable("The database is not ready yet."))
    }

    pub(crate) async fn metrics(&self) -> String {
        let settings = self.settings();
        self.replica
            .metrics(self.store().ok(), &settings.destination_names(|_| true))
            .await
    }
}

impl ServerSettings {
    fn destination_names(&self, includes: impl Fn(&DestinationSettings) -> bool) -> Vec<&str> {
        self.destinations
            .iter()
            .filter(|each| includes(each))
            .map(|each| each.name.as_str())
            .collect()
    }
}
