//! The ids of zones, other objects and sources, with a variant for each kind that a provider has.
//!
//! Variant names are stored, and stored snapshots are sorted by variant order. Add new variants at
//! the end, and never rename one.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{aws, azure, cloudflare, google};
use crate::dialect::{ObjectIdentifier, ZoneIdentifier};

/// Zones are identified by id, since a private or recreated zone can have the same name as another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneId {
    Route53(aws::HostedZoneId),
    CloudDns(google::ManagedZoneId),
    Cloudflare(cloudflare::CloudflareZoneId),
    Azure(azure::AzureZoneId),
}

impl Deref for ZoneId {
    type Target = dyn ZoneIdentifier;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Route53(id) => id,
            Self::CloudDns(id) => id,
            Self::Cloudflare(id) => id,
            Self::Azure(id) => id,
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
    NetworkLink(azure::NetworkLinkId),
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
            Self::NetworkLink(id) => id,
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
    /// What an account or a region holds.
    CloudListing,
    Buckets,
    /// A queue of events. Nothing is compared with it, so findings stay complete while it is unreadable.
    EventQueue,
    CloudflareZone,
    AzureZone,
    AzureNetworkLinks,
}

impl SourceKind {
    /// Whether it is a state or a state listing.
    pub fn holds_states(self) -> bool {
        matches!(self, Self::State | Self::StateListing)
    }

    /// How many poll intervals pass between two reads. Listings are many, and seldom change.
    pub fn intervals_between_reads(self) -> u32 {
        if matches!(self, Self::CloudListing | Self::Buckets) {
            5
        } else {
            1
        }
    }

    /// The name that the dashboard displays.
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
            Self::CloudListing => "Cloud listing",
            Self::Buckets => "Website buckets",
            Self::EventQueue => "Event queue",
            Self::CloudflareZone => "Cloudflare zone",
            Self::AzureZone => "Azure DNS zone",
            Self::AzureNetworkLinks => "Azure network links",
        }
    }
}
