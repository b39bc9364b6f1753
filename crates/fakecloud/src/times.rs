//! Relative times, which keep fixtures from expiring.

use jiff::Timestamp;
use serde_json::Value;

/// A copy of `value` in which strings such as `"+200d"`, `"-3h"` and `"+5m"` have become RFC 3339
/// times, counted from now.
pub fn with_times(value: &Value) -> Value {
    let mut resolved = value.clone();
    resolve_times(&mut resolved, Timestamp::now());
    resolved
}

pub(crate) fn resolve_times(value: &mut Value, now: Timestamp) {
    replace_strings(value, &|text| {
        let second = now.as_second().checked_add(offset_seconds(text)?)?;
        Some(Timestamp::from_second(second).ok()?.to_string().into())
    });
}

/// Replaces each string, at any depth, for which `replacement` has a value.
pub(crate) fn replace_strings(value: &mut Value, replacement: &impl Fn(&str) -> Option<Value>) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| replace_strings(item, replacement)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|item| replace_strings(item, replacement)),
        Value::String(text) => {
            if let Some(replaced) = replacement(text) {
                *value = replaced;
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn offset_seconds(text: &str) -> Option<i64> {
    if !text.starts_with(['+', '-']) {
        return None;
    }
    [('d', 86_400), ('h', 3_600), ('m', 60)]
        .into_iter()
        .find_map(|(unit, seconds)| {
            text.strip_suffix(unit)?
                .parse::<i64>()
                .ok()?
                .checked_mul(seconds)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_signed_offsets_become_times() {
        let near_misses = json!(["5m", "+5", "+d", "+5s", "-é", "+999999999999999d", 5]);
        let mut value = json!({"times": ["+2d", "-3h", {"at": "+5m"}], "other": near_misses});
        resolve_times(&mut value, "2030-01-10T12:00:00.5Z".parse().unwrap());
        assert_eq!(
            value["times"],
            json!(["2030-01-12T12:00:00Z", "2030-01-10T09:00:00Z", {"at": "2030-01-10T12:05:00Z"}])
        );
        assert_eq!(value["other"], near_misses);
    }
}
