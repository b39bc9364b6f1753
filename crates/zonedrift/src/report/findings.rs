//! Findings as JSON shows them, with what is worked out only then.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use zonedrift_engine::advice::{Step, advise};
use zonedrift_model::{Attribution, Finding, FindingId};

pub struct Findings {
    pub all: Vec<Finding>,
    pub attributions: HashMap<FindingId, Attribution>,
}

#[derive(Serialize)]
pub struct Advised<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    advice: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attribution: Option<&'a Attribution>,
}

impl<'a> From<&'a Finding> for Advised<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self { finding, advice: advise(finding), attribution: None }
    }
}

impl Serialize for Findings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.all.iter().map(|finding| Advised {
            attribution: self.attributions.get(&finding.id),
            ..finding.into()
        }))
    }
}
