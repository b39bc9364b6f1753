//! What the user has asked not to hear of. It is applied after the checks, so it is still counted.

mod driftignore;
mod excuse;

pub use driftignore::{DriftIgnore, driftctl_ids};
pub(crate) use excuse::{Excuse, excuses};
use jiff::Timestamp;
use zonedrift_model::{FieldPath, Matcher};

#[derive(Clone, Debug)]
pub struct IgnoreRule {
    pub matcher: Matcher,
    /// With any, the rule covers only these fields of `changed` findings.
    pub fields: Vec<FieldPath>,
    pub reason: String,
    pub expires: Option<Timestamp>,
}
