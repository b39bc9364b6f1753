//! `zonedrift serve`: starts the database, the API and the workers, and stops them in order.

mod reload;
mod replica_status;
mod settings;
mod supervisor;

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
pub use reload::Reloader;
use secrecy::ExposeSecret;
pub use settings::DaemonSettings;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};
use zonedrift_config::{Database, Document, HostSettings, Inputs};
use zonedrift_daemon::Replica;
use zonedrift_daemon::metrics::Metrics;
use zonedrift_server::Service;
use zonedrift_store::Store;
use zonedrift_store::embedded::Embedded;

use self::replica_status::Status;
use self::supervisor::Supervisor;
use crate::cli::ServeArgs;
use crate::logging;
use crate::signals::stop_on_signal;

/// Together with the five seconds that the embedded database may take, this keeps a shutdown under
/// ten seconds.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(3500);

pub async fn run(args: ServeArgs) -> anyhow::Result<()> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let config = args.estate.config(&document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    let host = HostSettings::new(&args.host.overrides(), &document)?;
    let settings = DaemonSettings::load(config, &args, &document, &host)?;
    let stop = stop_on_signal()?;
    let reloader = Reloader::new(args, inputs, &settings)?;
    Daemon::start(host)
        .await?
        .run(settings, Some(reloader), stop)
        .await
}

/// A daemon whose port is bound and whose embedded database, if any, is running.
pub struct Daemon {
    pub listener: TcpListener,
    host: HostSettings,
    store: Store,
    embedded: Option<Embedded>,
}

impl Daemon {
    pub async fn start(host: HostSettings) -> anyhow::Result<Self> {
        let (store, embedded) = match &host.database {
            Database::Url(url) => (Store::at(url.expose_secret())?, None),
            Database::Embedded { data_dir, bin_dir } => {
                let embedded = Embedded::start(data_dir, bin_dir.as_deref()).await?;
                info!(data_dir = %data_dir.display(), "started the embedded Postgres");
                (embedded.store(), Some(embedded))
            }
        };
        match TcpListener::bind(host.listen).await {
            Ok(listener) => Ok(Self {
                listener,
                host,
                store,
                embedded,
            }),
            Err(error) => {
                stop_database(&[store], embedded).await;
                Err(anyhow!(
                    "cannot listen on {}: {error}; choose another --listen",
                    host.listen
                ))
            }
        }
    }

    /// Returns once `stop` is cancelled, or with an error if any part of the daemon dies.
    pub async fn run(
        self,
        settings: DaemonSettings,
        reloader: Option<Reloader>,
        stop: CancellationToken,
    ) -> anyhow::Result<()> {
        let Self {
            listener,
            host,
            store,
            embedded,
        } = self;
        info!(address = %listener.local_addr()?, "listening");
        let metrics = Arc::new(Metrics::default());
        let service_store = store.with_separate_pool();
        let replica = Arc::new(Replica::new(stop.clone()));
        let status = Status {
            replica: replica.clone(),
            metrics: metrics.clone(),
        };
        let service = Service::new(
            service_store.clone(),
            settings.server.clone(),
            Box::new(status),
        );
        let service = Arc::new(service);
        let mut supervisor = Supervisor {
            store: store.clone(),
            service: service.clone(),
            metrics,
            replica: replica.clone(),
            workers: JoinSet::new(),
        };
        replica.background_tasks.spawn(zonedrift_server::serve(
            listener,
            service.clone(),
            stop.clone(),
        ));

        let prepare = async {
            migrate(&store).await?;
            if embedded.is_some() {
                store.expire_leases().await?;
            }
            Ok(replica.migrated.set(())?)
        };
        let work = async {
            tokio::try_join!(prepare, supervisor.work(settings, reloader, &host)).map(drop)
        };
        let outcome = tokio::select! {
            biased;
            () = stop.cancelled() => Ok(()),
            outcome = work => outcome,
        };

        info!("stopping");
        stop.cancel();
        replica.background_tasks.close();
        let _ = timeout(SHUTDOWN_TIMEOUT, async {
            while supervisor.workers.join_next().await.is_some() {}
            replica.background_tasks.wait().await;
        })
        .await;
        drop(supervisor);
        stop_database(&[store, service_store], embedded).await;
        outcome
    }
}

/// Retries while the database is unavailable, since pods start in any order. Other errors, such as
/// a wrong password, are fatal.
async fn migrate(store: &Store) -> anyhow::Result<()> {
    loop {
        match store.migrate().await {
            Err(error) if error.is_temporary() => {
                warn!(%error, "waiting for the database at DATABASE_URL");
            }
            outcome => return Ok(outcome?),
        }
        sleep(Duration::from_secs(2)).await;
    }
}

async fn stop_database(stores: &[Store], embedded: Option<Embedded>) {
    let closing = futures_util::future::join_all(stores.iter().map(Store::close));
    let _ = timeout(Duration::from_millis(500), closing).await;
    if let Some(embedded) = embedded {
        embedded.stop().await;
    }
}
