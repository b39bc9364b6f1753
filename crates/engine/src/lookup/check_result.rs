use std::collections::BTreeSet;

use zonedrift_model::Need;

/// The reads that a lookup used, which its finding then depends on.
pub type Needs = BTreeSet<Need>;

/// The outcome of a check that looks a name up.
#[derive(Clone, PartialEq)]
pub enum CheckResult<P> {
    Pass,
    /// Something that the check needs could not be read, so any finding is withheld.
    Unreadable,
    /// The check cannot decide, usually because the name is outside the watched zones. No finding
    /// is reported.
    Inconclusive,
    Fail(P),
}

impl<P> CheckResult<P> {
    pub fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> CheckResult<Q> {
        match self {
            Self::Pass => CheckResult::Pass,
            Self::Unreadable => CheckResult::Unreadable,
            Self::Inconclusive => CheckResult::Inconclusive,
            Self::Fail(problem) => CheckResult::Fail(convert(problem)),
        }
    }

    /// Combines answers when a resolver could get any of them. One pass is enough.
    pub fn best_of(results: impl IntoIterator<Item = Self>) -> Self {
        let rank = |result: &Self| match result {
            Self::Pass => 0,
            Self::Unreadable => 1,
            Self::Inconclusive => 2,
            Self::Fail(_) => 3,
        };
        results
            .into_iter()
            .min_by_key(rank)
            .unwrap_or(Self::Inconclusive)
    }

    /// Combines two answers when it is unknown which one the server gives. They must agree to
    /// count.
    pub fn require_agreement(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pass, Self::Pass) => Self::Pass,
            (Self::Fail(problem), Self::Fail(_)) => Self::Fail(problem),
            (Self::Unreadable, _) | (_, Self::Unreadable) => Self::Unreadable,
            _ => Self::Inconclusive,
        }
    }
}
