//! Tells the HTTP server how the daemon that it runs in is doing.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use zonedrift_daemon::Replica;
use zonedrift_daemon::metrics::{Metrics, gather};
use zonedrift_model::Stall;
use zonedrift_server::ReplicaStatus;
use zonedrift_store::Store;

/// Prometheus gives a scrape ten seconds.
const GATHER_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Status {
    pub replica: Arc<Replica>,
    pub metrics: Arc<Metrics>,
}

#[async_trait]
impl ReplicaStatus for Status {
    fn is_migrated(&self) -> bool {
        self.replica.migrated.initialized()
    }

    fn database_fault(&self) -> Option<String> {
        self.replica.database_fault()
    }

    fn stalls(&self) -> Vec<Stall> {
        self.replica.stalls().into_iter().map(Into::into).collect()
    }

    fn shutdown(&self) -> CancellationToken {
        self.replica.shutdown.clone()
    }

    async fn metrics(&self, store: Option<&Store>, destinations: &[&str]) -> String {
        self.metrics.stalled(self.replica.stalls().len());
        let stored = async { gather(store?, destinations).await.ok() };
        self.metrics
            .encode(timeout(GATHER_TIMEOUT, stored).await.ok().flatten())
    }
}
