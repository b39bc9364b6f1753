//! `zonedrift scan`: one pass, no database.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use zonedrift_engine::{Estate, Options};
use zonedrift_model::{Inventory, Observation, Severity, SourceId, Target};

use crate::cli::{Format, ScanArgs};
use crate::config::Config;
use crate::readers::{CONCURRENT_READS, Pace, Readers};
use crate::report::{self, Report};
use crate::{Exit, logging, print};

pub async fn run(config: Config, args: ScanArgs) -> anyhow::Result<Exit> {
    logging::start(config.log_format, config.log_level);
    let report = scan(&Readers::new(&config, Pace::Scan), &config.options).await;
    print(&match args.format {
        Format::Text => report::text(&report, args.show_equivalent),
        Format::Markdown => report::markdown(&report, args.show_equivalent),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    })?;

    let bar = args.fail_on.or(config.file.fail_on).unwrap_or(Severity::Info);
    Ok(if !report.complete {
        Exit::Error
    } else if report.findings.iter().any(|finding| finding.severity >= bar) {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

/// Reads the states, then what they name, then what that names, until nothing new is wanted.
pub async fn scan(readers: &Readers, options: &Options) -> Report {
    let progress = progress_bar();
    let mut inventory = Inventory::default();
    let mut errors: BTreeMap<SourceId, String> = BTreeMap::new();
    let mut done: BTreeMap<SourceId, Target> = BTreeMap::new();
    let mut wanted = readers.state_targets();
    while !wanted.is_empty() {
        progress.inc_length(wanted.len() as u64);
        let reads = stream::iter(wanted).map(async |target| {
            progress.set_message(report::printable(&target.source.name));
            (Timestamp::now(), readers.read(&target).await, target)
        });
        let mut reads = reads.buffer_unordered(CONCURRENT_READS);
        while let Some((began, outcome, target)) = reads.next().await {
            let observation =
                outcome.snapshot.map(|snapshot| Observation::current(snapshot, began));
            inventory.insert(target.source.clone(), observation.unwrap_or_default());
            errors.extend(outcome.error.map(|error| (target.source.clone(), error)));
            done.insert(target.source.clone(), target);
            progress.inc(1);
        }
        wanted = Estate::new(&inventory).targets(options);
        // A source that failed is not read again, or what it wants could come and go for ever.
        wanted.retain(|target| {
            done.get(&target.source) != Some(target) && !errors.contains_key(&target.source)
        });
    }
    progress.finish_and_clear();
    Report::new(&inventory, Estate::new(&inventory).evaluate(options, Timestamp::now()), errors)
}

/// Draws itself only when standard error is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {bar:24} {pos}/{len} sources  {wide_msg}");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
