//! Reads a zone's records.

use serde_json::Value;
use zonedrift_model::providers::cloudflare::{Record, RecordSettings};
use zonedrift_model::{Escapes, RecordKey, RecordSet, Records};

use super::Cloudflare;
use super::api::Call;
use crate::api_client::{text, texts};
use crate::failure::{Failure, dns_name};

pub(super) const DNS_READ: &str = "DNS Read";
const PAGE_SIZE: &str = "5000";

/// The flags in `meta` with which Email Routing, Workers and the like mark their records.
const SERVICE_FLAGS: [&str; 4] = [
    "email_routing",
    "managed_by_apps",
    "managed_by_argo_tunnel",
    "read_only",
];

impl Cloudflare {
    /// The listing has no SOA record, so it may be empty.
    pub(super) async fn records(&self, zone: &str) -> Result<Records, Failure> {
        let listed = self
            .get_all(
                Call::new(DNS_READ, &["zones", zone, "dns_records"]),
                PAGE_SIZE,
            )
            .await?;
        Ok(Records::new(
            listed.iter().map(record).collect::<Result<Vec<_>, _>>()?,
        ))
    }
}

pub(super) fn record(listed: &Value) -> Result<RecordSet, Failure> {
    let [Some(id), Some(name), Some(record_type)] =
        ["id", "name", "type"].map(|member| listed[member].as_str())
    else {
        return Err(Failure::malformed(
            "a record lacks its id, its name or its type",
        ));
    };
    let key = RecordKey::new(dns_name(name, Escapes::Decimal)?, record_type, Some(id));
    let settings = &listed["settings"];
    let record = Record {
        content: text(&listed["content"]),
        data: listed["data"].as_object().cloned().unwrap_or_default(),
        priority: listed["priority"].as_i64().unwrap_or(0),
        ttl: listed["ttl"].as_i64().unwrap_or(1),
        proxied: listed["proxied"] == true,
        private_routing: listed["private_routing"] == true,
        settings: RecordSettings {
            flatten_cname: settings["flatten_cname"] == true,
            ipv4_only: settings["ipv4_only"] == true,
            ipv6_only: settings["ipv6_only"] == true,
        },
        comment: text(&listed["comment"]),
        tags: texts(&listed["tags"]),
        owned_by_service: SERVICE_FLAGS
            .iter()
            .any(|flag| listed["meta"][flag] == true),
        shape: None,
    };
    let data = record.into_data(key.record_type.as_str());
    Ok(RecordSet::new(key, data))
}
