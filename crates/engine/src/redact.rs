//! Replaces sensitive values with a placeholder.

use serde_json::Value;
use zonedrift_model::FieldDiff;

/// The placeholder for a sensitive value.
pub const REDACTED: &str = "(sensitive)";
pub fn redact(value: &mut Value) {
    if !value.is_null() {
        *value = REDACTED.into();
    }
}

/// Redacts both sides, since the live value is as sensitive as the declared one.
pub fn redact_both(diff: &mut FieldDiff) {
    redact(&mut diff.expected);
    redact(&mut diff.actual);
}
