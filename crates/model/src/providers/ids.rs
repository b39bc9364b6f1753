//! The ids of zones, other objects and sources, with a variant for each sort that a provider has.
//!
//! The names of the variants are stored, and a stored snapshot is sorted by their order. So add
//! new ones at the end, and never rename one.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{aws, google};
use crate::dialect::{ObjectIdentifier, ZoneIdentifier};

/// A zone is known by its id, never its name: a private zone or a recreated one can share a name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneId {
    Route53(aws::HostedZoneId),
    CloudDns(google::ManagedZoneId),
}

impl Deref for ZoneId {
    type Target = dyn ZoneIdentifier;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Route53(id) => id,
            Self::CloudDns(id) => id,
        }
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, formatter)
    }
}

/// The identity of anything in a cloud that is not a record set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectId {
    Zone(ZoneId),
    HealthCheck(aws::HealthCheckId),
    AcmCertificate(aws::AcmArn),
    ComputeCertificate(google::ComputeCertificateId),
    ManagerCertificate(google::ManagerCertificateId),
    DnsAuthorization(google::DnsAuthorizationId),
}

impl Deref for ObjectId {
    type Target = dyn ObjectIdentifier;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Zone(id) => &**id,
            Self::HealthCheck(id) => id,
            Self::AcmCertificate(id) => id,
            Self::ComputeCertificate(id) => id,
            Self::ManagerCertificate(id) => id,
            Self::DnsAuthorization(id) => id,
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, formatter)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SourceKind {
    State,
    /// The states that a pattern matches.
    StateListing,
    TerraformDir,
    Route53Zone,
    Route53HealthChecks,
    AcmCertificates,
    CloudDnsZone,
    ComputeCertificates,
    CertificateManager,
    LiveDns,
}

impl SourceKind {
    /// Whether it is a state, or names states.
    pub fn holds_states(self) -> bool {
        matches!(self, Self::State | Self::StateListing)
    }

    /// What the dashboard calls it.
    pub fn label(self) -> &'static str {
        match self {
            Self::State => "Terraform state",
            Self::StateListing => "List of states",
            Self::TerraformDir => "Terraform configuration",
            Self::Route53Zone => "Route 53 zone",
            Self::Route53HealthChecks => "Route 53 health checks",
            Self::AcmCertificates => "ACM certificates",
            Self::CloudDnsZone => "Cloud DNS zone",
            Self::ComputeCertificates => "Compute Engine certificates",
            Self::CertificateManager => "Certificate Manager",
            Self::LiveDns => "Public DNS",
        }
    }
}
