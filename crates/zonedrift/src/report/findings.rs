//! Serializes findings, adding their advice and attribution on the way.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use zonedrift_engine::advice::{Advised, Invocation};
use zonedrift_model::{Attribution, Finding, FindingId};

pub struct Findings {
    pub all: Vec<Finding>,
    pub invocation: Invocation,
    pub attributions: HashMap<FindingId, Attribution>,
}

impl Serialize for Findings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.all.iter().map(|finding| {
            let mut advised = Advised::new(finding, &self.invocation);
            advised.attribution = self.attributions.get(&finding.id);
            advised
        }))
    }
}
