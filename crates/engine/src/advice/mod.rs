//! What to do about a finding, both ways: put the cloud back, or make Terraform say what it does.
//!
//! It is worked out whenever a finding is shown, so stored ones get the advice of today's release.

mod certificates;
mod command;
mod dns;
mod drift;
mod resource;
mod shape;

use command::{Action, Terraform};
pub use command::{Invocation, shell_word};
use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::{Attribution, Finding, Kind};

/// This is public JSON.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AdviceStep)]
pub struct Step {
    pub way: Way,
    pub text: String,
    /// Terraform configuration.
    pub hcl: Option<String>,
    /// For a POSIX shell, after any edit. Its paths start from where zonedrift was run.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[schema(as = AdviceWay)]
pub enum Way {
    /// Put the cloud back as it should be.
    Restore,
    /// Change the configuration.
    Adopt,
    /// Remove something from the cloud.
    Delete,
    /// Change nothing yet.
    Check,
}

impl Way {
    fn by(self, text: impl Into<String>) -> Step {
        Step {
            way: self,
            text: text.into(),
            hcl: None,
            command: None,
        }
    }

    /// With a Terraform command for the finding's own resource, if it has one.
    fn by_running<'a>(
        self,
        finding: &'a Finding,
        text: impl Into<String>,
        action: fn(&'a str) -> Action<'a>,
    ) -> Step {
        match Terraform::of(finding).zip(finding.address.as_deref()) {
            Some((terraform, address)) => terraform.step(self, text, action(address)),
            None => self.by(text),
        }
    }
}

impl Step {
    fn running(self, command: Option<String>) -> Self {
        Self { command, ..self }
    }

    fn writing(self, hcl: Option<String>) -> Self {
        Self { hcl, ..self }
    }
}

/// A finding with its advice, as reports and webhooks give it. This is public JSON.
#[derive(Serialize)]
pub struct Advised<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    advice: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribution: Option<&'a Attribution>,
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

pub fn advise(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    match finding.kind {
        Kind::Changed => drift::changed(finding, invocation),
        Kind::Missing => drift::missing(finding, invocation),
        Kind::Unmanaged => drift::unmanaged(finding, invocation),
        Kind::Conflict => drift::conflict(finding),
        Kind::Delegation => dns::delegation(finding),
        Kind::Dangling => dns::dangling(finding),
        Kind::CertValidation => certificates::validation(finding),
        Kind::CertCaa => certificates::caa(finding),
        Kind::CertStatus => certificates::status(finding),
        Kind::CertExpiring => certificates::expiring(finding),
    }
}

/// A change to a record other than the finding's own resource, in the state that can make it.
fn in_owning_state(
    finding: &Finding,
    way: Way,
    text: &str,
    action: for<'a> fn(&'a str) -> Action<'a>,
) -> Step {
    let Some(owner) = finding.record_owner.as_deref() else {
        return way.by(text);
    };
    let state = &owner.state;
    match &owner.address {
        Some(address) => {
            let text = format!("{text} That is {address} in {state}.");
            Terraform::of_owner(owner).step(way, text, action(address))
        }
        None => way.by(format!(
            "{text} No watched state declares it; its zone is managed by {state}."
        )),
    }
}
