//! The attributes that differ between providers: the settings of objects, the details of records, and routing policies.
//!
//! A state and a cloud both fill the same struct. Fields serialize under the names of their
//! Terraform attributes, which is how they appear in findings. An empty string means unset.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{aws, azure, cloudflare, google};
use crate::DnsName;
use crate::dialect::ComparedSettings;

/// The compared attributes of anything that is not a record set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settings {
    Route53Zone(aws::Route53Zone),
    HealthCheck(aws::HealthCheck),
    AcmCertificate(aws::AcmCertificate),
    CloudDnsZone(google::CloudDnsZone),
    GoogleCertificate(google::GoogleCertificate),
    DnsAuthorization(google::DnsAuthorization),
    CloudflareZone(cloudflare::CloudflareZone),
    AzureZone(azure::AzureZone),
    NetworkLink(azure::NetworkLink),
}

impl Settings {
    fn inner(&self) -> &dyn ComparedSettings {
        match self {
            Self::Route53Zone(settings) => settings,
            Self::HealthCheck(settings) => settings,
            Self::AcmCertificate(settings) => settings,
            Self::CloudDnsZone(settings) => settings,
            Self::GoogleCertificate(settings) => settings,
            Self::DnsAuthorization(settings) => settings,
            Self::CloudflareZone(settings) => settings,
            Self::AzureZone(settings) => settings,
            Self::NetworkLink(settings) => settings,
        }
    }

    /// The values, by the names of their Terraform attributes.
    pub fn attributes(&self) -> Map<String, Value> {
        self.inner().attributes()
    }

    /// The VPCs of a zone, where association resources can attach further ones.
    pub fn vpcs(&self) -> Option<&[String]> {
        self.inner().vpcs()
    }

    /// Attaches a VPC to a zone, or detaches it.
    pub fn set_vpc(&mut self, vpc: &str, is_attached: bool) {
        if let Self::Route53Zone(zone) = self {
            zone.vpc.retain(|own| own != vpc);
            zone.vpc.extend(is_attached.then(|| vpc.to_owned()));
        }
    }

    /// The domain that a certificate was requested for, if it has a main one.
    pub fn primary_domain(&self) -> Option<DnsName> {
        match self {
            Self::AcmCertificate(own) => own.domain_name.parse().ok(),
            Self::GoogleCertificate(own) => own.managed.domains.first()?.parse().ok(),
            _ => None,
        }
    }

    pub fn has_vpc(&self, vpc: &str) -> bool {
        self.vpcs()
            .is_some_and(|vpcs| vpcs.iter().any(|own| own == vpc))
    }

    /// Whether a zone is signed with DNSSEC, if its settings say.
    pub fn is_signed(&self) -> Option<bool> {
        self.inner().is_signed()
    }

    /// Clears the optional attributes that are unset in `other`, so that they are not compared. Old
    /// provider versions did not record them, and the clouds omit some.
    pub fn without_fields_unset_in(&self, other: &Self) -> Self {
        let mut limited = self.clone();
        match (&mut limited, other) {
            (Self::AcmCertificate(own), Self::AcmCertificate(other)) => {
                own.clear_fields_unset_in(other);
            }
            (Self::GoogleCertificate(own), Self::GoogleCertificate(other)) => {
                own.clear_fields_unset_in(other);
            }
            (Self::CloudDnsZone(own), Self::CloudDnsZone(other)) => {
                own.clear_fields_unset_in(other);
            }
            (Self::AzureZone(own), Self::AzureZone(other)) => own.clear_fields_unset_in(other),
            (Self::NetworkLink(own), Self::NetworkLink(other)) => own.clear_fields_unset_in(other),
            // No wildcard, so that whoever adds a variant has to decide.
            (
                Self::AcmCertificate(_)
                | Self::GoogleCertificate(_)
                | Self::CloudDnsZone(_)
                | Self::Route53Zone(_)
                | Self::HealthCheck(_)
                | Self::DnsAuthorization(_)
                | Self::CloudflareZone(_)
                | Self::AzureZone(_)
                | Self::NetworkLink(_),
                _,
            ) => {}
        }
        limited
    }
}

/// What a provider keeps for a record besides its TTL and its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordDetails {
    Cloudflare(cloudflare::Record),
    Azure(azure::SetDetails),
}

impl RecordDetails {
    /// Another service of the cloud writes the record.
    pub fn is_owned_by_service(&self) -> bool {
        match self {
            Self::Cloudflare(record) => record.owned_by_service,
            Self::Azure(set) => set.owned_by_service,
        }
    }

    /// It is set to answer with the addresses of its provider's proxy.
    pub fn is_proxied(&self) -> bool {
        matches!(self, Self::Cloudflare(record) if record.proxied)
    }

    /// It is a CNAME that is set to answer with the addresses of its target.
    pub fn is_flattened(&self) -> bool {
        matches!(self, Self::Cloudflare(record) if record.settings.flatten_cname)
    }

    /// The id of the cloud resource that it takes its values from.
    pub fn target_resource(&self) -> Option<&str> {
        match self {
            Self::Azure(set) => Some(set.target_resource_id.as_str()).filter(|id| !id.is_empty()),
            Self::Cloudflare(_) => None,
        }
    }

    pub fn copy_tags_of(&mut self, other: &Self) {
        match (self, other) {
            (Self::Cloudflare(own), Self::Cloudflare(other)) => own.tags.clone_from(&other.tags),
            (Self::Azure(own), Self::Azure(other)) => own.tags.clone_from(&other.tags),
            (Self::Cloudflare(_) | Self::Azure(_), _) => {}
        }
    }

    /// Whether the cloud keeps such a set when it has no values.
    pub(crate) fn may_be_empty(&self) -> bool {
        matches!(self, Self::Azure(_))
    }
}

/// The routing policy of a record set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Routing {
    #[serde(rename = "weighted_routing_policy")]
    Weighted { weight: i64 },
    #[serde(rename = "failover_routing_policy")]
    Failover {
        #[serde(rename = "type")]
        role: String,
    },
    #[serde(rename = "latency_routing_policy")]
    Latency { region: String },
    #[serde(rename = "geolocation_routing_policy")]
    Geolocation {
        continent: String,
        country: String,
        subdivision: String,
    },
    #[serde(rename = "geoproximity_routing_policy")]
    Geoproximity {
        aws_region: String,
        local_zone_group: String,
        bias: i64,
        coordinates: Option<Coordinates>,
    },
    #[serde(rename = "cidr_routing_policy")]
    Cidr {
        collection_id: String,
        location_name: String,
    },
    #[serde(rename = "multivalue_answer_routing_policy")]
    Multivalue(bool),
    #[serde(rename = "routing_policy")]
    CloudDns(google::CloudDnsPolicy),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinates {
    pub latitude: String,
    pub longitude: String,
}

impl Routing {
    /// Record values that are nested inside the policy.
    pub fn values(&self) -> impl Iterator<Item = &String> {
        let policy = if let Self::CloudDns(policy) = self {
            Some(policy)
        } else {
            None
        };
        policy.into_iter().flat_map(google::CloudDnsPolicy::values)
    }
}
