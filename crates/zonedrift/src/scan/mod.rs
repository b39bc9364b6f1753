//! `zonedrift scan`: one pass, no database.

mod baseline;

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::path::Path;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use zonedrift_config::{Document, Inputs};
use zonedrift_engine::attribution::AttributionQuery;
use zonedrift_engine::{Estate, Evaluation, Selection};
use zonedrift_model::{Attribution, FindingId, Inventory, Kind, Severity, listed_briefly};
use zonedrift_readers::Readers;
use zonedrift_readers::attribution::attribute;

use self::baseline::Baseline;
use crate::cli::{Format, Output, ScanArgs};
use crate::collection::{Collection, Progress, read_all};
use crate::report::{self, CoverageSummary, Detail, DriftctlView, Report};
use crate::{Exit, logging, print};

pub async fn run(args: ScanArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let config = args.estate.config(&document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    config.log_warnings();
    let baseline = args
        .baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?
        .unwrap_or_default();

    let readers = Readers::for_scan(&config)?;
    let progress = if args.driftctl.quiet {
        Progress::Hidden
    } else {
        Progress::Shown
    };
    // Never freed: the process is about to exit, and freeing every record would add about 10% to
    // its run time.
    let collection = ManuallyDrop::new(read_all(&readers, &config.options, progress).await);
    for state in collection.skipped() {
        tracing::warn!(
            state,
            "skipped, since it is empty, is a broken link or holds only a backend's settings"
        );
    }
    let selection = selection(&args, &collection)?;
    let estate = Estate::new(&collection.inventory);
    let mut evaluation = estate.evaluate(&config.options, Timestamp::now());
    selection
        .iter()
        .for_each(|selection| selection.apply(&estate, &mut evaluation));
    let coverage = (config.options.discovery.finds_unmanaged && selection.is_none())
        .then(|| CoverageSummary::new(&estate, &evaluation, &config.options));
    drop(estate);
    baseline.apply(&mut evaluation);
    warn_of_unread_ignores(&collection.inventory, &evaluation);
    let outputs = &args.driftctl.output;
    let driftctl = (!outputs.is_empty())
        .then(|| DriftctlView::new(&collection.inventory, selection.as_ref(), &evaluation));
    let attributions = match args.audit.attribution.or(document.file.attribution) {
        Some(true) => attributions(&readers, &evaluation).await,
        _ => HashMap::new(),
    };
    let mut report = Report::new(
        &collection,
        selection.as_ref(),
        evaluation,
        config.invocation.clone(),
    )
    .with(driftctl);
    report.findings.attributions = attributions;
    report.set_coverage(coverage);

    let detail = Detail {
        equivalent: args.show_equivalent,
        ignored: args.show_ignored,
        advice: !args.no_advice,
    };
    let default_output = [Output {
        format: args.format,
        path: None,
    }];
    for output in if outputs.is_empty() {
        &default_output
    } else {
        &outputs[..]
    } {
        write(&report, output, detail)?;
    }

    let fail_on = args
        .fail_on
        .or(document.file.fail_on)
        .unwrap_or(Severity::Info);
    Ok(if !report.complete {
        Exit::Error
    } else if report
        .findings
        .all
        .iter()
        .any(|finding| finding.severity >= fail_on)
    {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

/// `None` if the report is about every state. A selection of none would look like an all-clear.
fn selection(args: &ScanArgs, collection: &Collection) -> anyhow::Result<Option<Selection>> {
    if args.label.is_empty() && args.only_state.is_empty() {
        return Ok(None);
    }
    let selection = Selection::new(
        &collection.inventory,
        &args.label.iter().collect(),
        &args.only_state,
    );
    let names = collection.inventory.states().map(|(name, _)| name);
    ensure!(
        !selection.is_empty() || !collection.errors.is_empty(),
        "--label and --only-state select none of the states, which are {}; labels come from `labels` in the config's [[state]] tables",
        listed_briefly(names)
    );
    Ok(Some(selection))
}

/// Warns when run in a Terraform folder with `--from`, where users expect the folder's
/// `ignore_changes` to apply although they were not read.
fn warn_of_unread_ignores(inventory: &Inventory, evaluation: &Evaluation) {
    let findings = evaluation.detections.iter().map(|each| &each.finding);
    let unconfigured = findings
        .filter(|finding| finding.kind == Kind::Changed)
        .filter_map(|finding| finding.state.as_deref())
        .find(|state| {
            inventory
                .settings(state)
                .is_none_or(|each| each.terraform_dir.is_none())
        });
    if let Some(state) = unconfigured.filter(|_| Path::new(".terraform").is_dir()) {
        tracing::warn!(
            state,
            "its `ignore_changes` are not known; --terraform-dir reads them"
        );
    }
}

async fn attributions(
    readers: &Readers,
    evaluation: &Evaluation,
) -> HashMap<FindingId, Attribution> {
    let now = Timestamp::now();
    let asked = evaluation
        .detections
        .iter()
        .filter_map(|each| Some((each.finding.id.clone(), AttributionQuery::about(each, now)?)));
    let (ids, questions): (Vec<_>, Vec<_>) = asked.unzip();
    ids.into_iter()
        .zip(
            attribute(&readers.clouds, &questions, |zone| {
                evaluation.placement(zone)
            })
            .await,
        )
        .collect()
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
