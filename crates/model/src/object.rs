use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::settings::Settings;
use crate::{Certificate, DnsName, Escapes, Validation};

pub type Tags = BTreeMap<String, String>;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provider {
    Aws,
    Google,
}

impl Provider {
    pub fn escapes(self) -> Escapes {
        match self {
            Self::Aws => Escapes::Octal,
            Self::Google => Escapes::Decimal,
        }
    }
}

/// A zone is known by its id, never its name: twins and recreated zones share names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneId {
    Route53(String),
    CloudDns { project: String, name: String },
}

impl ZoneId {
    pub fn route53(id: &str) -> Self {
        Self::Route53(id.strip_prefix("/hostedzone/").unwrap_or(id).to_owned())
    }

    pub fn provider(&self) -> Provider {
        match self {
            Self::Route53(_) => Provider::Aws,
            Self::CloudDns { .. } => Provider::Google,
        }
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Route53(id) => formatter.write_str(id),
            Self::CloudDns { project, name } => write!(formatter, "{project}/{name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AcmArn {
    pub arn: String,
    pub region: String,
    pub account: String,
}

impl AcmArn {
    pub fn parse(arn: &str) -> Option<Self> {
        // The region becomes part of a host name, so it may hold nothing else.
        let is_word = |text: &str| {
            !text.is_empty()
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, "acm", region, account, _] if is_word(region) && is_word(account) => {
                Some(Self {
                    arn: arn.into(),
                    region: region.into(),
                    account: account.into(),
                })
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GoogleName {
    pub project: String,
    pub location: String,
    pub name: String,
}

impl GoogleName {
    /// The resource's path in an API whose `collection` holds it.
    pub fn path(&self, collection: &str) -> String {
        format!(
            "projects/{}/locations/{}/{collection}/{}",
            self.project, self.location, self.name
        )
    }
}

/// The identity of anything in a cloud that is not a record set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectId {
    Zone(ZoneId),
    HealthCheck(String),
    AcmCertificate(AcmArn),
    ComputeCertificate {
        project: String,
        name: String,
        /// `None` for a global certificate.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        region: Option<String>,
    },
    ManagerCertificate(GoogleName),
    DnsAuthorization(GoogleName),
}

impl ObjectId {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Zone(zone) => zone.provider(),
            Self::HealthCheck(_) | Self::AcmCertificate(_) => Provider::Aws,
            Self::ComputeCertificate { .. }
            | Self::ManagerCertificate(_)
            | Self::DnsAuthorization(_) => Provider::Google,
        }
    }

    pub fn is_certificate(&self) -> bool {
        matches!(
            self,
            Self::AcmCertificate(_) | Self::ComputeCertificate { .. } | Self::ManagerCertificate(_)
        )
    }

    /// What a person calls this sort of object.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Zone(_) => "zone",
            Self::HealthCheck(_) => "health check",
            Self::AcmCertificate(_)
            | Self::ComputeCertificate { .. }
            | Self::ManagerCertificate(_) => "certificate",
            Self::DnsAuthorization(_) => "DNS authorization",
        }
    }
}

/// Finding ids are made from this spelling, so it can never change.
impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Zone(zone) => zone.fmt(formatter),
            Self::HealthCheck(id) => formatter.write_str(id),
            Self::AcmCertificate(arn) => formatter.write_str(&arn.arn),
            Self::ComputeCertificate {
                project,
                name,
                region: None,
            } => {
                write!(
                    formatter,
                    "projects/{project}/global/sslCertificates/{name}"
                )
            }
            Self::ComputeCertificate {
                project,
                name,
                region: Some(region),
            } => {
                write!(
                    formatter,
                    "projects/{project}/regions/{region}/sslCertificates/{name}"
                )
            }
            Self::ManagerCertificate(name) => formatter.write_str(&name.path("certificates")),
            Self::DnsAuthorization(name) => formatter.write_str(&name.path("dnsAuthorizations")),
        }
    }
}

/// An object as its cloud describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveObject {
    pub settings: Settings,
    pub role: Role,
}

/// Facts that are never compared with a state, but that checks across sources rest on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Zone(Zone),
    Certificate(Certificate),
    Authorization(Validation),
    None,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    pub name: DnsName,
    pub private: bool,
    /// The servers that the cloud assigned, whatever the zone's own NS records say.
    pub name_servers: BTreeSet<DnsName>,
    /// Another service, such as Cloud Map, writes this zone's records.
    pub owned_by_service: bool,
    /// A live Cloud DNS zone's numeric id and its name, either of which a state may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id_and_name: Option<(String, String)>,
}

/// Whether a zone is signed with DNSSEC.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signing {
    Signed,
    Unsigned,
    /// The cloud refused to say, for this reason. The permission is optional, so this is no error.
    Refused(String),
}
