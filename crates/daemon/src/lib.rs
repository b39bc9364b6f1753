//! The daemon's background jobs. Every replica competes for every job, and a lease in Postgres
//! decides which one runs it.

mod attributor;
mod clock;
mod collector;
mod dispatcher;
mod evaluator;
mod failures;
mod gate;
mod lease;
mod listener;
pub mod metrics;
mod overviews;
mod pruner;
mod reconciler;
mod replica;
mod stall_alerts;
mod timeouts;
mod watchdog;
mod zone_checker;

use std::sync::Arc;
use std::time::Duration;

pub use gate::SharedGate;
pub use replica::Replica;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
pub use watchdog::StalledJob;
use zonedrift_config::ReconcileSettings;
use zonedrift_engine::Options;
use zonedrift_engine::lifecycle::Policy;
use zonedrift_notify::{Heartbeat, Notifier};
use zonedrift_readers::Readers;
use zonedrift_sources::Editor;
use zonedrift_store::Store;

use crate::metrics::Metrics;

/// The workers for one version of the config. After a reload they finish their current work, and
/// new workers take over.
pub struct Scheduler {
    pub replica: Arc<Replica>,
    pub store: Store,
    pub readers: Readers,
    pub editor: Editor,
    pub reconciling: ReconcileSettings,
    /// `None` while attribution is off.
    pub attribution_delay: Option<Duration>,
    pub options: Options,
    pub policy: Policy,
    pub retention: Duration,
    pub history_retention: Duration,
    pub notifiers: Vec<Arc<Notifier>>,
    pub heartbeat: Option<Heartbeat>,
    pub metrics: Arc<Metrics>,
    /// Cancelled by a reload, and when the daemon stops.
    pub stop: CancellationToken,
}

impl Scheduler {
    /// Starts the workers. They run until `stop` is cancelled.
    pub fn spawn(self, workers: &mut JoinSet<()>) {
        let scheduler = Arc::new(self);
        workers.spawn(
            scheduler
                .clone()
                .run_leased_job(evaluator::JOB.into(), evaluator::run),
        );
        workers.spawn(collector::run(scheduler.clone()));
        workers.spawn(
            scheduler
                .clone()
                .run_leased_job("prune".into(), pruner::run),
        );
        workers.spawn(
            scheduler
                .clone()
                .run_leased_job("check-zones".into(), zone_checker::run),
        );
        for queue in scheduler.readers.clouds.event_queues() {
            let job = format!("listen:{}", queue.name());
            let work = move |scheduler, lease| listener::run(scheduler, lease, queue.clone());
            workers.spawn(scheduler.clone().run_leased_job(job, work));
        }
        workers.spawn(watchdog::run(scheduler.clone()));
        workers.spawn(stall_alerts::run(scheduler.clone()));
        if let Some(delay) = scheduler.attribution_delay {
            let work = move |scheduler, lease| attributor::run(scheduler, lease, delay);
            workers.spawn(scheduler.clone().run_leased_job("attribute".into(), work));
        }
        for notifier in scheduler.notifiers.iter().cloned() {
            let job = format!("notify:{}", notifier.name);
            let work = move |scheduler, lease| dispatcher::run(scheduler, lease, notifier.clone());
            workers.spawn(scheduler.clone().run_leased_job(job, work));
        }
    }

    fn destinations(&self) -> Vec<&str> {
        self.notifiers
            .iter()
            .map(|each| each.name.as_str())
            .collect()
    }

    fn interval(&self) -> Duration {
        self.policy.interval.unsigned_abs()
    }

    /// How often a worker polls the database for work.
    fn tick(&self) -> Duration {
        (self.interval() / 5).min(Duration::from_secs(1))
    }

    /// Returns `false`, early, once the workers are stopping.
    async fn pause(&self, duration: Duration) -> bool {
        self.stop
            .run_until_cancelled(tokio::time::sleep(duration))
            .await
            .is_some()
    }
}
