//! Replaces sensitive values with a placeholder.

use serde_json::Value;
use zonedrift_model::FieldDiff;

/// What stands in for a sensitive value.
pub const CONCEALED: &str = "(sensitive)";
pub fn conceal(value: &mut Value) {
    if !value.is_null() {
        *value = CONCEALED.into();
    }
}

/// The live value is as secret as the declared one.
pub fn conceal_both(diff: &mut FieldDiff) {
    conceal(&mut diff.expected);
    conceal(&mut diff.actual);
}
