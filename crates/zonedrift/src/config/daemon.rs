//! The settings that only a daemon has.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use secrecy::{ExposeSecret, SecretString};
use url::Url;
use zonedrift_model::Severity;

use super::secrets::{secret, variable};
use super::{File, Period};
use crate::cli::{HostArgs, ServeArgs};

const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

pub struct DaemonConfig {
    pub listen: SocketAddr,
    pub api_token: Option<SecretString>,
    pub database: Database,
    pub interval: Duration,
    pub confirm_after: Period,
    pub lock_limit: Period,
    pub slack: Option<SlackConfig>,
}

pub enum Database {
    Url(SecretString),
    Embedded { data_dir: PathBuf, bin_dir: Option<PathBuf> },
}

pub struct SlackConfig {
    pub webhook_url: SecretString,
    pub min_severity: Severity,
    /// Where people reach this daemon, for links.
    pub public_url: Option<Url>,
}

impl DaemonConfig {
    pub fn load(args: &ServeArgs, file: &File) -> anyhow::Result<Self> {
        let api_token = secret("ZONEDRIFT_API_TOKEN", file.path(&file.api_token_file))?;
        let interval =
            Duration::from(args.interval.or(file.interval).unwrap_or(Period::seconds(60)));
        ensure!(interval >= Duration::from_secs(1), "the interval must be at least 1s");
        Ok(Self {
            listen: Self::listen(&args.host, file, api_token.is_some())?,
            api_token,
            database: database(&args.host, file)?,
            interval,
            confirm_after: args
                .confirm_after
                .or(file.confirm_after)
                .unwrap_or(Period::seconds(120)),
            lock_limit: file.lock_limit.unwrap_or(Period::seconds(30 * 60)),
            slack: slack(file)?,
        })
    }

    pub fn listen(args: &HostArgs, file: &File, has_token: bool) -> anyhow::Result<SocketAddr> {
        let listen = args.listen.or(file.listen).unwrap_or(DEFAULT_LISTEN);
        ensure!(
            listen.ip().is_loopback() || has_token || args.no_auth.or(file.no_auth) == Some(true),
            "anyone who can reach {listen} could read the findings; set ZONEDRIFT_API_TOKEN, or pass --no-auth"
        );
        Ok(listen)
    }
}

fn database(args: &HostArgs, file: &File) -> anyhow::Result<Database> {
    if let Some(url) = secret("DATABASE_URL", file.path(&file.database_url_file))? {
        return Ok(Database::Url(url));
    }
    let data_dir = match args.data_dir.clone().or_else(|| file.path(&file.data_dir)) {
        Some(data_dir) => data_dir,
        None => default_data_dir()?,
    };
    Ok(Database::Embedded {
        data_dir,
        bin_dir: args.postgres_bin.clone().or_else(|| file.path(&file.postgres_bin)),
    })
}

fn default_data_dir() -> anyhow::Result<PathBuf> {
    // In a pod the default folder would be lost at each restart, and every alert sent again.
    ensure!(
        variable("KUBERNETES_SERVICE_HOST").is_none(),
        "DATABASE_URL is not set; set it, or pass --data-dir on a persistent volume for the embedded database"
    );
    let data_home = variable("XDG_DATA_HOME").map(PathBuf::from);
    let data_home = data_home.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    Ok(data_home.context("this user has no home folder; pass --data-dir")?.join("zonedrift"))
}

fn slack(file: &File) -> anyhow::Result<Option<SlackConfig>> {
    let Some(webhook_url) = secret("SLACK_WEBHOOK_URL", file.path(&file.slack.webhook_url_file))?
    else {
        return Ok(None);
    };
    ensure!(
        Url::parse(webhook_url.expose_secret())
            .is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
        "SLACK_WEBHOOK_URL is not a web address; copy the incoming webhook's URL from Slack"
    );
    let min_severity = file.slack.min_severity.unwrap_or(Severity::Warning);
    Ok(Some(SlackConfig { webhook_url, min_severity, public_url: file.public_url.clone() }))
}
