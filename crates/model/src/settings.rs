//! The attributes that are compared, for everything that is not a record set.
//!
//! A state and a cloud both fill the same struct. Members serialize under the names of their
//! Terraform attributes, which is how they appear in findings; an empty string means unset.

use serde::{Deserialize, Serialize};

use crate::{SerialNumber, Tags};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settings {
    Route53Zone(Route53Zone),
    HealthCheck(HealthCheck),
    AcmCertificate(AcmCertificate),
    CloudDnsZone(CloudDnsZone),
    GoogleCertificate(GoogleCertificate),
    DnsAuthorization(DnsAuthorization),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route53Zone {
    pub comment: String,
    /// The ids of the attached VPCs.
    pub vpc: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HealthCheck {
    #[serde(rename = "type")]
    pub check_type: String,
    pub fqdn: String,
    pub ip_address: String,
    pub port: i64,
    pub resource_path: String,
    pub search_string: String,
    pub request_interval: i64,
    pub failure_threshold: i64,
    pub measure_latency: bool,
    pub invert_healthcheck: bool,
    pub disabled: bool,
    pub enable_sni: bool,
    pub regions: Vec<String>,
    pub child_healthchecks: Vec<String>,
    pub child_health_threshold: i64,
    pub cloudwatch_alarm_name: String,
    pub cloudwatch_alarm_region: String,
    pub insufficient_data_health_status: String,
    pub routing_control_arn: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AcmCertificate {
    pub domain_name: String,
    pub subject_alternative_names: Vec<String>,
    /// `None` in a state written before the provider recorded it; likewise `options`.
    pub key_algorithm: Option<String>,
    pub options: Option<AcmOptions>,
    /// Of an imported certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate_body: Option<SerialNumber>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AcmOptions {
    pub certificate_transparency_logging_preference: String,
}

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
    /// Of a self-managed Compute Engine certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<SerialNumber>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Managed {
    pub domains: Vec<String>,
    /// Short names: an authorization is always in its certificate's project and location, and the
    /// API spells that project by number where a state has its id.
    pub dns_authorizations: Vec<String>,
    /// A short name too. It stands for a private authority.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub issuance_config: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DnsAuthorization {
    pub domain: String,
    pub description: String,
    pub labels: Tags,
}

impl Settings {
    pub fn has_vpc(&self, vpc: &str) -> bool {
        matches!(self, Self::Route53Zone(zone) if zone.vpc.iter().any(|own| own == vpc))
    }

    /// Clears what is compared only where both sides give it, if `other` does not. Old providers
    /// did not record these, and the clouds leave some out.
    pub fn limited_to_what_is_in(&self, other: &Self) -> Self {
        fn clear_unless_set<T: Default + PartialEq>(own: &mut T, other: &T) {
            if *other == T::default() {
                *own = T::default();
            }
        }
        let mut limited = self.clone();
        match (&mut limited, other) {
            (Self::AcmCertificate(own), Self::AcmCertificate(other)) => {
                clear_unless_set(&mut own.key_algorithm, &other.key_algorithm);
                clear_unless_set(&mut own.options, &other.options);
                clear_unless_set(&mut own.certificate_body, &other.certificate_body);
            }
            (Self::GoogleCertificate(own), Self::GoogleCertificate(other)) => {
                clear_unless_set(&mut own.certificate, &other.certificate);
            }
            (Self::CloudDnsZone(own), Self::CloudDnsZone(other)) => {
                clear_unless_set(&mut own.name_servers, &other.name_servers);
                let (own, other) = (&mut own.dnssec_config, &other.dnssec_config);
                clear_unless_set(&mut own.non_existence, &other.non_existence);
                clear_unless_set(&mut own.default_key_specs, &other.default_key_specs);
            }
            _ => {}
        }
        limited
    }
}

/// Each map with the attribute in which a provider records it again, with its defaults merged in.
pub const MERGED_MAPS: [(&str, &str); 2] = [("tags", "tags_all"), ("labels", "effective_labels")];

/// The field that an attribute is compared as.
pub fn unmerged(attribute: &str) -> &str {
    MERGED_MAPS
        .iter()
        .find(|(_, merged)| *merged == attribute)
        .map_or(attribute, |(own, _)| own)
}
