//! The compared attributes of a zone, and the resource that would manage it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::VERSION_4;
use crate::dialect::{ComparedSettings, ImportedObject};
use crate::{
    DnsName, LiveObject, ObjectId, ProviderVersion, Role, Serving, Settings, Zone, ZoneStatus,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CloudflareZone {
    pub paused: bool,
    #[serde(rename = "type")]
    pub zone_type: String,
    pub vanity_name_servers: Vec<String>,
}

impl ComparedSettings for CloudflareZone {}

impl CloudflareZone {
    /// How a zone with these settings is served, if the API gives it this `status`.
    pub fn details(&self, name: DnsName, name_servers: BTreeSet<DnsName>, status: &str) -> Zone {
        let status = match (self.zone_type.as_str(), status) {
            ("partial" | "internal", _) => ZoneStatus::Undelegated,
            (_, "active") => ZoneStatus::Active,
            (_, "moved") => ZoneStatus::Moved,
            _ => ZoneStatus::Pending,
        };
        let vanity = BTreeSet::from_iter(
            self.vanity_name_servers
                .iter()
                .filter_map(|server| server.parse().ok()),
        );
        let own = if vanity.is_empty() {
            name_servers.clone()
        } else {
            vanity
        };
        Zone {
            // Its records are transferred from the primary server.
            owned_by_service: self.zone_type == "secondary",
            serving: Serving {
                status,
                apex_name_servers: Some(own),
                is_proxy_paused: self.paused,
            },
            ..Zone::new(name, self.zone_type == "internal", name_servers)
        }
    }
}

pub(super) fn import(id: &ObjectId, live: &LiveObject, version: ProviderVersion) -> ImportedObject {
    let arguments = match (&live.settings, &live.role) {
        (Settings::CloudflareZone(settings), Role::Zone(zone)) if version == VERSION_4 => vec![
            ("zone", json!(zone.name)),
            ("type", json!(settings.zone_type)),
            ("paused", json!(settings.paused)),
            ("account_id", json!(zone.account)),
        ],
        (Settings::CloudflareZone(settings), Role::Zone(zone)) => vec![
            ("name", json!(zone.name)),
            ("type", json!(settings.zone_type)),
            ("paused", json!(settings.paused)),
            ("vanity_name_servers", json!(settings.vanity_name_servers)),
            ("account", json!({"id": zone.account})),
        ],
        _ => Vec::new(),
    };
    ImportedObject {
        resource_type: id.resource_type(),
        arguments,
    }
}
