//! `zonedrift scan`: one pass, no database.

mod baseline;
mod survey;

use anyhow::Context;
use jiff::Timestamp;
pub use survey::{Survey, survey};
use zonedrift_engine::Estate;
use zonedrift_model::Severity;

use self::baseline::Baseline;
use crate::cli::{Format, Output, ScanArgs};
use crate::config::{Config, Document, Inputs};
use crate::readers::Readers;
use crate::report::{self, Detail, DriftctlView, Report};
use crate::{Exit, logging, print};

pub async fn run(args: ScanArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let config = Config::new(&args.estate, &document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    config.log_warnings();
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();

    let survey = survey(&Readers::for_scan(&config)?, &config.options, args.driftctl.quiet).await;
    for state in survey.skipped() {
        tracing::warn!(state, "skipped, since it is empty or holds only a backend's settings");
    }
    let mut evaluation = Estate::new(&survey.inventory).evaluate(&config.options, Timestamp::now());
    baseline.apply(&mut evaluation);
    let outputs = &args.driftctl.output;
    let driftctl = (!outputs.is_empty()).then(|| DriftctlView::new(&survey.inventory, &evaluation));
    let report = Report::new(survey, evaluation).with(driftctl);

    let detail = Detail {
        equivalent: args.show_equivalent,
        ignored: args.show_ignored,
        advice: !args.no_advice,
    };
    let usual = [Output { format: args.format, path: None }];
    for output in if outputs.is_empty() { &usual } else { &outputs[..] } {
        write(&report, output, detail)?;
    }

    let bar = args.fail_on.or(document.file.fail_on).unwrap_or(Severity::Info);
    Ok(if !report.complete {
        Exit::Error
    } else if report.findings.iter().any(|finding| finding.severity >= bar) {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

fn write(report: &Report, output: &Output, detail: Detail) -> anyhow::Result<()> {
    let text = match output.format {
        Format::Text => report::text(report, detail),
        Format::Markdown => report::markdown(report, detail),
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
    };
    match &output.path {
        Some(path) => {
            std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
        }
        None => print(&text),
    }
}
