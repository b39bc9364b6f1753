//! Classifies the changes in a Terraform plan as cosmetic or real, with the same rules as a scan.

mod certificates;
mod classify;
mod differences;
mod drift;
mod errors;
mod exclusive;
mod plan_index;
mod respelling;
mod validation_records;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::Value;
use zonedrift_model::plan::Plan;

use self::plan_index::PlanIndex;
use crate::rules::RuleSet;

/// The result of `explain`. This is public JSON, including every nested type: fields may be added,
/// but never changed.
#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub changes: Vec<ClassifiedChange>,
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

/// A planned change, with its classification and advice.
#[derive(Debug, Serialize)]
pub struct ClassifiedChange {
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

/// Ordered so that the greatest wins when several are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Classification {
    /// Only the formatting of values differs.
    Cosmetic,
    /// There is not enough information to decide.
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

/// A warning about the plan, or an explanation of an error.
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

/// Advice, with an optional edit to the configuration.
#[derive(Debug)]
pub struct Remedy {
    /// Code is enclosed in backticks.
    pub text: String,
    /// The suggested HCL.
    pub edit: Option<String>,
}

/// Wraps user-supplied text in backticks for a [`Remedy`], replacing any backticks inside it.
pub fn code(text: &str) -> String {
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

/// `advice` includes the edit too, for consumers that only display that field.
impl Serialize for Remedy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let with_edit = self
            .edit
            .as_ref()
            .map(|edit| format!("{}\n\n{edit}", self.text));
        let mut fields = serializer.serialize_struct("Remedy", 2)?;
        fields.serialize_field("advice", with_edit.as_ref().unwrap_or(&self.text))?;
        fields.serialize_field("edit", &self.edit)?;
        fields.end()
    }
}

impl Explanation {
    /// Whether applying the plan would have no visible effect.
    pub fn is_harmless(&self) -> bool {
        let is_harmless = |change: &ClassifiedChange| {
            change.verdict == Classification::Cosmetic && !change.disruptive
        };
        self.diagnostics.is_empty() && self.changes.iter().all(is_harmless)
    }
}

/// Explains each plan independently.
pub fn explain(plans: &[Plan], rules: &RuleSet) -> Explanation {
    let mut explanation = Explanation::default();
    for (number, plan) in (1..).zip(plans) {
        let plan_index = PlanIndex::new(plan, number);
        let classified = classify::classify_all(&plan_index, rules);
        let diagnostics = &mut explanation.diagnostics;
        diagnostics.extend(certificates::needless_replacements(&classified));
        diagnostics.extend(certificates::lost_validations(&plan_index));
        diagnostics.extend(validation_records::missing_validations(&plan_index));
        diagnostics.extend(errors::diagnose(plan, number));
        explanation.drift.extend(
            plan.drift
                .iter()
                .map(|each| drift::classify(&plan_index, each, rules)),
        );
        explanation
            .changes
            .extend(classified.into_iter().map(|(_, change)| change));
    }
    explanation
}
