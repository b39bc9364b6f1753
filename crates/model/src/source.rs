use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ObjectId, Probe, ZoneId};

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
}

/// A state's stable name, or a URL-like name for something in a cloud.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId {
    pub kind: SourceKind,
    pub name: String,
}

impl SourceId {
    pub fn state(name: &str) -> Self {
        Self {
            kind: SourceKind::State,
            name: name.to_owned(),
        }
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The smallest thing that is read or fails as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    State(String),
    Listing(String),
    Module(Module),
    /// Which program is run in this Terraform folder.
    Tool(String),
    Object(ObjectId),
    Tags(ObjectId),
    Records(ZoneId),
    /// Route 53 reports DNSSEC signing through a call of its own.
    Signing(ZoneId),
    Probe(Probe),
}

/// A module of the Terraform configuration in `root`, by the names of the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Module {
    pub root: String,
    pub calls: Vec<String>,
}

impl Part {
    pub fn source(&self) -> SourceId {
        use SourceKind::*;
        let of_zone = |zone: &ZoneId| match zone {
            ZoneId::Route53(_) => (Route53Zone, format!("route53://{zone}")),
            ZoneId::CloudDns { .. } => (CloudDnsZone, format!("clouddns://{zone}")),
        };
        let (kind, name) = match self {
            Self::State(name) => (State, name.clone()),
            Self::Listing(name) => (StateListing, name.clone()),
            Self::Module(Module { root, .. }) | Self::Tool(root) => {
                (TerraformDir, format!("terraform://{root}"))
            }
            Self::Records(zone) | Self::Signing(zone) => of_zone(zone),
            Self::Probe(_) => (LiveDns, "dns://live".into()),
            Self::Object(id) | Self::Tags(id) => match id {
                ObjectId::Zone(zone) => of_zone(zone),
                ObjectId::HealthCheck(_) => (Route53HealthChecks, "route53://health-checks".into()),
                ObjectId::AcmCertificate(arn) => (
                    AcmCertificates,
                    format!("acm://{}/{}", arn.account, arn.region),
                ),
                ObjectId::ComputeCertificate { project, .. } => (
                    ComputeCertificates,
                    format!("compute://{project}/ssl-certificates"),
                ),
                ObjectId::ManagerCertificate(name) | ObjectId::DnsAuthorization(name) => (
                    CertificateManager,
                    format!("certificatemanager://{}/{}", name.project, name.location),
                ),
            },
        };
        SourceId { kind, name }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(_) => formatter.write_str("the state"),
            Self::Listing(_) => formatter.write_str("the list of states"),
            Self::Module(module) if module.calls.is_empty() => {
                formatter.write_str("the root module")
            }
            Self::Module(module) => write!(formatter, "module.{}", module.calls.join(".module.")),
            Self::Tool(_) => formatter.write_str("the folder"),
            Self::Object(ObjectId::Zone(_)) => formatter.write_str("the zone's details"),
            Self::Tags(ObjectId::Zone(_)) => formatter.write_str("the zone's tags"),
            Self::Records(_) => formatter.write_str("the zone's records"),
            Self::Signing(_) => formatter.write_str("the zone's DNSSEC status"),
            Self::Object(id) => write!(formatter, "{} {id}", id.noun()),
            Self::Tags(id) => write!(formatter, "the tags of {id}"),
            Self::Probe(probe) => probe.fmt(formatter),
        }
    }
}

/// What to read of one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub source: SourceId,
    pub wanted: Vec<Wanted>,
}

impl Target {
    /// For a source that has only this part.
    pub fn of(part: Part) -> Self {
        Self {
            source: part.source(),
            wanted: vec![Wanted {
                part,
                placement: Placement::default(),
            }],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wanted {
    pub part: Part,
    pub placement: Placement,
}

/// Which AWS account a part is in. "Not found" from any other proves nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// More than one only where the states disagree.
    Accounts(BTreeSet<String>),
    /// Its state has several provider configurations, and names no account under this one.
    Unclear,
    /// Its states name no account. If these other zones of theirs are all absent too, the
    /// credentials are the likelier fault.
    Unstated { neighbours: Vec<String> },
}

impl Default for Placement {
    fn default() -> Self {
        Self::Unstated {
            neighbours: Vec::new(),
        }
    }
}
