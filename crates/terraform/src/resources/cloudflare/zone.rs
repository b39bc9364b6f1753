//! `cloudflare_zone`.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::cloudflare::{self, CloudflareZone, VERSION_4};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, Settings};

use super::placeholder_id;
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::{DefaultValue, ResourceType, name_in, parseable_names};

pub const ZONE: ResourceType = ResourceType {
    decode: Some(zone),
    name_field: Some("name"),
    computed: &[
        "activated_on",
        "cname_suffix",
        "development_mode",
        "name_servers",
        "original_dnshost",
        "original_name_servers",
        "original_registrar",
        "owner",
        "permissions",
        "status",
        "tenant",
        "tenant_unit",
        "verification_key",
    ],
    defaulted: &[
        ("plan", DefaultValue::Unchanged),
        ("vanity_name_servers", DefaultValue::Unchanged),
    ],
    dns_facts,
    placeholder_id: Some(("id", placeholder_id)),
    ..ResourceType::new("cloudflare_zone", ResourceKind::Zone)
};

/// Reads the data source too.
fn dns_facts(zone: &Value) -> DnsFacts {
    DnsFacts {
        zone: zone["id"].as_str().map(cloudflare::zone_id),
        zone_name: ["zone", "name"]
            .iter()
            .find_map(|name| name_in(&zone[name], Escapes::Decimal)),
        is_private: zone["type"] == "internal",
        ..DnsFacts::default()
    }
}

fn zone(attributes: Attributes<'_>) -> Result<Declared> {
    let is_old = attributes.has("zone");
    let name = attributes.dns_name(if is_old { "zone" } else { "name" }, Escapes::Decimal)?;
    let settings = CloudflareZone {
        paused: attributes.flag("paused")?,
        zone_type: attributes
            .optional("type")?
            .unwrap_or_else(|| "full".into()),
        vanity_name_servers: attributes.texts("vanity_name_servers")?,
    };
    let name_servers = parseable_names(&attributes.texts("name_servers")?, Escapes::Decimal);
    // The status in a state is usually that of the moment when the zone was added.
    let mut zone = settings.details(name.clone(), name_servers, "active");
    zone.serving.apex_name_servers = None;
    let unrecorded = ["paused", "type", "vanity_name_servers"]
        .into_iter()
        .filter(|name| !attributes.mentions(name));
    let id = ObjectId::Zone(cloudflare::zone_id(&attributes.required("id")?));
    Ok(Declared::from(DeclaredObject {
        name: Some(name),
        zone: Some(zone),
        unrecorded: unrecorded.map(str::to_owned).collect(),
        provider_version: VERSION_4.filter(|_| is_old),
        ..DeclaredObject::new(id, Settings::CloudflareZone(settings))
    }))
}
