use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::DnsName;

/// A live certificate. Statuses keep their service's spelling, since services add new ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    pub domains: Vec<DnsName>,
    /// Issued and renewed by the cloud's public authority, so neither imported nor private.
    pub publicly_issued: bool,
    pub status: String,
    pub renewal_status: String,
    /// The service's own words for what went wrong, if it has any.
    pub failure_reason: String,
    pub expires: Option<Timestamp>,
    /// Whether a service uses or has exported it, where the cloud says.
    pub in_use: Option<bool>,
    /// The CNAMEs that ACM asks for.
    pub validations: Vec<Validation>,
}

/// The record that proves control of `domain` to a certificate authority.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub domain: DnsName,
    pub record: Cname,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cname {
    pub name: DnsName,
    pub target: DnsName,
}
