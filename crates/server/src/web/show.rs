//! Formats times, numbers and enums for the templates.

use std::fmt;

use askama::filters::HtmlSafe;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use zonedrift_engine::overview::Verdict;
pub use zonedrift_model::printable;
use zonedrift_model::{Provider, Resolution};
use zonedrift_store::StoredFinding;

pub use super::kinds::label as kind;
pub use super::query::{changes_url, name_url, zone_url};

/// A `<time>` element.
pub struct Time {
    at: Timestamp,
    text: String,
}

impl HtmlSafe for Time {}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, text } = self;
        let title = at.strftime("%Y-%m-%d %H:%M:%S UTC");
        write!(
            formatter,
            r#"<time datetime="{at:.0}" title="{title}">{text}</time>"#
        )
    }
}

/// A relative time, such as `5 min ago` or `in 12 days`.
pub fn when(at: &Timestamp) -> Time {
    let text = match Timestamp::now().duration_until(*at).as_secs() {
        -4..=4 => "just now".to_owned(),
        ahead @ 0.. => format!("in {}", length(ahead)),
        behind => format!("{} ago", length(-behind)),
    };
    Time { at: *at, text }
}

pub fn clock(at: &Timestamp) -> Time {
    Time {
        at: *at,
        text: at.strftime("%b %-d, %H:%M UTC").to_string(),
    }
}

pub fn exact(at: &Timestamp) -> Time {
    Time {
        at: *at,
        text: at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string(),
    }
}

pub fn percent(percent: &Option<f64>) -> String {
    percent.map_or("–".into(), |percent| format!("{percent}%"))
}

pub fn date(at: &Timestamp) -> Time {
    Time {
        at: *at,
        text: at.strftime("%Y-%m-%d").to_string(),
    }
}

pub fn period(seconds: &f64) -> String {
    length(seconds.round() as i64)
}

fn length(seconds: i64) -> String {
    let rounded = |unit: i64| (seconds + unit / 2) / unit;
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3570 => format!("{} min", rounded(60)),
        3570..172_800 => format!("{} h", rounded(3600)),
        _ => format!("{} days", rounded(86_400)),
    }
}

/// Adds thousands separators, as in `10,000`.
pub fn number(count: impl fmt::Display) -> String {
    let mut digits = count.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

/// A count with its noun, such as `1 zone` or `2 zones`.
pub fn count(count: impl fmt::Display, noun: &str) -> String {
    let number = number(count);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// An enum's variant, as the API spells it.
pub fn word(variant: impl Serialize) -> String {
    match serde_json::json!(variant) {
        Value::String(word) => word,
        other => other.to_string(),
    }
}

pub fn words(variant: impl Serialize) -> String {
    word(variant).replace('_', " ")
}

/// The pieces of a text, each with whether it stood in backticks.
pub fn code_spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('`').zip([false, true].into_iter().cycle())
}

pub fn cloud(provider: &Provider) -> &'static str {
    provider.dialect().label
}

pub fn resolution(resolution: &Resolution) -> &'static str {
    match resolution {
        Resolution::CloudRestored => "The cloud was put back to what the state says.",
        Resolution::StateUpdated => "The state was updated.",
        Resolution::ConditionCleared => "The condition has cleared.",
        Resolution::Ignored => "An ignore rule now covers it. It may not be fixed.",
        Resolution::OutOfScope => "It is no longer watched. It may not be fixed.",
        Resolution::Replaced => {
            "It is not fixed. It is now wrong in another way, which has its own finding."
        }
    }
}

/// One word for how a finding ended.
pub fn outcome(resolution: &Resolution) -> &'static str {
    match resolution {
        Resolution::CloudRestored | Resolution::StateUpdated | Resolution::ConditionCleared => {
            "Resolved"
        }
        Resolution::Ignored => "Ignored",
        Resolution::OutOfScope => "Not watched",
        Resolution::Replaced => "Replaced",
    }
}

/// Only a fix is green.
pub fn tone(resolution: &Resolution) -> &'static str {
    if resolution.is_fixed() {
        "ok"
    } else {
        "unwatched"
    }
}

/// When the finding last opened or, if it is pending, became so.
pub fn since(stored: &StoredFinding) -> Time {
    when(
        &stored
            .opened_at
            .or(stored.pending_since)
            .unwrap_or(stored.first_seen),
    )
}

pub fn alias_target(field: &str, value: &Value) -> Option<String> {
    value["name"]
        .as_str()
        .filter(|_| field == "alias")
        .map(printable)
}

pub fn verdict_tone(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Matches => "ok",
        Verdict::Drifted | Verdict::Unmanaged => "warning",
        Verdict::Ignored | Verdict::OwnedElsewhere => "unwatched",
        Verdict::Unknown => "unknown",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_lengths_rounded() {
        assert_eq!(
            [0, 999, 1000, 1_234_567].map(number),
            ["0", "999", "1,000", "1,234,567"]
        );
        assert_eq!(
            [59, 90, 3599, 604_799].map(length),
            ["59 s", "2 min", "1 h", "7 days"]
        );
    }
}
