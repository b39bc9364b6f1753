//! `zonedrift demo`: the real daemon and the real clients, on a simulated estate.

mod story;
mod world;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use zonedrift_fakecloud::FakeCloud;
use zonedrift_model::Severity;

use self::world::World;
use crate::cli::{DemoArgs, LogFormat, LogLevel};
use crate::config::{DaemonConfig, Database, File, Period, SlackConfig};
use crate::serve::{Daemon, stop_on_signal};
use crate::{logging, print, report, scan};

/// `DATABASE_URL`, `SLACK_WEBHOOK_URL` and cloud credentials are ignored: nothing real is touched.
pub async fn run(args: DemoArgs) -> anyhow::Result<()> {
    logging::start(LogFormat::Text, LogLevel::Warn);
    let stop = stop_on_signal()?;
    let world = World::start().await.context("cannot start the simulated cloud")?;
    let scratch = tempfile::Builder::new()
        .prefix("zonedrift-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let daemon = Daemon::start(DaemonConfig {
        listen: DaemonConfig::listen(&args.host, &File::default(), false)?,
        api_token: None,
        database: Database::Embedded {
            data_dir: args.host.data_dir.unwrap_or_else(|| scratch.path().to_owned()),
            bin_dir: args.host.postgres_bin,
        },
        interval: Duration::from_secs(2),
        confirm_after: Period::seconds(2),
        lock_limit: Period::seconds(60),
        slack: Some(slack(&world.cloud)),
    })
    .await?;

    let (readers, options) = world.readers()?;
    let report = report::text(&scan::scan(&readers, &options).await, true);
    print(&introduction(&report, daemon.listener.local_addr()?))?;
    tokio::select! {
        outcome = daemon.run(readers, options, stop) => outcome,
        never = story::tell(&world.cloud) => match never {},
    }
}

fn slack(cloud: &FakeCloud) -> SlackConfig {
    SlackConfig {
        webhook_url: cloud.slack_url().into(),
        min_severity: Severity::Warning,
        public_url: None,
    }
}

fn introduction(report: &str, address: SocketAddr) -> String {
    format!(
        "This is a demo: the clouds, the states, DNS and Slack are all simulated on this machine.\n\n\
         $ zonedrift scan --resolve --show-equivalent\n\n{report}\n\
         The daemon is now watching the same simulated estate. Ctrl-C ends the demo. Try:\n\n  \
         curl 'http://{address}/api/v1/findings?status=open'\n  \
         curl http://{address}/api/v1/sources\n\n"
    )
}
