//! Many collectors, one judge. Every replica offers to do every job, and a lease in Postgres
//! decides which one does.

mod attributor;
mod collector;
mod deadline;
mod dispatcher;
mod evaluator;
mod facts;
mod gate;
mod lease;
mod reconciler;
mod snapshots;

use std::sync::Arc;
use std::time::Duration;

pub use facts::ignored_in_zone;
pub use gate::SharedGate;
pub use snapshots::Snapshots;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use zonedrift_engine::Options;
use zonedrift_engine::lifecycle::Policy;
use zonedrift_sources::Editor;
use zonedrift_store::Store;

use crate::config::Reconciling;
use crate::metrics::Metrics;
use crate::notify::{Heartbeat, Notifier};
use crate::readers::Readers;

/// The workers of one config. A reload stops them, and starts others.
pub struct Scheduler {
    pub store: Store,
    pub readers: Readers,
    pub editor: Editor,
    pub reconciling: Reconciling,
    /// `None` while attribution is off.
    pub attribution_delay: Option<Duration>,
    pub options: Options,
    pub policy: Policy,
    pub retention: Duration,
    pub notifiers: Vec<Arc<Notifier>>,
    pub heartbeat: Option<Heartbeat>,
    pub metrics: Arc<Metrics>,
    pub stop: CancellationToken,
    /// Messages on their way. They outlive their worker, since one that goes unrecorded is sent again.
    pub sends: TaskTracker,
}

impl Scheduler {
    /// The workers end only after `stop`.
    pub fn spawn(self) -> JoinSet<()> {
        let (scheduler, mut workers) = (Arc::new(self), JoinSet::new());
        workers.spawn(scheduler.clone().hold("evaluate".into(), evaluator::run));
        workers.spawn(collector::run(scheduler.clone()));
        if let Some(delay) = scheduler.attribution_delay {
            let work = move |scheduler, lease| attributor::run(scheduler, lease, delay);
            workers.spawn(scheduler.clone().hold("attribute".into(), work));
        }
        for notifier in scheduler.notifiers.iter().cloned() {
            let job = format!("notify:{}", notifier.name);
            let work = move |scheduler, lease| dispatcher::run(scheduler, lease, notifier.clone());
            workers.spawn(scheduler.clone().hold(job, work));
        }
        workers
    }

    fn interval(&self) -> Duration {
        self.policy.interval.unsigned_abs()
    }

    /// How often a worker looks in the database for something to do.
    fn tick(&self) -> Duration {
        (self.interval() / 5).min(Duration::from_secs(1))
    }

    /// Returns `false`, early, once the workers are stopping.
    async fn pause(&self, duration: Duration) -> bool {
        self.stop.run_until_cancelled(tokio::time::sleep(duration)).await.is_some()
    }
}
