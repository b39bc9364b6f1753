//! Turns label selectors and search text into query parameters.

use serde_json::Value;
use zonedrift_model::{LabelSelector, Search};

/// The argument of the SQL functions `has_labels` and `states_with`: a JSON path, or `None` for no filter.
pub fn labels(selector: &LabelSelector) -> Option<String> {
    // A JSON path quotes its strings as JSON does.
    let quoted = |text: &str| Value::from(crate::without_nul(text)).to_string();
    let conditions = selector.0.iter().map(|(key, values)| {
        let tests = Vec::from_iter(
            values
                .iter()
                .map(|value| format!("@.{} == {}", quoted(key), quoted(value))),
        );
        if tests.is_empty() {
            "(1 == 0)".to_owned()
        } else {
            format!("({})", tests.join(" || "))
        }
    });
    (!selector.is_empty()).then(|| format!("$[*] ? ({})", Vec::from_iter(conditions).join(" && ")))
}

/// A `LIKE` pattern for each spelling, which matches text that contains it.
pub fn containing(search: &Search) -> Vec<String> {
    search
        .spellings()
        .map(|text| format!("%{}%", literal(text)))
        .collect()
}

/// The `LIKE` form of a pattern with `*` and `?`.
pub fn glob(pattern: &str) -> String {
    literal(pattern).replace('*', "%").replace('?', "_")
}

/// A `LIKE` pattern that matches only this text.
pub fn literal(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('%', r"\%")
        .replace('_', r"\_")
}
