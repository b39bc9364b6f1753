//! Verdicts on a Terraform plan, by the same rules as a scan.

mod certificates;
mod differences;
mod drift;
mod errors;
mod exclusive;
mod layout;
mod respelling;
mod validators;
mod verdict;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::Value;
use zonedrift_model::plan::Plan;

use self::layout::Layout;
use crate::rules::RuleSet;

/// This is public JSON, as is all that it holds: members may be added, but never changed.
#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub changes: Vec<JudgedChange>,
    pub diagnostics: Vec<Diagnostic>,
    pub drift: Vec<Drift>,
}

/// Which resource a change is about.
#[derive(Debug, Serialize)]
pub struct Subject {
    /// Which of the input's plans it is in, counted from 1.
    pub plan: usize,
    pub address: String,
    /// The DNS name of a record or a zone, or a certificate's first domain, where it is known.
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub record_type: Option<String>,
}

/// A change made outside Terraform, which the plan's refresh found.
#[derive(Debug, Serialize)]
pub struct Drift {
    #[serde(flatten)]
    pub subject: Subject,
    pub actions: Vec<String>,
    pub verdict: Classification,
    pub fields: Vec<FieldChange>,
}

#[derive(Debug, Serialize)]
pub struct JudgedChange {
    #[serde(flatten)]
    pub subject: Subject,
    pub actions: Vec<String>,
    pub verdict: Classification,
    /// Something is deleted or replaced.
    pub disruptive: bool,
    pub rules: Vec<&'static str>,
    pub fields: Vec<FieldChange>,
    #[serde(flatten)]
    pub remedy: Remedy,
}

/// Of several, the greatest prevails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Classification {
    Cosmetic,
    Unjudged,
    Real,
}

#[derive(Debug, Serialize)]
pub struct FieldChange {
    pub field: String,
    pub before: Value,
    pub after: Value,
    pub cosmetic: bool,
    /// All or part of `after` is not known until the apply, so it may equal `before`.
    pub unknown: bool,
}

#[derive(Debug, Serialize)]
pub struct Diagnostic {
    pub id: &'static str,
    /// As in [`Subject`].
    pub plan: usize,
    pub address: Option<String>,
    /// What is wrong, in a line.
    pub title: &'static str,
    #[serde(flatten)]
    pub remedy: Remedy,
}

#[derive(Debug)]
pub struct Remedy {
    /// Code stands between backticks.
    pub text: String,
    /// HCL.
    pub edit: Option<String>,
}

/// Users' text as code in a [`Remedy`], which it cannot break out of.
fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

impl<T: Into<String>> From<T> for Remedy {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            edit: None,
        }
    }
}

/// `advice` says it all, for a program that shows nothing else.
impl Serialize for Remedy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self
            .edit
            .as_ref()
            .map(|edit| format!("{}\n\n{edit}", self.text));
        let mut members = serializer.serialize_struct("Remedy", 2)?;
        members.serialize_field("advice", whole.as_ref().unwrap_or(&self.text))?;
        members.serialize_field("edit", &self.edit)?;
        members.end()
    }
}

impl Explanation {
    /// Applying the plan would change nothing that anybody could notice.
    pub fn is_harmless(&self) -> bool {
        let is_harmless = |change: &JudgedChange| {
            change.verdict == Classification::Cosmetic && !change.disruptive
        };
        self.diagnostics.is_empty() && self.changes.iter().all(is_harmless)
    }
}

/// Judges each plan by itself.
pub fn explain(plans: &[Plan], rules: &RuleSet) -> Explanation {
    let mut explanation = Explanation::default();
    for (number, plan) in (1..).zip(plans) {
        let layout = Layout::new(plan, number);
        let judged = verdict::judge_all(&layout, rules);
        let diagnostics = &mut explanation.diagnostics;
        diagnostics.extend(certificates::needless_replacements(&judged));
        diagnostics.extend(certificates::lost_validations(&layout));
        diagnostics.extend(validators::missing_validations(&layout));
        diagnostics.extend(errors::diagnose(plan, number));
        explanation.drift.extend(
            plan.drift
                .iter()
                .map(|each| drift::judge(&layout, each, rules)),
        );
        explanation
            .changes
            .extend(judged.into_iter().map(|(_, change)| change));
    }
    explanation
}
