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
