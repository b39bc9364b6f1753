//! How to fix a finding: either restore the cloud, or update Terraform to match it.
//!
//! Advice is computed when a finding is displayed, so stored findings get the current release's
//! advice.

mod arguments;
mod certificates;
mod command;
mod discovered;
mod dns;
mod drift;
mod resource;

use command::{Action, Terraform};
pub use command::{Invocation, shell_word};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_model::{Attribution, Finding, Kind};

/// One suggested action. This is public JSON.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AdviceStep)]
pub struct Step {
    pub way: StepKind,
    pub text: String,
    /// Terraform configuration.
    pub hcl: Option<String>,
    /// A POSIX shell command to run after any edit. Paths are relative to where zonedrift was run.
    pub command: Option<String>,
}

/// The kind of action that a step suggests.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[schema(as = AdviceWay)]
pub enum StepKind {
    /// Put the cloud back as it should be.
    Restore,
    /// Change the configuration.
    Adopt,
    /// Remove something from the cloud.
    Delete,
    /// Investigate without changing anything.
    Check,
}

impl StepKind {
    fn step(self, text: impl Into<String>) -> Step {
        Step {
            way: self,
            text: text.into(),
            hcl: None,
            command: None,
        }
    }

    /// A step with a Terraform command for the finding's own resource, if it has one.
    fn terraform_step<'a>(
        self,
        finding: &'a Finding,
        text: impl Into<String>,
        action: fn(&'a str) -> Action<'a>,
    ) -> Step {
        match Terraform::of(finding).zip(finding.address.as_deref()) {
            Some((terraform, address)) => terraform.step(self, text, action(address)),
            None => self.step(text),
        }
    }
}

impl Step {
    fn with_command(self, command: Option<String>) -> Self {
        Self { command, ..self }
    }

    fn with_hcl(self, hcl: Option<String>) -> Self {
        Self { hcl, ..self }
    }
}

/// A finding with its advice, as it appears in reports and webhooks. This is public JSON.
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

/// The suggested steps for fixing a finding.
pub fn advise(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    match finding.kind {
        Kind::Changed => drift::changed(finding, invocation),
        Kind::Missing => drift::missing(finding, invocation),
        Kind::Unmanaged => drift::unmanaged(finding, invocation),
        Kind::UnmanagedZone | Kind::UnmanagedCertificate => discovered::unmanaged(finding),
        Kind::Conflict => drift::conflict(finding),
        Kind::Delegation => dns::delegation(finding),
        Kind::Dangling => dns::dangling(finding),
        Kind::CertValidation => certificates::validation(finding),
        Kind::CertCaa => certificates::caa(finding),
        Kind::CertStatus => certificates::status(finding),
        Kind::CertExpiring => certificates::expiring(finding),
    }
}

/// A step that changes a record other than the finding's own resource, in the state that owns it.
fn in_owning_state(
    finding: &Finding,
    way: StepKind,
    text: &str,
    action: for<'a> fn(&'a str) -> Action<'a>,
) -> Step {
    let Some(owner) = finding.record_owner.as_deref() else {
        return way.step(text);
    };
    let state = &owner.state;
    match &owner.address {
        Some(address) => {
            let text = format!("{text} That is {address} in {state}.");
            Terraform::of_owner(owner).step(way, text, action(address))
        }
        None => way.step(format!(
            "{text} No watched state declares it; its zone is managed by {state}."
        )),
    }
}
