//! Values that are written the same way in a flag, a variable and the config file.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_PERIOD: SignedDuration = SignedDuration::from_hours(24 * 3660);

/// A length of time from zero to ten years, such as `90s`, `2m`, `1h30m` or `30d`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Period(SignedDuration);

impl Period {
    pub const fn seconds(count: i64) -> Self {
        Self(SignedDuration::from_secs(count))
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.parse::<Span>().ok();
        let length =
            span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        length
            .filter(|length| (SignedDuration::ZERO..=MAX_PERIOD).contains(length))
            .map(Self)
        .ok_or(
            "expected a duration of at most ten years, with its unit, such as 30s, 2m, 1h or 30d",
        )
    }
}

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Period> for SignedDuration {
    fn from(period: Period) -> Self {
        period.0
    }
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        period.0.unsigned_abs()
    }
}

/// A DNS server's IP address, with an optional port. The default port is 53.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Resolver(pub SocketAddr);

impl FromStr for Resolver {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text
            .parse()
            .or_else(|_| text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, 53)));
        address
            .map(Self)
            .map_err(|_| "expected an IP address, with or without a port")
    }
}

impl TryFrom<String> for Resolver {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// A date or a time. A date lasts until the end of that day in UTC.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub struct Expiry(pub Timestamp);

impl TryFrom<toml::Value> for Expiry {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = match value {
            toml::Value::Datetime(time) => time.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let in_utc = |time| TimeZone::UTC.to_timestamp(time);
        let time = if text.contains(':') {
            text.parse().or_else(|_| in_utc(text.parse::<DateTime>()?))
        } else {
            text.parse()
                .and_then(Date::tomorrow)
                .and_then(|day| in_utc(day.into()))
        };
        time.map(Self)
            .map_err(|_| "expected a date, such as 2027-01-31")
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    JsonSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    JsonSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

/// Rejects a blank name or one with control characters, since names appear in logs, tables and
/// messages.
pub fn check_name(name: &str) -> anyhow::Result<()> {
    let is_plain = !name.trim().is_empty() && !name.contains(char::is_control);
    anyhow::ensure!(
        is_plain,
        "{name:?} cannot be a `name`; it must not be blank or contain control characters"
    );
    Ok(())
}
