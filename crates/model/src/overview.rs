//! Summaries of zones and certificates from the latest evaluation. All of this is public JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Cname, DnsName, FindingId, Managed, Presence, Provider, Renewal, ZoneId, zone_as_text,
};

/// The Terraform resource that declares a zone, record or certificate.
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
    /// The id of the source that it is read from.
    pub source: String,
    /// Empty if no watched state manages the zone itself, only records in it.
    pub owners: Vec<Declarer>,
    /// The states that manage it, or hold a record in it. Empty if it was discovered.
    pub states: Vec<String>,
    pub declared_records: usize,
    pub live_records: Option<usize>,
    /// Its account or project, if that is known.
    #[serde(default)]
    pub account: Option<String>,
    /// How many of its live record sets a state declares. Null if it cannot be read, or another service owns it.
    #[serde(default)]
    pub coverage: Option<Managed>,
}

/// Ordered from best to worst.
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
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Ok,
    /// The name is served outside the watched zones, so it was not checked.
    Unwatched,
    /// Nothing is wrong yet, but the cloud will let it expire.
    NotRenewing,
    /// Something that the check needs cannot be read.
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
    /// The status that the cloud reports.
    pub status: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub in_use: Option<bool>,
    #[serde(default)]
    pub renewal: Option<Renewal>,
    /// The worst result in `chains`. Also `broken` if the certificate has failed, is gone or
    /// expires soon.
    pub health: Health,
    /// Empty if the certificate does not depend on DNS validation, as when it is imported.
    pub chains: Vec<Chain>,
    pub findings: Vec<FindingId>,
    /// Its account or project.
    #[serde(default)]
    pub account: Option<String>,
    #[serde(default)]
    pub domains: Vec<DnsName>,
    /// It was discovered, and another service creates and deletes it.
    #[serde(default)]
    pub owned_by_service: bool,
}

/// The validation and CAA checks that one domain must pass for renewal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chain {
    pub domain: DnsName,
    pub method: Method,
    /// The required validation record, unless a state marks it as sensitive.
    pub record: Option<Cname>,
    /// The id of the watched public zone that is authoritative for it.
    pub zone: Option<String>,
    pub zone_name: Option<DnsName>,
    pub validation: Link,
    pub caa: Link,
}

/// How a domain is validated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Cname,
    /// The domain must resolve to the load balancer.
    Address,
    EmailOrHttp,
}

/// The result of one check on a domain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub health: Health,
    /// What is broken, and what to do.
    pub message: Option<String>,
}

/// What was skipped without an error.
#[derive(Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Unchecked {
    /// The number of DNS and certificate resources in the states, for each unsupported type.
    pub unwatched: BTreeMap<String, usize>,
    pub notes: Vec<String>,
}
