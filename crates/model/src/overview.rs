//! Zones and certificates as the latest evaluation saw them, for people to browse. All of it is
//! public JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Cname, DnsName, FindingId, Presence, Provider, Renewal, ZoneId, zone_as_text};

/// A resource that declares something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Declarer {
    pub state: String,
    pub address: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ZoneOverview {
    /// Such as `Z123` or `project/name`.
    #[serde(with = "zone_as_text")]
    #[schema(value_type = String)]
    pub id: ZoneId,
    pub name: Option<DnsName>,
    pub provider: Provider,
    pub private: Option<bool>,
    pub presence: Presence,
    /// Its id among the sources.
    pub source: String,
    /// Empty for a shared zone, in which states only hold records.
    pub owners: Vec<Declarer>,
    /// The states that manage it, or hold a record in it.
    pub states: Vec<String>,
    pub declared_records: usize,
    pub live_records: Option<usize>,
}

/// From the best to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Ok,
    /// The answer lies outside the watched zones.
    Unwatched,
    /// Nothing is wrong yet, but the cloud will let it expire.
    NotRenewing,
    /// Something that it rests on cannot be read.
    Unknown,
    Broken,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CertificateOverview {
    pub id: String,
    /// Its ARN or its path.
    pub cloud_id: String,
    pub name: Option<DnsName>,
    pub provider: Provider,
    pub presence: Presence,
    /// The id of the source that it is read from.
    pub source: String,
    pub owners: Vec<Declarer>,
    /// As its cloud spells it.
    pub status: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub in_use: Option<bool>,
    #[serde(default)]
    pub renewal: Option<Renewal>,
    /// The worst of its links; `broken` too if it has failed, is gone or expires soon.
    pub health: Health,
    /// Empty where no authority will look at DNS again, as for an imported certificate.
    pub chains: Vec<Chain>,
    pub findings: Vec<FindingId>,
}

/// What one domain needs in order to be renewed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chain {
    pub domain: DnsName,
    pub method: Method,
    /// The record that the authority asks for, unless a state marks it as sensitive.
    pub record: Option<Cname>,
    /// The id of the watched public zone that answers for it.
    pub zone: Option<String>,
    pub zone_name: Option<DnsName>,
    pub validation: Link,
    pub caa: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Cname,
    /// The domain must lead to the load balancer.
    Address,
    EmailOrHttp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub health: Health,
    /// What is broken, and what to do.
    pub message: Option<String>,
}

/// What is not compared, although that is no error.
#[derive(Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Unchecked {
    /// How many DNS and certificate resources the states have of each type that is not read.
    pub unwatched: BTreeMap<String, usize>,
    pub notes: Vec<String>,
}
