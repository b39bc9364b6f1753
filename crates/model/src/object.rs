//! Cloud objects other than record sets: zones, health checks, certificates and authorizations.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Certificate, DnsName, Settings, Validation};

pub type Tags = BTreeMap<String, String>;

/// An object as its cloud describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveObject {
    pub settings: Settings,
    pub role: Role,
}

impl LiveObject {
    /// A zone's name, or a certificate's first domain.
    pub fn name(&self) -> Option<DnsName> {
        match &self.role {
            Role::Zone(zone) => Some(zone.name.clone()),
            Role::Certificate(live) => self
                .settings
                .primary_domain()
                .or_else(|| live.domains.first().cloned()),
            Role::Authorization(_) | Role::None => None,
        }
    }
}

/// Facts that are not compared with the state, but that the DNS and certificate checks need.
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
    /// The name servers that the cloud assigned, which may differ from the zone's own NS records.
    pub name_servers: BTreeSet<DnsName>,
    /// Another service of the cloud writes this zone's records.
    pub owned_by_service: bool,
    /// A live zone's numeric id and its name, where a state may use either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id_and_name: Option<(String, String)>,
    /// The id of the reusable set that a live zone's name servers come from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegation_set: Option<String>,
    /// The account that a live zone is in, where neither its id nor a state says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(default, skip_serializing_if = "Serving::is_default")]
    pub serving: Serving,
}

impl Zone {
    /// A zone that is served as usual, and that no service owns.
    pub fn new(name: DnsName, private: bool, name_servers: BTreeSet<DnsName>) -> Self {
        Self {
            name,
            private,
            name_servers,
            owned_by_service: false,
            id_and_name: None,
            delegation_set: None,
            account: None,
            serving: Serving::default(),
        }
    }
}

/// How a zone's servers answer, apart from its records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Serving {
    pub status: ZoneStatus,
    /// What the zone's own NS set holds, where the cloud does not list that set.
    pub apex_name_servers: Option<BTreeSet<DnsName>>,
    /// Records that are set to be proxied answer with their own values.
    pub is_proxy_paused: bool,
}

impl Serving {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether resolvers use a public zone, according to its cloud. Only an active one answers lookups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneStatus {
    #[default]
    Active,
    /// The cloud has yet to see its delegation.
    Pending,
    /// The cloud has seen its delegation go.
    Moved,
    /// It is not meant to be delegated.
    Undelegated,
}

/// A setting of a zone that needs its own request, and is read only where it decides a check.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum ZoneSetting {
    /// Every CNAME answers with the addresses of its target.
    #[strum(to_string = "CNAME flattening")]
    FlattensCnames,
    /// The cloud issues certificates for the zone, and adds CAA values for its own authorities.
    #[strum(to_string = "automatic certificates")]
    AddsCaa,
}

/// Whether a zone is signed with DNSSEC.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signing {
    Signed,
    Unsigned,
    /// Reading the status was denied, for this reason. The permission is optional, so this is not
    /// an error.
    Refused(String),
}
