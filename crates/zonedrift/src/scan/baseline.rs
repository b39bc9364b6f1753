//! `--baseline`: the findings of an earlier report count as known.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use zonedrift_engine::Evaluation;
use zonedrift_model::{Detection, FindingId, Ignored, IgnoredBy, Severity};

use crate::config::read_text;

const MAX_MIB: u64 = 1024;

#[derive(Default)]
pub struct Baseline(HashMap<FindingId, Severity>);

#[derive(Deserialize)]
struct EarlierReport {
    findings: Vec<Known>,
    #[serde(default)]
    ignored: Vec<Known>,
}

#[derive(Deserialize)]
struct Known {
    id: FindingId,
    severity: Severity,
    ignored_by: Option<String>,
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
        // So that a report made with a baseline can be the next one.
        let by_baseline =
            |known: &Known| known.ignored_by.as_deref() == Some(IgnoredBy::Baseline.into());
        let known =
            report.findings.into_iter().chain(report.ignored.into_iter().filter(by_baseline));
        Ok(Self(known.map(|known| (known.id, known.severity)).collect()))
    }

    pub fn apply(&self, evaluation: &mut Evaluation) {
        let known = evaluation.detections.extract_if(.., |Detection { finding, .. }| {
            self.0.get(&finding.id).is_some_and(|before| finding.severity <= *before)
        });
        evaluation.ignored.extend(known.map(|detection| Ignored {
            finding: detection.finding,
            ignored_by: IgnoredBy::Baseline,
            reason: "it is in the baseline".into(),
        }));
    }
}
