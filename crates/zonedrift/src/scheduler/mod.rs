//! Many collectors, one judge. Every replica offers to do every job, and a lease in Postgres
//! decides which one does.

mod collector;
mod dispatcher;
mod evaluator;
mod lease;

use std::sync::Arc;
use std::time::Duration;

use strum::VariantArray;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use zonedrift_engine::Options;
use zonedrift_engine::lifecycle::Policy;
use zonedrift_sources::Collector;
use zonedrift_store::Store;

use crate::notify::Notifier;
use crate::readers::Readers;

pub struct Scheduler {
    store: Store,
    readers: Readers,
    options: Options,
    policy: Policy,
    interval: Duration,
    stop: CancellationToken,
}

impl Scheduler {
    pub fn new(
        store: Store,
        readers: Readers,
        options: Options,
        policy: Policy,
        interval: Duration,
        stop: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self { store, readers, options, policy, interval, stop })
    }

    pub fn spawn(self: &Arc<Self>, notifiers: Vec<Arc<Notifier>>, tasks: &mut JoinSet<()>) {
        tasks.spawn(self.clone().hold("evaluate".into(), evaluator::run));
        for &collector in Collector::VARIANTS {
            let name = format!("collect:{}", <&str>::from(collector));
            tasks.spawn(
                self.clone().hold(name, move |scheduler, lease| {
                    collector::run(scheduler, lease, collector)
                }),
            );
        }
        for notifier in notifiers {
            let name = format!("notify:{}", notifier.name);
            let work = move |scheduler, lease| dispatcher::run(scheduler, lease, notifier.clone());
            tasks.spawn(self.clone().hold(name, work));
        }
    }

    /// How often a worker looks in the database for something to do.
    fn tick(&self) -> Duration {
        (self.interval / 5).min(Duration::from_secs(1))
    }

    /// Returns `false`, early, once the daemon is stopping.
    async fn pause(&self, duration: Duration) -> bool {
        self.stop.run_until_cancelled(tokio::time::sleep(duration)).await.is_some()
    }
}
