//! The result of a scan, and the ways to show it.

mod coverage;
mod driftctl;
mod findings;
mod markdown;
pub mod markup;
pub mod terminal;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub use coverage::CoverageSummary;
pub use driftctl::DriftctlView;
pub use findings::Findings;
pub use markdown::markdown;
use serde::Serialize;
pub use text::text;
use zonedrift_engine::advice::Invocation;
use zonedrift_engine::display::{group_by_cause, origin};
use zonedrift_engine::{Evaluation, Suspension};
use zonedrift_engine::{Selection, SharedRecord};
use zonedrift_model::{
    Detection, Equivalence, Finding, Ignored, Kind, Severity, counted, listed, listed_briefly,
};

use crate::collection::Collection;

const EFFECTS_SHOWN: usize = 20;
const ONE_STATE: &str = "Only one state was read, so a record that is reported as unmanaged may belong to another. Give --from every state that writes to these zones before you delete anything.";

/// Which optional details the text and Markdown reports include.
#[derive(Clone, Copy)]
pub struct Detail {
    pub equivalent: bool,
    pub ignored: bool,
    pub advice: bool,
}

/// This is public JSON: fields may be added, but never changed or removed.
#[derive(Serialize)]
pub struct Report {
    format_version: u32,
    pub complete: bool,
    pub findings: Findings,
    equivalences: Vec<Arc<Equivalence>>,
    ignored: Vec<Arc<Ignored>>,
    /// The records that several states declare alike.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shared: Vec<Arc<SharedRecord>>,
    errors: Vec<SourceError>,
    suspended: Vec<Suspension>,
    /// The states whose lock was held, so that a run may have been changing them.
    locked: Vec<String>,
    /// Caveats about this report that are not errors.
    notes: Vec<String>,
    summary: Summary,
    #[serde(flatten)]
    driftctl: Option<DriftctlView>,
}

#[derive(Serialize)]
struct SourceError {
    source: String,
    message: String,
}

#[derive(Default, Serialize)]
struct Summary {
    /// The number of states that were read.
    states: usize,
    resources: BTreeMap<String, usize>,
    /// The DNS and certificate resources of types that are not compared.
    unwatched: BTreeMap<String, usize>,
    ignored: usize,
    /// Only with discovery.
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<CoverageSummary>,
    #[serde(flatten)]
    driftctl: Option<driftctl::Totals>,
}

impl Report {
    pub fn new(
        Collection {
            inventory,
            errors,
            locked,
            lock_errors,
        }: &Collection,
        selection: Option<&Selection>,
        evaluation: Evaluation,
        invocation: Invocation,
    ) -> Self {
        let mut locked = locked.clone();
        locked.sort();
        let mut summary = Summary {
            ignored: evaluation.ignored.len(),
            unwatched: evaluation.unwatched,
            ..Summary::default()
        };
        let read = inventory.states().filter_map(|(name, observation)| {
            Some((name, observation.snapshot.as_ref()?.state()?))
        });
        let (selected, others): (Vec<_>, Vec<_>) =
            read.partition(|(name, _)| selection.is_none_or(|selection| selection.includes(name)));
        for (_, state) in selected {
            summary.states += 1;
            for run in state
                .resources
                .chunk_by(|a, b| a.metadata.resource_type == b.metadata.resource_type)
            {
                *summary
                    .resources
                    .entry(run[0].metadata.resource_type.to_string())
                    .or_default() += run.len();
            }
        }
        let mut notes = evaluation.notes;
        if let Some(cause) = lock_errors.values().next() {
            let states = listed_briefly(lock_errors.keys());
            notes.push(format!(
                "The lock of {states} cannot be read, so an apply may be under way: {cause}."
            ));
        }
        let is_unmanaged = |each: &Arc<Detection>| each.finding.kind == Kind::Unmanaged;
        if !others.is_empty() {
            notes.push(format!(
                "This report leaves out the findings of {}.",
                counted(others.len(), "other state")
            ));
        } else if summary.states == 1 && evaluation.detections.iter().any(is_unmanaged) {
            notes.insert(0, ONE_STATE.to_owned());
        }
        Self {
            notes,
            format_version: 1,
            complete: errors.is_empty(),
            findings: Findings {
                all: evaluation
                    .detections
                    .into_iter()
                    .map(|each| Arc::unwrap_or_clone(each).finding)
                    .collect(),
                invocation,
                attributions: HashMap::new(),
            },
            equivalences: evaluation.equivalences,
            ignored: evaluation.ignored,
            shared: evaluation.shared,
            errors: errors
                .iter()
                .map(|(source, message)| SourceError {
                    source: source.name.clone(),
                    message: message.clone(),
                })
                .collect(),
            suspended: evaluation.suspended,
            locked,
            summary,
            driftctl: None,
        }
    }

    pub fn set_coverage(&mut self, coverage: Option<CoverageSummary>) {
        self.summary.coverage = coverage;
    }

    fn coverage_lines(&self) -> Vec<String> {
        self.summary
            .coverage
            .iter()
            .flat_map(|coverage| coverage.lines(self.complete))
            .collect()
    }

    pub fn with(mut self, driftctl: Option<DriftctlView>) -> Self {
        self.summary.driftctl = driftctl.as_ref().map(DriftctlView::totals);
        Self { driftctl, ..self }
    }

    /// Returns the findings to show in full, each with those that it causes, and one summary line for each
    /// shared zone's unmanaged records.
    fn group_findings(&self) -> (Vec<(&Finding, Vec<&Finding>)>, Vec<String>) {
        let is_summarized = |finding: &&Finding| {
            finding.kind == Kind::Unmanaged && finding.severity == Severity::Info
        };
        let mut zones: BTreeMap<_, usize> = BTreeMap::new();
        for finding in self.findings.all.iter().filter(is_summarized) {
            *zones
                .entry((
                    &finding.zone_name,
                    finding.zone.as_ref().map(ToString::to_string),
                ))
                .or_default() += 1;
        }
        let line = |((name, id), count): ((&Option<_>, Option<String>), _)| {
            let name = name
                .as_ref()
                .map_or(String::new(), |name| format!("{name} "));
            let id = id.as_deref().unwrap_or_default();
            format!(
                "{} in the shared zone {name}({id}); --format json lists each",
                counted(count, "record")
            )
        };
        (
            group_by_cause(
                self.findings
                    .all
                    .iter()
                    .filter(|finding| !is_summarized(finding)),
                |finding| finding,
            ),
            zones.into_iter().map(line).collect(),
        )
    }

    /// Which checks an error has suspended.
    fn suspended_by(&self, error: &SourceError) -> Option<String> {
        let suspension = self
            .suspended
            .iter()
            .find(|suspension| suspension.source == error.source)?;
        let checks: Vec<&str> = suspension.checks.iter().map(Into::into).collect();
        if checks.is_empty() {
            return Some("Changes are reported although ignore_changes may cover them.".into());
        }
        Some(format!(
            "Not checked where this source is needed: {}.",
            checks.join(", ")
        ))
    }

    /// Never says "No drift" if a source could not be read.
    fn headline(&self) -> String {
        let by_severity = [Severity::Critical, Severity::Warning, Severity::Info]
            .into_iter()
            .filter_map(|severity| {
                let count = self
                    .findings
                    .all
                    .iter()
                    .filter(|finding| finding.severity == severity)
                    .count();
                (count > 0).then(|| format!("{count} {severity}"))
            });
        let found = match (self.findings.all.len(), self.complete) {
            (0, true) if self.summary.resources.is_empty() => {
                return format!(
                    "Nothing was compared in {}.",
                    counted(self.summary.states, "state")
                );
            }
            (0, true) => "No drift".to_owned(),
            (0, false) => "Nothing found".to_owned(),
            (count, _) => format!(
                "{} ({})",
                counted(count, "finding"),
                Vec::from_iter(by_severity).join(", ")
            ),
        };
        let resources = counted(self.summary.resources.values().sum(), "resource");
        let seen = format!(
            "{found} in {resources} from {}.",
            counted(self.summary.states, "state")
        );
        match self.errors.len() {
            0 => seen,
            count => format!(
                "Incomplete: {} could not be read. {seen}",
                counted(count, "source")
            ),
        }
    }

    fn unwatched_line(&self) -> Option<String> {
        let types = self
            .summary
            .unwatched
            .iter()
            .map(|(name, count)| format!("{count} {name}"));
        (!self.summary.unwatched.is_empty()).then(|| {
            format!(
                "Not compared, since these types are not read: {}.",
                listed(types)
            )
        })
    }

    fn forgiven_line(&self) -> Option<String> {
        let fields = self
            .equivalences
            .iter()
            .map(|each| (&each.state, &each.address, &each.field));
        let count = fields.collect::<BTreeSet<_>>().len();
        let rules = Vec::from_iter(
            self.equivalences
                .iter()
                .map(|each| each.rule.as_str())
                .collect::<BTreeSet<_>>(),
        );
        (count > 0).then(|| {
            format!(
                "{} forgiven by {}.",
                counted(count, "respelling"),
                rules.join(", ")
            )
        })
    }

    fn ignored_line(&self) -> Option<String> {
        let reasons: BTreeSet<&str> = self
            .ignored
            .iter()
            .map(|each| each.ignored_by.into())
            .collect();
        let count = counted(self.ignored.len(), "finding");
        (!reasons.is_empty())
            .then(|| format!("{count} ignored by {}.", Vec::from_iter(reasons).join(", ")))
    }

    /// One line for each group of states that share records.
    fn shared_lines(&self) -> Vec<String> {
        let mut by_states: BTreeMap<BTreeSet<&String>, Vec<_>> = BTreeMap::new();
        for record in &self.shared {
            let states = record.owners.iter().map(|owner| &owner.state);
            by_states
                .entry(states.collect())
                .or_default()
                .push(&record.key);
        }
        let line = |(states, keys)| {
            format!(
                "{} share {}: whichever destroys one takes it from the others.",
                listed_briefly(states),
                listed_briefly(keys)
            )
        };
        by_states.into_iter().map(line).collect()
    }

    fn locked_line(&self) -> Option<String> {
        let (count, first) = (self.locked.len(), self.locked.first()?);
        let states = if count == 1 {
            format!("{first} is")
        } else {
            format!("{first} and {} more are", count - 1)
        };
        Some(format!(
            "{states} locked: a Terraform run may be changing what was compared."
        ))
    }
}

/// One line for each of the first few effects. One of another kind has its message, since that says what
/// else breaks.
fn effect_lines(cause: &Finding, effects: &[&Finding]) -> Vec<String> {
    let line = |effect: &&Finding| {
        let line = format!("{} {} ({})", effect.kind, effect.title(), origin(effect));
        if effect.kind == cause.kind {
            line
        } else {
            format!("{line}: {}", effect.message)
        }
    };
    let mut lines = Vec::from_iter(effects.iter().take(EFFECTS_SHOWN).map(line));
    if effects.len() > EFFECTS_SHOWN {
        lines.push(format!(
            "and {} more; --format json lists each",
            effects.len() - EFFECTS_SHOWN
        ));
    }
    lines
}
