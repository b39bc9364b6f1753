//! Limits what a caller sees and changes to the labels of its token.

use std::collections::HashSet;
use std::ops::Deref;

use axum::http::StatusCode;
use zonedrift_config::Access;
use zonedrift_model::LabelSelector;

use super::{Problem, Service, Shared};

/// Who has sent a request.
#[derive(Clone)]
pub struct Caller {
    /// Recorded with every write.
    pub name: String,
    pub access: Access,
    /// What the token is limited to. Empty if it is not.
    pub labels: LabelSelector,
}

/// The service as one caller may use it. All queries and actions are methods of this, so that none can
/// be made without the caller's labels at hand.
#[derive(Clone)]
pub struct ScopedService {
    service: Shared,
    pub caller: Caller,
}

impl ScopedService {
    pub fn new(service: Shared, caller: Caller) -> Self {
        Self { service, caller }
    }

    pub fn is_limited(&self) -> bool {
        !self.labels().is_empty()
    }

    pub(super) fn labels(&self) -> &LabelSelector {
        &self.caller.labels
    }

    /// For what describes the whole estate, and cannot be divided by label.
    pub(super) fn require_unlimited(&self, what: &str) -> Result<(), Problem> {
        if !self.is_limited() {
            return Ok(());
        }
        let detail = format!(
            "This token is limited to {}, and {what} covers every state.",
            self.labels()
        );
        Err(Problem::new(StatusCode::FORBIDDEN, detail))
    }

    /// The states that the caller may see.
    pub(super) async fn visible_states(&self) -> Result<VisibleStates, Problem> {
        if !self.is_limited() {
            return Ok(VisibleStates(None));
        }
        Ok(VisibleStates(Some(
            self.store()?.states_with(self.labels()).await?,
        )))
    }
}

impl Deref for ScopedService {
    type Target = Service;

    fn deref(&self) -> &Service {
        &self.service
    }
}

/// `None` stands for all of them.
pub(super) struct VisibleStates(Option<HashSet<String>>);

impl VisibleStates {
    pub(super) fn contains(&self, state: &str) -> bool {
        self.0.as_ref().is_none_or(|states| states.contains(state))
    }
}
