//! The compared attributes of zones, certificates and DNS authorizations.

use serde::{Deserialize, Serialize};

use crate::dialect::{ComparedSettings, clear_unless_set};
use crate::{SerialNumber, Tags};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CloudDnsZone {
    pub dns_name: String,
    pub description: String,
    pub visibility: String,
    pub labels: Tags,
    pub dnssec_config: Dnssec,
    pub private_visibility_config: PrivateVisibility,
    pub cloud_logging_config: CloudLogging,
    pub forwarding_config: Forwarding,
    pub peering_config: Peering,
    /// Empty for a private zone.
    #[serde(default)]
    pub name_servers: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dnssec {
    pub state: String,
    pub non_existence: String,
    pub default_key_specs: Vec<KeySpec>,
}

impl Dnssec {
    /// A zone with no DNSSEC configuration has it off.
    pub fn is_off(&self) -> bool {
        matches!(self.state.as_str(), "" | "off")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeySpec {
    pub key_type: String,
    pub algorithm: String,
    pub key_length: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrivateVisibility {
    pub networks: Vec<String>,
    pub gke_clusters: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CloudLogging {
    pub enable_logging: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forwarding {
    pub target_name_servers: Vec<ForwardingTarget>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ForwardingTarget {
    pub ipv4_address: String,
    pub ipv6_address: String,
    pub domain_name: String,
    #[serde(default)]
    pub forwarding_path: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peering {
    pub network_url: String,
}

/// A certificate of Compute Engine or of Certificate Manager. Only the latter has labels and a scope.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GoogleCertificate {
    pub description: String,
    pub managed: Managed,
    pub labels: Tags,
    /// Empty for the default scope.
    pub scope: String,
    /// Only set for a self-managed Compute Engine certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<SerialNumber>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Managed {
    pub domains: Vec<String>,
    /// Short names only. An authorization is always in its certificate's project and location, and
    /// the API returns the project's number where the state has its id.
    pub dns_authorizations: Vec<String>,
    /// Also a short name. It is set when a private certificate authority issues the certificate.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub issuance_config: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DnsAuthorization {
    pub domain: String,
    pub description: String,
    pub labels: Tags,
}

impl ComparedSettings for CloudDnsZone {
    fn is_signed(&self) -> Option<bool> {
        Some(!self.dnssec_config.is_off())
    }
}

impl ComparedSettings for GoogleCertificate {}

impl ComparedSettings for DnsAuthorization {}

impl CloudDnsZone {
    pub(crate) fn clear_fields_unset_in(&mut self, other: &Self) {
        clear_unless_set(&mut self.name_servers, &other.name_servers);
        let (own, other) = (&mut self.dnssec_config, &other.dnssec_config);
        clear_unless_set(&mut own.non_existence, &other.non_existence);
        clear_unless_set(&mut own.default_key_specs, &other.default_key_specs);
    }
}

impl GoogleCertificate {
    pub(crate) fn clear_fields_unset_in(&mut self, other: &Self) {
        clear_unless_set(&mut self.certificate, &other.certificate);
    }
}
