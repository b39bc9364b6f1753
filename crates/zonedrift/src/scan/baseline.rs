//! `--baseline`: the findings of an earlier report count as known.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde_json::Value;
use zonedrift_config::read_text;
use zonedrift_engine::Evaluation;
use zonedrift_engine::display::rows;
use zonedrift_model::{FieldDiff, Finding, FindingId, Ignored, IgnoredBy, Severity};

const MAX_MIB: u64 = 1024;

#[derive(Default)]
pub struct Baseline(HashMap<FindingId, BaselineFinding>);

#[derive(Deserialize)]
struct EarlierReport {
    findings: Vec<BaselineFinding>,
    #[serde(default)]
    ignored: Vec<BaselineFinding>,
}

#[derive(Deserialize)]
struct BaselineFinding {
    id: FindingId,
    severity: Severity,
    #[serde(default)]
    fields: Vec<BaselineField>,
    ignored_by: Option<String>,
}

#[derive(Deserialize)]
struct BaselineField {
    field: String,
    #[serde(default)]
    actual: Value,
}

impl BaselineField {
    fn covers(&self, diff: &FieldDiff) -> bool {
        // A cloud may list a record's values in any order.
        let lines = |value| BTreeSet::from_iter(rows::lines(&diff.field, value));
        self.field == diff.field && lines(&self.actual) == lines(&diff.actual)
    }
}

impl BaselineFinding {
    /// Compares the values too, because a finding keeps its id when the record changes again.
    fn covers(&self, finding: &Finding) -> bool {
        let is_known = |diff| self.fields.iter().any(|known| known.covers(diff));
        finding.severity <= self.severity && finding.fields.iter().all(is_known)
    }
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let place = path.display();
        let text = read_text(path, MAX_MIB)
            .with_context(|| format!("cannot read the baseline {place}"))?;
        // The parser's own message could quote a state that was passed by mistake.
        let report: EarlierReport = serde_json::from_str(&text).map_err(|error| {
            anyhow!(
                "{place}, line {}: not a report; make one with `zonedrift scan --format json`",
                error.line()
            )
        })?;
        // Include the findings that the earlier baseline ignored, so that such a report can be the
        // next baseline.
        let by_baseline = |known: &BaselineFinding| {
            known.ignored_by.as_deref() == Some(IgnoredBy::Baseline.into())
        };
        let known = report
            .findings
            .into_iter()
            .chain(report.ignored.into_iter().filter(by_baseline));
        Ok(Self(known.map(|known| (known.id.clone(), known)).collect()))
    }

    pub fn apply(&self, evaluation: &mut Evaluation) {
        let known = evaluation.detections.extract_if(.., |each| {
            self.0
                .get(&each.finding.id)
                .is_some_and(|known| known.covers(&each.finding))
        });
        evaluation.ignored.extend(known.map(|detection| {
            Arc::new(Ignored {
                finding: detection.finding.clone(),
                ignored_by: IgnoredBy::Baseline,
                reason: "it is in the baseline".into(),
                expires_at: None,
            })
        }));
    }
}
