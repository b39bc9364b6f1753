//! Values that are written the same way in a flag, a variable and the config file.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::Deserialize;

const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 366);

/// A length of time from zero to a year, such as `90s`, `2m`, `1h30m` or `30d`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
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
        (length.filter(|length| (SignedDuration::ZERO..=LONGEST).contains(length)).map(Self)).ok_or(
            "expected a duration of at most a year, with its unit, such as 30s, 2m, 1h or 30d",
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

/// A DNS server's address, on port 53 unless it names another.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Resolver(pub SocketAddr);

impl FromStr for Resolver {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address =
            text.parse().or_else(|_| text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, 53)));
        address.map(Self).map_err(|_| "expected an IP address, with or without a port")
    }
}

impl TryFrom<String> for Resolver {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
