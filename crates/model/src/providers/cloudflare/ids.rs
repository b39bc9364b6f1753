use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::VERSION_4;
use crate::dialect::{ImportedObject, ObjectIdentifier, ObjectKind, ZoneIdentifier};
use crate::{Provider, ProviderVersion, RecordKey, SourceId, SourceKind, ZoneId};

/// A zone's id, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CloudflareZoneId(pub String);

pub fn zone_id(id: &str) -> ZoneId {
    ZoneId::Cloudflare(CloudflareZoneId(id.to_ascii_lowercase()))
}

/// Route 53's ids have capitals, so they never match.
pub(super) fn is_id(text: &str) -> bool {
    text.len() == 32
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl fmt::Display for CloudflareZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl ObjectIdentifier for CloudflareZoneId {
    fn provider(&self) -> Provider {
        Provider::Cloudflare
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Zone
    }

    fn source(&self) -> SourceId {
        SourceId::new(
            SourceKind::CloudflareZone,
            format!("cloudflare://zones/{self}"),
        )
    }

    fn resource_type(&self) -> &'static str {
        "cloudflare_zone"
    }
}

impl ZoneIdentifier for CloudflareZoneId {
    fn is_well_formed(&self) -> bool {
        is_id(&self.0)
    }

    fn driftctl_record_ids(&self, key: &RecordKey) -> Vec<String> {
        Vec::from_iter(key.set_identifier.as_deref().map(str::to_owned))
    }

    fn record_import_id(&self, key: &RecordKey) -> String {
        format!(
            "{self}/{}",
            key.set_identifier.as_deref().unwrap_or_default()
        )
    }

    /// The name is given in full, since version 5 refreshes it to that.
    fn record_resource(&self, key: &RecordKey, version: ProviderVersion) -> Option<ImportedObject> {
        Some(ImportedObject {
            resource_type: if version == VERSION_4 {
                "cloudflare_record"
            } else {
                "cloudflare_dns_record"
            },
            arguments: vec![
                ("zone_id", json!(self.0)),
                ("name", json!(key.name)),
                ("type", json!(key.record_type)),
            ],
        })
    }
}
