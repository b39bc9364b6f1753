//! A time as people type it.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use utoipa::ToSchema;

/// An RFC 3339 time. Without an offset it is in UTC, and a date alone stands for its start.
#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Timestamp);

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
        let time = text
            .parse()
            .or_else(in_utc)
            .map_err(|_| "expected a time such as 2027-01-31T09:00:00Z, or a date")?;
        // Postgres cannot store the earliest times that can be written.
        Ok(Self(Timestamp::UNIX_EPOCH.max(time)))
    }
}

impl TryFrom<String> for Time {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
