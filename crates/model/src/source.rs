//! Sources, the parts that they consist of, and requests to read them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::object::ZoneSetting;
use crate::{CloudListing, DnsName, ObjectId, Probe, Provider, SourceKind, ZoneId};

/// A state's stable name, or a URL-like name for something in a cloud.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId {
    pub kind: SourceKind,
    pub name: String,
}

impl SourceId {
    pub fn new(kind: SourceKind, name: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
        }
    }

    pub fn state(name: &str) -> Self {
        Self::new(SourceKind::State, name)
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The smallest unit of a source that is read, and that can fail, on its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    State(String),
    Listing(String),
    Module(Module),
    /// Whether this folder is run with Terraform, OpenTofu or Terragrunt.
    Tool(String),
    Object(ObjectId),
    Tags(ObjectId),
    Records(ZoneId),
    /// A zone's DNSSEC status, for clouds where that needs a separate request.
    Signing(ZoneId),
    Probe(Probe),
    CloudListing(CloudListing),
    /// Whether anybody has a bucket of this name.
    Bucket(Provider, String),
    ZoneSetting(ZoneId, ZoneSetting),
}

/// A module of the Terraform configuration in `root`, identified by its path of module calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Module {
    pub root: String,
    pub calls: Vec<String>,
}

impl Part {
    pub fn source(&self) -> SourceId {
        match self {
            Self::State(name) => SourceId::state(name),
            Self::Listing(name) => SourceId::new(SourceKind::StateListing, name),
            Self::Module(Module { root, .. }) | Self::Tool(root) => {
                SourceId::new(SourceKind::TerraformDir, format!("terraform://{root}"))
            }
            Self::Records(zone) | Self::Signing(zone) | Self::ZoneSetting(zone, _) => zone.source(),
            Self::Object(id) | Self::Tags(id) => id.source(),
            Self::Probe(_) => SourceId::new(SourceKind::LiveDns, "dns://live"),
            Self::CloudListing(listing) => listing.source(),
            Self::Bucket(provider, _) => SourceId::new(
                SourceKind::Buckets,
                format!("{}://buckets", <&str>::from(provider)),
            ),
        }
    }

    /// The cloud that it is read from, if it is in one.
    pub fn provider(&self) -> Option<Provider> {
        match self {
            Self::Records(zone) | Self::Signing(zone) | Self::ZoneSetting(zone, _) => {
                Some(zone.provider())
            }
            Self::Object(id) | Self::Tags(id) => Some(id.provider()),
            Self::CloudListing(CloudListing { provider, .. }) | Self::Bucket(provider, _) => {
                Some(*provider)
            }
            Self::State(_)
            | Self::Listing(_)
            | Self::Module(_)
            | Self::Tool(_)
            | Self::Probe(_) => None,
        }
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
            Self::ZoneSetting(_, setting) => write!(formatter, "the zone's setting for {setting}"),
            Self::Object(id) => write!(formatter, "{} {id}", id.kind()),
            Self::Tags(id) => write!(formatter, "the tags of {id}"),
            Self::Probe(probe) => probe.fmt(formatter),
            Self::CloudListing(listing) => listing.fmt(formatter),
            Self::Bucket(_, name) => write!(formatter, "the bucket {name}"),
        }
    }
}

/// The parts to read from one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub source: SourceId,
    pub wanted: Vec<Wanted>,
}

impl Target {
    /// A target for a source that has only this part.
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

/// A part to read, and the account to read it from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wanted {
    pub part: Part,
    pub placement: Placement,
}

/// Which account a part is in. "Not found" from any other account does not mean that it was
/// deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// There is more than one only if the states disagree.
    Accounts(BTreeSet<String>),
    /// The state uses several provider configurations, and gives no account for this one.
    Unclear,
    /// The states give no account. `neighbours` are other zones from the same states: if all of
    /// those are missing too, the credentials are probably for the wrong account.
    Unstated { neighbours: Vec<String> },
    /// For a listing of hosts: those that the states say are in its account.
    Hosts(BTreeSet<DnsName>),
}

impl Default for Placement {
    fn default() -> Self {
        Self::Unstated {
            neighbours: Vec::new(),
        }
    }
}

/// Reads to make ahead of the regular polls, each with its time.
#[derive(Debug, Default)]
pub struct ExtraReads {
    pub sources: BTreeMap<SourceId, Timestamp>,
    /// Single names of zones.
    pub names: Vec<(SourceId, DnsName, Timestamp)>,
}
