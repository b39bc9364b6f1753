use std::collections::BTreeSet;

use zonedrift_model::Need;

/// The reads that a lookup rested on, which become the needs of its finding.
pub type Needs = BTreeSet<Need>;

/// The outcome of a check that looks a name up.
#[derive(Clone, PartialEq)]
pub enum CheckResult<P> {
    Pass,
    /// A zone that might answer could not be read.
    Blind,
    /// The watched zones do not decide the answer.
    Elsewhere,
    Fail(P),
}

impl<P> CheckResult<P> {
    pub fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> CheckResult<Q> {
        match self {
            Self::Pass => CheckResult::Pass,
            Self::Blind => CheckResult::Blind,
            Self::Elsewhere => CheckResult::Elsewhere,
            Self::Fail(problem) => CheckResult::Fail(convert(problem)),
        }
    }

    /// For answers of which a resolver could be given any: one that passes is enough.
    pub fn best_of(verdicts: impl IntoIterator<Item = Self>) -> Self {
        let rank = |verdict: &Self| match verdict {
            Self::Pass => 0,
            Self::Blind => 1,
            Self::Elsewhere => 2,
            Self::Fail(_) => 3,
        };
        verdicts
            .into_iter()
            .min_by_key(rank)
            .unwrap_or(Self::Elsewhere)
    }

    /// For two answers of which it is not known which the server gives.
    pub fn if_same_as(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pass, Self::Pass) => Self::Pass,
            (Self::Fail(problem), Self::Fail(_)) => Self::Fail(problem),
            (Self::Blind, _) | (_, Self::Blind) => Self::Blind,
            _ => Self::Elsewhere,
        }
    }
}
