//! The settings that only a daemon has.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use secrecy::SecretString;
use zonedrift_engine::lifecycle::Policy;
use zonedrift_sources::config::variable;

use crate::api::ApiConfig;
use crate::destinations::{Destination, destinations, is_web_address};
use crate::document::Document;
use crate::overrides::{HostOverrides, WatchOverrides};
use crate::reconcile::{ReconcileSettings, reconciling};
use crate::values::Period;

const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);
const MINUTE: i64 = 60;
const DAY: i64 = 24 * 60 * MINUTE;

/// The daemon's listen address and database. Changing these requires a restart.
pub struct HostSettings {
    pub listen: SocketAddr,
    no_auth: bool,
    pub database: Database,
}

/// An external Postgres, or one that the daemon runs itself.
pub enum Database {
    Url(SecretString),
    Embedded {
        data_dir: PathBuf,
        bin_dir: Option<PathBuf>,
    },
}

/// The daemon's polling, alerting and reconciling settings. These can be reloaded.
pub struct WatchSettings {
    pub policy: Policy,
    pub retention: Duration,
    pub history_retention: Duration,
    pub destinations: Vec<Destination>,
    pub heartbeat_url: Option<SecretString>,
    pub reconciling: ReconcileSettings,
    /// `None` while attribution is off.
    pub attribution_delay: Option<Duration>,
}

impl HostSettings {
    pub fn new(overrides: &HostOverrides, document: &Document<'_>) -> anyhow::Result<Self> {
        let file = &document.file;
        let database = match document.variable_or("DATABASE_URL", &file.database_url)? {
            Some(url) => Database::Url(url),
            None => Database::Embedded {
                data_dir: overrides
                    .data_dir
                    .clone()
                    .or_else(|| document.path(&file.data_dir))
                    .map_or_else(default_data_dir, Ok)?,
                bin_dir: overrides
                    .postgres_bin
                    .clone()
                    .or_else(|| document.path(&file.postgres_bin)),
            },
        };
        Ok(Self::with(database, overrides, document))
    }

    pub fn with(database: Database, overrides: &HostOverrides, document: &Document<'_>) -> Self {
        Self {
            listen: overrides
                .listen
                .or(document.file.listen)
                .unwrap_or(DEFAULT_LISTEN),
            no_auth: overrides.no_auth.or(document.file.no_auth).unwrap_or(false),
            database,
        }
    }

    /// Fails if the API is exposed without authentication. Also checked on reload, which could
    /// remove the last token.
    pub fn ensure_auth_if_exposed(&self, api: &ApiConfig) -> anyhow::Result<()> {
        ensure!(
            self.listen.ip().is_loopback() || self.no_auth || !api.tokens.is_empty(),
            "anyone who can reach {} could read the findings; set ZONEDRIFT_API_TOKEN, or pass --no-auth",
            self.listen
        );
        Ok(())
    }
}

fn default_data_dir() -> anyhow::Result<PathBuf> {
    // In a pod the default folder would be lost at each restart, and every alert would be sent
    // again.
    ensure!(
        variable("KUBERNETES_SERVICE_HOST").is_none(),
        "DATABASE_URL is not set; set it, or pass --data-dir on a persistent volume for the embedded database"
    );
    let data_home = variable("XDG_DATA_HOME").map(PathBuf::from);
    let data_home = data_home.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    Ok(data_home
        .context("this user has no home folder; pass --data-dir")?
        .join("zonedrift"))
}

impl WatchSettings {
    pub fn new(overrides: &WatchOverrides, document: &Document<'_>) -> anyhow::Result<Self> {
        let heartbeat_url =
            document.variable_or("ZONEDRIFT_HEARTBEAT_URL", &document.file.heartbeat_url)?;
        ensure!(
            heartbeat_url.as_ref().is_none_or(is_web_address),
            "the heartbeat URL is not a web address; it must start with https:// or http://"
        );
        Ok(Self {
            heartbeat_url,
            ..Self::with(destinations(document)?, overrides, document)?
        })
    }

    pub fn with(
        destinations: Vec<Destination>,
        overrides: &WatchOverrides,
        document: &Document<'_>,
    ) -> anyhow::Result<Self> {
        let file = &document.file;
        let or = |period: Option<Period>, seconds| period.unwrap_or(Period::seconds(seconds));
        let policy = Policy {
            interval: or(overrides.interval.or(file.interval), MINUTE).into(),
            confirm_after: or(overrides.confirm_after.or(file.confirm_after), 2 * MINUTE).into(),
            lock_limit: or(file.lock_limit, 30 * MINUTE).into(),
            blind_after: or(file.blind_after, 15 * MINUTE).into(),
            routes: destinations.iter().map(|each| each.route.clone()).collect(),
        };
        ensure!(
            policy.interval.as_secs() >= 1,
            "the interval must be at least 1s"
        );
        let retention = or(file.retention, 90 * DAY).into();
        let attributes = overrides.attribution.or(file.attribution).unwrap_or(false);
        let attribution_delay = attributes.then(|| or(file.attribution_delay, 5 * MINUTE).into());
        let reconciling = reconciling(document)?;
        Ok(Self {
            policy,
            retention,
            history_retention: or(file.history_retention, 400 * DAY).into(),
            destinations,
            heartbeat_url: None,
            reconciling,
            attribution_delay,
        })
    }
}
