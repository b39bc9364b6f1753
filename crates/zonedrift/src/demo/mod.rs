//! `zonedrift demo`: the real daemon and the real clients, on a simulated estate.

mod scenario;
mod world;

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;
use zonedrift_config::{
    ApiConfig, Database, Destination, HostSettings, Inputs, LogFormat, LogLevel, WatchSettings,
};
use zonedrift_engine::Estate;
use zonedrift_readers::Readers;

use self::world::Simulation;
use crate::cli::DemoArgs;
use crate::collection::{Progress, read_all};
use crate::explain;
use crate::report::{self, Detail, Report};
use crate::serve::{Daemon, DaemonSettings};
use crate::signals::stop_on_signal;
use crate::{logging, print};

/// `DATABASE_URL`, `SLACK_WEBHOOK_URL` and cloud credentials are ignored: nothing real is touched.
pub async fn run(args: DemoArgs) -> anyhow::Result<()> {
    let _logging = logging::start(LogFormat::Text, LogLevel::Warn)?;
    let stop = stop_on_signal()?;
    let simulation = Simulation::start()
        .await
        .context("cannot start the simulated cloud")?;
    let scratch = tempfile::Builder::new()
        .prefix("zonedrift-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let database = Database::Embedded {
        data_dir: args
            .host
            .data_dir
            .clone()
            .unwrap_or_else(|| scratch.path().to_owned()),
        bin_dir: args.host.postgres_bin.clone(),
    };
    let inputs = Inputs::default();
    let (document, config) = simulation.config(&inputs)?;
    let host = HostSettings::with(database, &args.host.overrides(), &document);
    let slack = Destination::slack(simulation.cloud.slack_url().into());
    let watch = WatchSettings::with(vec![slack], &Default::default(), &document)?;
    let api = ApiConfig {
        is_demo: true,
        ..ApiConfig::new(&document)?
    };
    let settings = DaemonSettings::new(config, watch, api, &host)?;

    let options = &settings.config.options;
    let collection = read_all(
        &Readers::for_scan(&settings.config)?,
        options,
        Progress::Hidden,
    )
    .await;
    let evaluation = Estate::new(&collection.inventory).evaluate(options, Timestamp::now());
    let report = report::text(
        &Report::new(&collection, None, evaluation, Default::default()),
        Detail {
            equivalent: true,
            ignored: true,
            advice: false,
        },
    );
    let explanation = explain::text_report(world::PLAN, &collection.inventory, options)?;
    let plan = tempfile::Builder::new()
        .prefix("zonedrift-demo-plan-")
        .suffix(".json")
        .tempfile();
    let plan = plan.and_then(|mut file| file.write_all(world::PLAN).map(|()| file));
    let plan = plan.context("cannot write a temporary file")?;

    let daemon = Daemon::start(host).await?;
    let address = daemon.listener.local_addr()?;
    print(&introduction(&report, &explanation, plan.path(), address))?;
    tokio::select! {
        outcome = daemon.run(settings, None, stop) => outcome,
        never = scenario::run(&simulation.cloud) => match never {},
    }
}

fn introduction(report: &str, explanation: &str, plan: &Path, address: SocketAddr) -> String {
    let plan = plan.display();
    format!(
        "This is a demo: the clouds, the states, DNS and Slack are all simulated on this machine.\n\n  \
         Dashboard: http://{address}/\n\n\
         $ zonedrift scan --resolve --show-equivalent --show-ignored --no-advice\n\n{report}\n\
         $ zonedrift explain marketing-plan.json --from s3://demo/\n\n{explanation}\n\
         The daemon is now watching the same simulated estate. Ctrl-C ends the demo.\n\
         Open http://{address}/ in a browser, or try:\n\n  \
         curl 'http://{address}/api/v1/findings?status=open'\n  \
         curl http://{address}/api/v1/sources\n  \
         zonedrift explain {plan} --server http://{address} --format markdown\n\n"
    )
}
