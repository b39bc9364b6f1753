//! What a plan would do to the things that zonedrift compares.
//!
//! `explain --server` sends these types to the daemon, so their JSON must stay compatible. They
//! hold only compared attributes, never the rest of a plan.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::{Certificate, Declared, DnsName};

/// The effects of one plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanEffects {
    /// Every DNS and certificate resource in the plan's state, whether or not it changes.
    pub resources: Vec<ResourceEffect>,
    pub released: Vec<Release>,
    /// Some changes are missing: the plan failed or is unfinished, or it is only a run's log.
    pub is_partial: bool,
}

/// What happens to one resource instance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ResourceEffect {
    pub address: String,
    /// Its address in the saved state, if a `moved` block changes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<String>,
    pub resource_type: String,
    pub action: Action,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_imported: bool,
    /// What the saved state declares, if the refresh found the object changed or deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Declared>,
    /// The object as the refresh found it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Declared>,
    /// What a create or an update writes. `None` if too little of that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Planned>,
    /// The arguments that are not known until the apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<String>,
}

impl ResourceEffect {
    /// Its address and contents in the saved state, if it is there.
    pub fn in_saved_state(&self) -> Option<(&str, &Declared)> {
        let is_current = !self.is_imported && self.action != Action::DeleteDeposed;
        let address = self.previous_address.as_ref().unwrap_or(&self.address);
        let declared = self.saved.as_ref().or(self.before.as_ref());
        Some((address, declared.filter(|_| is_current)?))
    }

    pub fn is_unknown(&self, argument: &str) -> bool {
        self.unknown.iter().any(|own| own == argument)
    }
}

/// The planned version of a resource. An id that the cloud has yet to assign is a placeholder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub declared: Declared,
    /// Creating this record replaces an existing one, and does not fail.
    #[serde(default)]
    pub overwrites: bool,
    /// If its zone is unknown, the `resource` blocks that it refers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<String>,
    #[serde(default)]
    pub name_servers: NameServers,
    /// For a new certificate, how the cloud will first describe it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Box<Certificate>>,
}

/// The name servers that a new zone will get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameServers {
    /// The cloud assigns some, so no existing NS record can name them.
    #[default]
    New,
    /// It reuses those of the zone that it replaces.
    Same,
    /// It uses a reusable set, which an existing NS record may name.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The cloud is not changed, although the resource may be imported, moved or refreshed.
    #[default]
    #[strum(to_string = "keep")]
    Keep,
    #[strum(to_string = "create")]
    Create,
    #[strum(to_string = "update")]
    Update,
    #[strum(to_string = "delete")]
    Delete,
    /// It leaves the state, and stays in the cloud.
    #[strum(to_string = "forget")]
    Forget,
    #[strum(to_string = "replace")]
    DeleteThenCreate,
    #[strum(to_string = "replace")]
    CreateThenDelete,
    #[strum(to_string = "replace")]
    CreateAndForget,
    /// Deletes an old object that an interrupted replacement left in the state.
    #[strum(to_string = "delete")]
    DeleteDeposed,
}

impl Action {
    /// `None` for a combination that this version does not know.
    pub fn parse(actions: &[String], is_deposed: bool) -> Option<Self> {
        let actions = Vec::from_iter(actions.iter().map(String::as_str));
        Some(match actions[..] {
            [] | ["no-op"] => Self::Keep,
            ["create"] => Self::Create,
            ["update"] => Self::Update,
            ["delete"] if is_deposed => Self::DeleteDeposed,
            ["delete"] => Self::Delete,
            ["forget"] => Self::Forget,
            ["delete", "create"] => Self::DeleteThenCreate,
            ["create", "delete"] => Self::CreateThenDelete,
            ["create", "forget"] | ["forget", "create"] => Self::CreateAndForget,
            _ => return None,
        })
    }

    pub fn creates(self) -> bool {
        matches!(
            self,
            Self::Create | Self::DeleteThenCreate | Self::CreateThenDelete | Self::CreateAndForget
        )
    }

    pub fn writes(self) -> bool {
        self.creates() || self == Self::Update
    }

    pub fn deletes(self) -> bool {
        matches!(
            self,
            Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete | Self::DeleteDeposed
        )
    }
}

/// A resource other than DNS that the plan destroys, with the endpoints that it gives up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub address: String,
    pub endpoints: Vec<Endpoint>,
}

/// Something that a record can point at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    Host(DnsName),
    Address(IpAddr),
    /// A storage bucket, by its service and its name. Many host names can lead to one.
    Bucket(String, String),
    /// The id of a cloud resource, in lower case.
    Resource(String),
}
