//! `zonedrift serve`: starts the database, the API and the workers, and stops them in order.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use secrecy::ExposeSecret;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};
use zonedrift_engine::Options;
use zonedrift_engine::lifecycle::Policy;
use zonedrift_store::Store;
use zonedrift_store::embedded::Embedded;

use crate::api::Api;
use crate::cli::ServeArgs;
use crate::config::{Config, DaemonConfig, Database};
use crate::notify::{self, Notifier};
use crate::readers::{Pace, Readers};
use crate::scheduler::Scheduler;
use crate::{api, logging};

/// With the embedded database's own five seconds, this keeps a shutdown under ten.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(4);

pub async fn run(config: Config, args: ServeArgs) -> anyhow::Result<()> {
    logging::start(config.log_format, config.log_level);
    let settings = DaemonConfig::load(&args, &config.file)?;
    let readers = Readers::new(&config, Pace::Daemon);
    let stop = stop_on_signal()?;
    Daemon::start(settings).await?.run(readers, config.options, stop).await
}

pub fn stop_on_signal() -> anyhow::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stop) =
            (signal(kind).context("cannot listen for signals")?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

pub struct Daemon {
    pub listener: TcpListener,
    settings: DaemonConfig,
    notifiers: Vec<Arc<Notifier>>,
    store: Store,
    embedded: Option<Embedded>,
}

impl Daemon {
    pub async fn start(settings: DaemonConfig) -> anyhow::Result<Self> {
        let notifiers = notify::configured(&settings)?;
        let (store, embedded) = match &settings.database {
            Database::Url(url) => (Store::at(url.expose_secret())?, None),
            Database::Embedded { data_dir, bin_dir } => {
                let embedded = Embedded::start(data_dir, bin_dir.as_deref()).await?;
                info!(data_dir = %data_dir.display(), "started the embedded Postgres");
                (embedded.store(), Some(embedded))
            }
        };
        match TcpListener::bind(settings.listen).await {
            Ok(listener) => Ok(Self { listener, settings, notifiers, store, embedded }),
            Err(error) => {
                stop_database(store, embedded).await;
                Err(anyhow!(
                    "cannot listen on {}: {error}; choose another --listen",
                    settings.listen
                ))
            }
        }
    }

    /// Returns once `stop` is cancelled, or with an error if any part of the daemon dies.
    pub async fn run(
        self,
        readers: Readers,
        options: Options,
        stop: CancellationToken,
    ) -> anyhow::Result<()> {
        let Self { listener, settings, notifiers, store, embedded } = self;
        info!(address = %listener.local_addr()?, "listening");
        let api = Arc::new(Api::new(store.clone(), settings.api_token));
        let mut tasks = JoinSet::new();
        let server = axum::serve(listener, api::router(api.clone()));
        let server = server.with_graceful_shutdown(stop.clone().cancelled_owned());
        tasks.spawn(async move { drop(server.await) });

        let policy = Policy {
            confirm_after: settings.confirm_after.into(),
            lock_limit: settings.lock_limit.into(),
            destinations: notifiers
                .iter()
                .map(|each| (each.name.to_owned(), each.min_severity))
                .collect(),
        };
        let scheduler = Scheduler::new(
            store.clone(),
            readers,
            options,
            policy,
            settings.interval,
            stop.clone(),
        );
        let work = async {
            migrate(&store).await?;
            if embedded.is_some() {
                store.expire_leases().await?;
            }
            api.set_migrated();
            scheduler.spawn(notifiers, &mut tasks);
            // Carrying on without a worker would look healthy while seeing nothing.
            let ended = tasks.join_next().await.and_then(Result::err);
            Err(anyhow!(
                "a worker ended unexpectedly{}",
                ended.map_or(String::new(), |error| format!(": {error}"))
            ))
        };
        let outcome = tokio::select! {
            biased;
            () = stop.cancelled() => Ok(()),
            outcome = work => outcome,
        };

        info!("stopping");
        stop.cancel();
        let _ =
            timeout(SHUTDOWN_PATIENCE, async { while tasks.join_next().await.is_some() {} }).await;
        drop(tasks);
        stop_database(store, embedded).await;
        outcome
    }
}

/// Waits for a database that is away, since pods start in any order, but not for one that refuses us.
async fn migrate(store: &Store) -> anyhow::Result<()> {
    loop {
        match store.migrate().await {
            Err(error) if error.is_unreachable() => {
                warn!(%error, "waiting for the database at DATABASE_URL")
            }
            outcome => return Ok(outcome?),
        }
        sleep(Duration::from_secs(2)).await;
    }
}

async fn stop_database(store: Store, embedded: Option<Embedded>) {
    let _ = timeout(Duration::from_millis(500), store.close()).await;
    if let Some(embedded) = embedded {
        embedded.stop().await;
    }
}
