//! Keeps workers running, and replaces them when the config changes.

use std::sync::Arc;

use anyhow::anyhow;
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::{error, info};
use zonedrift_config::HostSettings;
use zonedrift_daemon::metrics::Metrics;
use zonedrift_daemon::{Replica, Scheduler, SharedGate};
use zonedrift_readers::Readers;
use zonedrift_server::Service;
use zonedrift_sources::Editor;
use zonedrift_store::Store;

use super::{DaemonSettings, Reloader};

/// Owns the workers, and the state that is kept across config reloads.
pub struct Supervisor {
    pub store: Store,
    pub service: Arc<Service>,
    pub metrics: Arc<Metrics>,
    pub replica: Arc<Replica>,
    /// Includes workers of earlier configs that have not finished yet.
    pub workers: JoinSet<()>,
}

impl Supervisor {
    pub async fn work(
        &mut self,
        settings: DaemonSettings,
        mut reloader: Option<Reloader>,
        host: &HostSettings,
    ) -> anyhow::Result<()> {
        let mut generation = self.start_workers(settings)?;
        loop {
            let reloaded = tokio::select! {
                Some(reloaded) = async { Some(reloader.as_mut()?.next(host).await) } => reloaded,
                // Exit if a worker panics. Otherwise the daemon would look healthy while part of
                // its work had stopped.
                panic = first_panic(&mut self.workers) => {
                    return Err(anyhow!("a worker ended unexpectedly: {panic}"));
                }
            };
            self.metrics.reloaded(reloaded.is_ok());
            match reloaded {
                Ok(settings) => {
                    generation.cancel();
                    generation = self.start_workers(settings)?;
                    info!("reloaded the config");
                }
                Err(error) => {
                    let error = format!("{error:#}");
                    error!(
                        error,
                        "the new config is refused, and the old one stays in use"
                    );
                    self.service.set_config_error(Some(error));
                }
            }
        }
    }

    /// Returns the token that stops the new workers.
    fn start_workers(&mut self, settings: DaemonSettings) -> anyhow::Result<CancellationToken> {
        let store = self.store.clone();
        let metrics = self.metrics.clone();
        let stop = self.replica.shutdown.child_token();
        let gate = Arc::new(SharedGate::new(store.clone(), metrics.clone()));
        let readers = Readers::for_daemon(&settings.config, gate)?;
        let scheduler = Scheduler {
            editor: Editor::new(&readers.clouds, settings.reconciling.zones.clone()),
            reconciling: settings.reconciling,
            attribution_delay: settings.attribution_delay,
            readers,
            options: settings.config.options,
            store,
            policy: settings.policy,
            retention: settings.retention,
            history_retention: settings.history_retention,
            notifiers: settings.notifiers,
            heartbeat: settings.heartbeat,
            metrics,
            stop: stop.clone(),
            replica: self.replica.clone(),
        };
        scheduler.spawn(&mut self.workers);
        self.service.configure(settings.server);
        self.service.set_config_error(None);
        Ok(stop)
    }
}

async fn first_panic(workers: &mut JoinSet<()>) -> JoinError {
    while let Some(ended) = workers.join_next().await {
        if let Err(panic) = ended {
            return panic;
        }
    }
    std::future::pending().await
}
