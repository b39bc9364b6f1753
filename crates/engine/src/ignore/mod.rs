//! The user's ignore rules. They are applied after the checks, so ignored findings are still
//! counted.

mod driftignore;

pub use driftignore::{DriftIgnore, driftctl_ids};
use jiff::Timestamp;
use zonedrift_model::{FieldPath, Finding, Matcher};

use crate::matcher_index::MatcherIndex;

/// One ignore rule from the config.
#[derive(Clone, Debug)]
pub struct IgnoreRule {
    pub matcher: Matcher,
    /// If not empty, the rule ignores only these fields of `changed` findings.
    pub fields: Vec<FieldPath>,
    pub reason: String,
    pub expires: Option<Timestamp>,
}

/// The ignore rules, indexed for fast matching.
#[derive(Clone, Debug, Default)]
pub struct IgnoreRules {
    rules: Vec<IgnoreRule>,
    index: MatcherIndex,
    /// Sorted.
    expiries: Vec<Timestamp>,
}

impl From<Vec<IgnoreRule>> for IgnoreRules {
    fn from(rules: Vec<IgnoreRule>) -> Self {
        let mut expiries = Vec::from_iter(rules.iter().filter_map(|rule| rule.expires));
        expiries.sort();
        Self {
            index: MatcherIndex::new(rules.iter().map(|rule| &rule.matcher)),
            expiries,
            rules,
        }
    }
}

impl IgnoreRules {
    pub fn count(&self) -> usize {
        self.rules.len()
    }

    pub(crate) fn count_expired(&self, now: Timestamp) -> usize {
        self.expiries.partition_point(|end| *end <= now)
    }

    /// The unexpired rules that match, in config order.
    pub(crate) fn matching(
        &self,
        finding: &Finding,
        now: Timestamp,
    ) -> impl Iterator<Item = &IgnoreRule> {
        let candidates = self
            .index
            .candidates(finding)
            .into_iter()
            .map(|at| &self.rules[at]);
        candidates.filter(move |rule| {
            rule.expires.is_none_or(|end| now < end) && rule.matcher.matches(finding)
        })
    }
}
