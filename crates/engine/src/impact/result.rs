//! What a plan would break or repair. This is public JSON: fields may be added, but never changed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_model::{Finding, Labels, Severity};

use crate::advice::Step;
use crate::explain::Diagnostic;

/// The difference between the findings of today and those after the apply.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    /// The state of the first plan. Null if it is a new state.
    pub state: Option<String>,
    /// The same for each plan.
    pub states: Vec<Option<String>>,
    /// False if something could not be read, so that the plan may break more than is listed.
    pub complete: bool,
    /// The findings that would appear or get worse, most severe first.
    pub introduced: Vec<PredictedFinding>,
    pub resolved: Vec<PredictedFinding>,
    /// The harm that no later scan would report.
    pub warnings: Vec<Warning>,
    pub unjudged: Vec<Unjudged>,
    pub errors: Vec<ImpactError>,
    pub notes: Vec<String>,
}

impl Impact {
    /// The introduced findings that fail the gate.
    pub fn serious(&self) -> impl Iterator<Item = &PredictedFinding> {
        self.introduced
            .iter()
            .filter(|each| each.finding.severity >= Severity::Warning)
    }

    /// Makes the impact incomplete. This replaces an earlier message about the same source.
    pub fn add_error(&mut self, source: &str, message: &str) {
        self.complete = false;
        self.errors.retain(|error| error.source != source);
        self.errors.push(ImpactError {
            source: source.to_owned(),
            message: message.to_owned(),
        });
    }
}

/// A finding that a plan introduces or resolves.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PredictedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// What a scan would advise after the apply. None of it is to be run before.
    pub advice: Vec<Step>,
    pub causes: Vec<Cause>,
    pub affects: Vec<AffectedState>,
}

/// A planned change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Cause {
    /// Which of the plans it is in, counted from 1.
    pub plan: usize,
    pub address: String,
    /// `create`, `update`, `delete`, `replace`, `forget`, `import`, `move` or `refresh`.
    pub action: String,
}

/// A state that suffers or gains, with the labels that say whose it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct AffectedState {
    pub state: String,
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub id: WarningKind,
    pub plan: usize,
    pub address: String,
    /// Code is enclosed in backticks.
    pub advice: String,
    pub affects: Vec<AffectedState>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WarningKind {
    TargetReleased,
    ZoneStillNeeded,
    AddressRemoved,
    RecordsHidden,
    RecordExists,
    RecordOverwritten,
    RecordDeletedAndCreated,
}

impl From<&Warning> for Diagnostic {
    fn from(warning: &Warning) -> Self {
        Self {
            id: warning.id.into(),
            plan: warning.plan,
            address: Some(warning.address.clone()),
            title: match warning.id {
                WarningKind::TargetReleased => "DNS still points at what this destroys",
                WarningKind::ZoneStillNeeded => "Names in this zone are still in use",
                WarningKind::AddressRemoved => "Other records point at this address",
                WarningKind::RecordsHidden => "This delegation hides records in the parent zone",
                WarningKind::RecordExists => {
                    "An existing record is in the way, so the apply will fail"
                }
                WarningKind::RecordOverwritten => "This overwrites an existing record",
                WarningKind::RecordDeletedAndCreated => "One record is both deleted and created",
            },
            remedy: warning.advice.clone().into(),
        }
    }
}

/// A change whose effect cannot be predicted, or only in part.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Unjudged {
    pub plan: usize,
    pub address: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ImpactError {
    pub source: String,
    pub message: String,
}
