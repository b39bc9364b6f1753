//! `zonedrift explain`: classifies a plan's changes and, given the estate or a daemon, predicts what
//! they would break.

mod impact;
mod markdown;
mod server;
mod text;

use std::fs::File;
use std::io::stdin;
use std::path::Path;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use serde::Serialize;
use zonedrift_config::{Document, Inputs};
use zonedrift_engine::Options;
use zonedrift_engine::advice::shell_word;
use zonedrift_engine::explain::{
    Classification, ClassifiedChange, Drift, Explanation, FieldChange, Subject, explain,
};
use zonedrift_engine::impact::{Impact, ImpactRequest};
use zonedrift_engine::rules::RuleSet;
use zonedrift_model::plan::Plan;
use zonedrift_model::{FieldDiff, Inventory, counted};
use zonedrift_terraform::{PlanError, read_plans};

use crate::cli::{ExplainArgs, FailOn, Format};
use crate::{Exit, print};

#[derive(Serialize)]
struct Report {
    format_version: u32,
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(skip_serializing_if = "Option::is_none")]
    impact: Option<Impact>,
    /// The input was a run's log, which contains no attribute values.
    #[serde(skip)]
    is_from_log: bool,
    #[serde(skip)]
    plan_count: usize,
}

pub async fn run(args: &ExplainArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let mut plans = Vec::new();
    for path in &args.plans {
        plans.extend(read(path)?);
    }
    let mut report = Report::new(&plans, &document.file.rules.disabled);
    let is_harmless = report.explanation.is_harmless();
    if let Some(impact) = impact::predict(args, &document, plans).await? {
        report.add(impact);
    }
    print(&match args.format {
        Format::Text => text::render(&report),
        Format::Markdown => markdown::render(&report),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    })?;
    let impact = report.impact.as_ref();
    let has_warnings = !report.explanation.diagnostics.is_empty()
        || impact.is_some_and(|impact| impact.serious().next().is_some());
    Ok(match args.fail_on {
        FailOn::Change if !is_harmless => Exit::Findings,
        FailOn::Warning if impact.is_some_and(|impact| !impact.complete) => Exit::Error,
        FailOn::Warning if has_warnings => Exit::Findings,
        _ => Exit::Clean,
    })
}

/// The text report for one plan and an estate that has been read.
pub fn text_report(
    plan: &[u8],
    inventory: &Inventory,
    options: &Options,
) -> anyhow::Result<String> {
    let plans = read_plans(plan)?;
    let mut report = Report::new(&plans, &options.rules);
    let request = ImpactRequest {
        plans: plans.into_iter().map(Plan::into_effects).collect(),
        states: Vec::new(),
    };
    report.add(request.assess(inventory, options, Timestamp::now())?);
    Ok(text::render(&report))
}

fn read(path: &Path) -> anyhow::Result<Vec<Plan>> {
    let is_piped = path == "-";
    let name = if is_piped {
        "standard input".into()
    } else {
        path.to_string_lossy()
    };
    let plan = if is_piped {
        read_plans(stdin())
    } else {
        read_plans(File::open(path).with_context(|| format!("cannot open {name}"))?)
    };
    plan.map_err(|error| match error {
        PlanError::Binary => {
            let file = shell_word(&name).filter(|_| !is_piped).unwrap_or_else(|| "PLAN".into());
            anyhow!("{name}: {error}; in its Terraform folder, run `terraform show -json {file} | zonedrift explain -`")
        }
        _ => anyhow!("{name}: {error}"),
    })
}

impl Report {
    fn new(plans: &[Plan], rules: &RuleSet) -> Self {
        Self {
            format_version: 1,
            explanation: explain(plans, rules),
            impact: None,
            is_from_log: plans.iter().any(|plan| plan.is_log),
            plan_count: plans.len(),
        }
    }

    fn add(&mut self, impact: Impact) {
        self.explanation
            .diagnostics
            .extend(impact.warnings.iter().map(Into::into));
        self.impact = Some(impact);
    }

    fn with(&self, verdict: Classification) -> impl Iterator<Item = &ClassifiedChange> {
        self.explanation
            .changes
            .iter()
            .filter(move |change| change.verdict == verdict)
    }

    /// The changes that were classified, real ones before cosmetic ones.
    fn judged(&self) -> impl Iterator<Item = &ClassifiedChange> {
        self.with(Classification::Real)
            .chain(self.with(Classification::Cosmetic))
    }

    /// The drift that Terraform's refresh found: the real changes, and the rest.
    fn drift(&self) -> (Vec<&Drift>, Vec<&Drift>) {
        self.explanation
            .drift
            .iter()
            .partition(|drift| drift.verdict == Classification::Real)
    }

    /// A suffix that tells addresses apart when the input has several plans.
    fn in_plan(&self, number: usize) -> String {
        if self.plan_count > 1 {
            format!(" (plan {number})")
        } else {
            String::new()
        }
    }

    fn headline(&self) -> String {
        let Explanation {
            changes,
            diagnostics,
            ..
        } = &self.explanation;
        let counts = [
            Classification::Real,
            Classification::Cosmetic,
            Classification::Unjudged,
        ]
        .into_iter()
        .filter_map(|verdict| {
            let count = self.with(verdict).count();
            (count > 0).then(|| format!("{count} {verdict}"))
        });
        let mut headline = match (changes.len(), diagnostics.len()) {
            (0, 0) => "No resource changes. ".into(),
            (0, _) => String::new(),
            (count, _) => {
                format!(
                    "{} ({}). ",
                    counted(count, "change"),
                    Vec::from_iter(counts).join(", ")
                )
            }
        };
        match changes.iter().filter(|change| change.disruptive).count() {
            0 => {}
            count => headline += &format!("{} deleted or replaced. ", counted(count, "resource")),
        }
        match self.drift().0.len() {
            0 => {}
            count => {
                headline += &format!("{} changed outside Terraform. ", counted(count, "resource"));
            }
        }
        if !diagnostics.is_empty() {
            headline += &format!("{}. ", counted(diagnostics.len(), "warning"));
        }
        if self.plan_count > 1 {
            headline += &format!("Read from {}.", counted(self.plan_count, "plan"));
        }
        headline.trim_end().to_owned()
    }

    fn why_unjudged(&self) -> &'static str {
        if self.is_from_log {
            "A run's output holds no values. For verdicts, pass what `terraform show -json` prints for a saved plan."
        } else {
            "zonedrift judges only DNS and certificates."
        }
    }
}

fn action(change: &ClassifiedChange) -> String {
    match Vec::from_iter(change.actions.iter().map(String::as_str))[..] {
        ["delete", "create"] | ["create", "delete"] => "replace".into(),
        _ => change.actions.join(", "),
    }
}

/// The heading for drift that is cosmetic or unclassified.
const OTHER_DRIFT: &str =
    "The refresh found differences that are respellings, or that zonedrift does not judge, in";

fn drift_action(drift: &Drift) -> &'static str {
    if drift.actions == ["delete"] {
        "deleted outside Terraform"
    } else {
        "changed outside Terraform"
    }
}

/// Such as `www.example.com CNAME`.
fn name_and_type(subject: &Subject) -> Option<String> {
    let parts = Vec::from_iter(
        subject
            .name
            .iter()
            .chain(&subject.record_type)
            .map(String::as_str),
    );
    subject.name.is_some().then(|| parts.join(" "))
}

/// Converts to the type that report tables take, with `before` as expected and `after` as actual.
fn sides(fields: &[FieldChange]) -> Vec<FieldDiff> {
    fields
        .iter()
        .map(|each| FieldDiff {
            field: each.field.clone(),
            expected: each.before.clone(),
            actual: each.after.clone(),
        })
        .collect()
}
