//! The result of a scan, and the ways to show it.

mod markdown;
pub mod rows;
mod text;

use std::collections::{BTreeMap, BTreeSet};

pub use markdown::markdown;
use serde::Serialize;
pub use text::text;
use zonedrift_engine::{Evaluation, Suspension};
use zonedrift_model::{Equivalence, Finding, Inventory, Kind, Severity, SourceId};

/// This is public JSON: members may be added, but never changed or removed.
#[derive(Serialize)]
pub struct Report {
    format_version: u32,
    pub complete: bool,
    pub findings: Vec<Finding>,
    equivalences: Vec<Equivalence>,
    errors: Vec<SourceError>,
    suspended: Vec<Suspension>,
    summary: Summary,
}

#[derive(Serialize)]
struct SourceError {
    source: String,
    message: String,
}

#[derive(Serialize)]
struct Summary {
    /// Those that were read.
    states: usize,
    resources: BTreeMap<String, usize>,
}

impl Report {
    pub fn new(
        inventory: &Inventory,
        evaluation: Evaluation,
        errors: BTreeMap<SourceId, String>,
    ) -> Self {
        let mut summary = Summary { states: 0, resources: BTreeMap::new() };
        for state in
            inventory.states().filter_map(|(_, observation)| observation.snapshot.as_ref()?.state())
        {
            summary.states += 1;
            for resource in &state.resources {
                *summary.resources.entry(resource.resource_type.clone()).or_default() += 1;
            }
        }
        Self {
            format_version: 1,
            complete: errors.is_empty(),
            findings: evaluation
                .detections
                .into_iter()
                .map(|detection| detection.finding)
                .collect(),
            equivalences: evaluation.equivalences,
            errors: errors
                .into_iter()
                .map(|(source, message)| SourceError { source: source.name, message })
                .collect(),
            suspended: evaluation.suspended,
            summary,
        }
    }

    /// The findings worth a paragraph each, and for each shared zone a line that stands for the
    /// records which others keep in it.
    fn folded(&self) -> (Vec<&Finding>, Vec<String>) {
        let is_folded = |finding: &&Finding| {
            finding.kind == Kind::Unmanaged && finding.severity == Severity::Info
        };
        let mut zones: BTreeMap<_, usize> = BTreeMap::new();
        for finding in self.findings.iter().filter(is_folded) {
            *zones.entry((&finding.zone_name, &finding.zone)).or_default() += 1;
        }
        let line = |((name, id), count): ((&Option<_>, &Option<String>), _)| {
            let name = name.as_ref().map_or(String::new(), |name| format!("{name} "));
            let id = id.as_deref().unwrap_or_default();
            format!(
                "{} in the shared zone {name}({id}); --format json lists each",
                counted(count, "record")
            )
        };
        (
            self.findings.iter().filter(|finding| !is_folded(finding)).collect(),
            zones.into_iter().map(line).collect(),
        )
    }

    /// Which checks an error has suspended.
    fn suspended_by(&self, error: &SourceError) -> Option<String> {
        let suspension =
            self.suspended.iter().find(|suspension| suspension.source == error.source)?;
        let checks: Vec<&str> = suspension.checks.iter().map(Into::into).collect();
        Some(format!("Not checked where this source is needed: {}.", checks.join(", ")))
    }

    /// Never says "no drift" of an estate that was not wholly seen.
    fn headline(&self) -> String {
        let by_severity = [Severity::Critical, Severity::Warning, Severity::Info]
            .into_iter()
            .filter_map(|severity| {
                let count =
                    self.findings.iter().filter(|finding| finding.severity == severity).count();
                (count > 0).then(|| format!("{count} {severity}"))
            });
        let found = match (self.findings.len(), self.complete) {
            (0, true) => "No drift".to_owned(),
            (0, false) => "Nothing found".to_owned(),
            (count, _) => format!(
                "{} ({})",
                counted(count, "finding"),
                Vec::from_iter(by_severity).join(", ")
            ),
        };
        let resources = counted(self.summary.resources.values().sum(), "resource");
        let seen =
            format!("{found} in {resources} from {}.", counted(self.summary.states, "state"));
        match self.errors.len() {
            0 => seen,
            count => format!("Incomplete: {} could not be read. {seen}", counted(count, "source")),
        }
    }

    fn forgiven_line(&self) -> Option<String> {
        let fields = self.equivalences.iter().map(|each| (&each.state, &each.address, &each.field));
        let count = fields.collect::<BTreeSet<_>>().len();
        let rules =
            Vec::from_iter(self.equivalences.iter().map(|each| each.rule).collect::<BTreeSet<_>>());
        (count > 0)
            .then(|| format!("{} forgiven by {}.", counted(count, "respelling"), rules.join(", ")))
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Where a finding comes from: `aws_route53_record.www in prod.tfstate`, or else its zone.
pub fn origin(finding: &Finding) -> String {
    match (&finding.address, &finding.state, &finding.zone) {
        (Some(address), Some(state), _) => format!("{address} in {state}"),
        (.., zone) => format!("zone {}", zone.as_deref().unwrap_or_default()),
    }
}

/// Spells out control characters, so that a record's value cannot drive a terminal or start a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character.is_control() || reorders_text {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
