//! `google_dns_managed_zone`.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::google::{
    self, CloudDnsZone, CloudLogging, Dnssec, Forwarding, ForwardingTarget, KeySpec, Peering,
    PrivateVisibility,
};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, Settings, Zone};

use super::names::{DEFAULT_PROJECT, google_project, planned_zone};
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::{DefaultValue, ResourceType, name_in, parseable_names};

pub const ZONE: ResourceType = ResourceType {
    decode: Some(zone),
    name_field: Some("dns_name"),
    computed: &["creation_time", "managed_zone_id", "name_servers"],
    defaulted: &[
        DEFAULT_PROJECT,
        ("cloud_logging_config", DefaultValue::Unchanged),
    ],
    dns_facts,
    must_be_known: &["visibility"],
    ..ResourceType::new("google_dns_managed_zone", ResourceKind::Zone)
};

fn dns_facts(zone: &Value) -> DnsFacts {
    DnsFacts {
        zone: planned_zone(zone, "name"),
        zone_name: name_in(&zone["dns_name"], Escapes::Decimal),
        is_private: zone["visibility"] == "private",
        ..DnsFacts::default()
    }
}

fn zone(attributes: Attributes<'_>) -> Result<Declared> {
    let settings = settings(attributes)?;
    let zone = Zone::new(
        attributes.dns_name("dns_name", Escapes::Decimal)?,
        settings.visibility == "private",
        parseable_names(&attributes.texts("name_servers")?, Escapes::Decimal),
    );
    let id = google::zone_id(google_project(attributes)?, attributes.required("name")?);
    Ok(Declared::from(DeclaredObject {
        name: Some(zone.name.clone()),
        zone: Some(zone),
        ..DeclaredObject::new(ObjectId::Zone(id), Settings::CloudDnsZone(settings))
    }))
}

fn settings(attributes: Attributes<'_>) -> Result<CloudDnsZone> {
    let block = |name| attributes.block_or_empty(name);
    let visibility = block("private_visibility_config")?;
    let target_name_servers =
        block("forwarding_config")?.blocks("target_name_servers", |target| {
            Ok(ForwardingTarget {
                ipv4_address: target.text("ipv4_address")?,
                ipv6_address: target.text("ipv6_address")?,
                domain_name: target.text("domain_name")?,
                forwarding_path: target.text("forwarding_path")?.to_ascii_lowercase(),
            })
        })?;
    let peer = block("peering_config")?.block_or_empty("target_network")?;
    let is_private = attributes.text_ref("visibility")? == "private";
    Ok(CloudDnsZone {
        name_servers: if is_private {
            Vec::new()
        } else {
            attributes.texts("name_servers")?
        },
        dns_name: attributes.text("dns_name")?,
        description: attributes.text("description")?,
        visibility: attributes
            .optional("visibility")?
            .unwrap_or_else(|| "public".into()),
        labels: attributes.tags("effective_labels", "labels")?,
        dnssec_config: dnssec(block("dnssec_config")?)?,
        private_visibility_config: PrivateVisibility {
            networks: visibility.blocks("networks", |network| network.text("network_url"))?,
            gke_clusters: visibility
                .blocks("gke_clusters", |cluster| cluster.text("gke_cluster_name"))?,
        },
        cloud_logging_config: CloudLogging {
            enable_logging: block("cloud_logging_config")?.flag("enable_logging")?,
        },
        forwarding_config: Forwarding {
            target_name_servers,
        },
        peering_config: Peering {
            network_url: peer.text("network_url")?,
        },
    })
}

fn dnssec(block: Attributes<'_>) -> Result<Dnssec> {
    let default_key_specs = block.blocks("default_key_specs", |spec| {
        Ok(KeySpec {
            key_type: spec.text("key_type")?,
            algorithm: spec.text("algorithm")?,
            key_length: spec.integer("key_length")?.unwrap_or(0),
        })
    })?;
    Ok(Dnssec {
        state: block.optional("state")?.unwrap_or_else(|| "off".into()),
        non_existence: block.text("non_existence")?,
        default_key_specs,
    })
}
