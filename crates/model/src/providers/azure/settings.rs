//! The compared attributes of zones and links, and the resource that would manage a zone.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::dialect::{ComparedSettings, ImportedObject, clear_unless_set};
use crate::{LiveObject, ObjectId, ProviderVersion, Settings, Tags, ZoneId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AzureZone {
    pub tags: Tags,
    /// Empty for a private zone.
    pub name_servers: Vec<String>,
    pub soa_record: Option<Soa>,
}

/// Without the serial number and the host, which Azure sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Soa {
    pub email: String,
    pub expire_time: i64,
    pub minimum_ttl: i64,
    pub refresh_time: i64,
    pub retry_time: i64,
    pub ttl: i64,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkLink {
    pub virtual_network_id: String,
    pub registration_enabled: bool,
    pub resolution_policy: String,
    pub tags: Tags,
}

impl ComparedSettings for AzureZone {}

impl ComparedSettings for NetworkLink {}

impl AzureZone {
    pub(crate) fn clear_fields_unset_in(&mut self, other: &Self) {
        clear_unless_set(&mut self.name_servers, &other.name_servers);
        clear_unless_set(&mut self.soa_record, &other.soa_record);
    }
}

impl NetworkLink {
    pub(crate) fn clear_fields_unset_in(&mut self, other: &Self) {
        clear_unless_set(&mut self.resolution_policy, &other.resolution_policy);
    }
}

pub(super) fn import(id: &ObjectId, live: &LiveObject, _: ProviderVersion) -> ImportedObject {
    let arguments = match (id, &live.settings) {
        (ObjectId::Zone(ZoneId::Azure(zone)), Settings::AzureZone(settings)) => {
            vec![
                ("name", json!(zone.name)),
                ("resource_group_name", json!(zone.group)),
                ("tags", json!(settings.tags)),
            ]
        }
        _ => Vec::new(),
    };
    ImportedObject {
        resource_type: id.resource_type(),
        arguments,
    }
}
