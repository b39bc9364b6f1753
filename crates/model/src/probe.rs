//! Queries to live DNS, and their results.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::DnsName;

/// A live DNS query, for something that the watched zones cannot answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    /// Does the name exist, and does it have an address?
    Target(DnsName),
    /// Is `server` authoritative for `zone` when queried directly?
    Authority { zone: DnsName, server: DnsName },
    /// Which name servers does the parent delegate this zone to?
    Referral(DnsName),
    /// Does the parent of this zone publish a DS record for it?
    Ds(DnsName),
}

/// The result of a [`Probe`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    NoSuchName,
    NoAddress,
    Address,
    Authoritative,
    NotAuthoritative,
    /// Empty when the parent has no delegation for the zone.
    Servers(BTreeSet<DnsName>),
    Ds,
    NoDs,
}

impl fmt::Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(name) => name.fmt(formatter),
            Self::Authority { zone, server } => write!(formatter, "{zone} at {server}"),
            Self::Referral(zone) => write!(formatter, "the delegation of {zone}"),
            Self::Ds(zone) => write!(formatter, "the DS record of {zone}"),
        }
    }
}
