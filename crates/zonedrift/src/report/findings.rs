//! Findings as JSON shows them, with what is worked out only then.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use zonedrift_engine::advice::{Invocation, Step, advise};
use zonedrift_model::{Attribution, Finding, FindingId};

pub struct Findings {
    pub all: Vec<Finding>,
    pub invocation: Invocation,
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

impl<'a> Advised<'a> {
    pub fn new(finding: &'a Finding, invocation: &Invocation) -> Self {
        Self {
            finding,
            advice: advise(finding, invocation),
            attribution: None,
        }
    }
}

impl Serialize for Findings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.all.iter().map(|finding| Advised {
            attribution: self.attributions.get(&finding.id),
            ..Advised::new(finding, &self.invocation)
        }))
    }
}
