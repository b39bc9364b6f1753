//! Gets the impact of the plans, from the estate or from a daemon, and puts it into words.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use jiff::Timestamp;
use zonedrift_config::{Config, Document};
use zonedrift_engine::explain::code as quoted;
use zonedrift_engine::impact::{
    AffectedState, Impact, ImpactRequest, PredictedFinding, StateError,
};
use zonedrift_model::plan::Plan;
use zonedrift_model::{Kind, counted, listed, listed_briefly};
use zonedrift_readers::Readers;

use super::{Report, name_and_type, server};
use crate::cli::ExplainArgs;
use crate::collection::{self, Progress};
use crate::logging;

/// `None` if there is no estate to lay the plans over.
pub async fn predict(
    args: &ExplainArgs,
    document: &Document<'_>,
    plans: Vec<Plan>,
) -> anyhow::Result<Option<Impact>> {
    let request = ImpactRequest {
        plans: plans.into_iter().map(Plan::into_effects).collect(),
        states: args.states.clone(),
    };
    let reads_estate = args.names_states || args.prefers_config && document.file.has_states();
    if let Some(url) = args.server.as_ref().filter(|_| !reads_estate) {
        return server::ask(url, &request).await.map(Some);
    }
    if !args.names_states && !document.file.has_states() {
        ensure!(
            args.states.is_empty(),
            "--state needs the states; give --from, --config or --server too"
        );
        return Ok(None);
    }
    let prepared = args
        .estate
        .config(document)
        .and_then(|config| Ok((Readers::for_scan(&config)?, config)));
    match prepared {
        Ok((readers, config)) => {
            let _logging = logging::start(config.log_format, config.log_level)?;
            config.log_warnings();
            Ok(Some(from_estate(&request, &readers, &config).await?))
        }
        // A pipeline may pass the daemon's config only for its `[rules]`, without its secrets.
        Err(error) if !args.names_states => {
            let mut impact = Impact::default();
            impact.add_error("the config", &format!("{error:#}"));
            Ok(Some(impact))
        }
        Err(error) => Err(error),
    }
}

async fn from_estate(
    request: &ImpactRequest,
    readers: &Readers,
    config: &Config,
) -> Result<Impact, StateError> {
    let options = &config.options.clone().for_plans();
    let collection = collection::read(readers, Progress::Shown, |inventory| {
        // `assess` reports the error.
        request
            .targets(inventory, options, Timestamp::now())
            .unwrap_or_default()
    })
    .await;
    let mut impact = request.assess(&collection.inventory, options, Timestamp::now())?;
    for (source, cause) in &collection.errors {
        impact.add_error(&source.name, cause);
    }
    Ok(impact)
}

impl Report {
    /// One line: safe, or what breaks and whose it is. Code is enclosed in backticks.
    pub(super) fn verdict(&self, impact: &Impact) -> String {
        let broken = Vec::from_iter(impact.serious());
        let warnings = self.explanation.diagnostics.len();
        let affected = broken
            .iter()
            .flat_map(|each| &each.affects)
            .chain(impact.warnings.iter().flat_map(|each| &each.affects));
        let whose = listed_briefly(BTreeSet::from_iter(affected).into_iter().map(owner));
        let mut sentences = Vec::new();
        let mut by_harm: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for each in &broken {
            by_harm
                .entry(harm(each.finding.kind))
                .or_default()
                .insert(quoted(&each.finding.title()));
        }
        sentences.extend(
            by_harm
                .into_iter()
                .map(|(harm, titles)| format!("{harm} {}.", listed_briefly(titles))),
        );
        if warnings > 0 {
            let titles =
                BTreeSet::from_iter(self.explanation.diagnostics.iter().map(|each| each.title));
            sentences.extend(
                titles
                    .into_iter()
                    .take(3)
                    .map(|title| format!("Warning: {}.", title.trim_end_matches('.'))),
            );
        }
        if !whose.is_empty() {
            sentences.push(format!("Affects {whose}."));
        }
        if !impact.complete {
            let more = if sentences.is_empty() {
                "this is not known to be safe"
            } else {
                "more may break"
            };
            let unread = listed_briefly(impact.errors.iter().map(|error| quoted(&error.source)));
            sentences.push(format!(
                "Incomplete: {unread} could not be read in full, so {more}."
            ));
        }
        let is_safe = sentences.is_empty();
        if is_safe {
            sentences.push(match impact.unjudged.len() {
                0 => "Safe: no other record or certificate breaks.".into(),
                count => format!(
                    "Safe as far as can be known before the apply: {} could not be fully judged.",
                    counted(count, "change")
                ),
            });
        }
        let deleted = self
            .explanation
            .changes
            .iter()
            .filter(|change| change.actions == ["delete"]);
        let mut deleted = Vec::from_iter(
            deleted
                .filter_map(|change| name_and_type(&change.subject))
                .map(|name| quoted(&name)),
        );
        deleted.dedup();
        if is_safe && !deleted.is_empty() {
            sentences.push(format!(
                "The plan itself deletes {}.",
                listed_briefly(deleted)
            ));
        }
        sentences.join(" ")
    }

    /// Which states the plans were taken to be for.
    pub(super) fn states_line(impact: &Impact) -> Option<String> {
        let names = impact.states.iter().map(|state| {
            state
                .as_deref()
                .map_or("a state that is new or not watched".into(), quoted)
        });
        let subject = if impact.states.len() == 1 {
            "plan is"
        } else {
            "plans are"
        };
        (!impact.states.is_empty()).then(|| format!("The {subject} for {}.", listed(names)))
    }

    /// The lines under a finding: its causes, and the states that it concerns.
    pub(super) fn causes_and_owners(&self, each: &PredictedFinding) -> Vec<String> {
        let causes = each.causes.iter().map(|cause| {
            format!(
                "{} {}{}",
                cause.action,
                quoted(&cause.address),
                self.in_plan(cause.plan)
            )
        });
        let lines = [
            ("Cause", listed_briefly(causes)),
            ("Affects", listed_briefly(each.affects.iter().map(owner))),
        ];
        let lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
        lines
            .map(|(label, text)| format!("{label}: {text}"))
            .collect()
    }
}

/// The start of a sentence that ends with the titles of findings of this kind.
fn harm(kind: Kind) -> &'static str {
    match kind {
        Kind::Missing | Kind::Dangling => "Breaks",
        Kind::Delegation => "Breaks the delegation of",
        Kind::Changed => "Changes another owner's",
        Kind::Conflict => "Conflicts with another owner of",
        Kind::Unmanaged | Kind::UnmanagedZone | Kind::UnmanagedCertificate => {
            "Leaves no state managing"
        }
        Kind::CertValidation | Kind::CertCaa | Kind::CertStatus | Kind::CertExpiring => {
            "Stops the issue or renewal of the certificate for"
        }
    }
}

/// A state with its labels, such as `mail.tfstate` (`team=messaging`).
fn owner(AffectedState { state, labels }: &AffectedState) -> String {
    let labels = Vec::from_iter(labels.iter().map(|(key, value)| format!("{key}={value}")));
    if labels.is_empty() {
        quoted(state)
    } else {
        format!("{} ({})", quoted(state), quoted(&labels.join(", ")))
    }
}
