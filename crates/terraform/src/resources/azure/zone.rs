//! `azurerm_dns_zone`, `azurerm_private_dns_zone` and a private zone's links.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::azure::{
    AzureZone, AzureZoneId, NetworkLink, NetworkLinkId, ResourcePath, Soa, VERSION_5,
};
use zonedrift_model::{
    Declared, DeclaredObject, Escapes, ObjectId, ProviderVersion, Settings, Zone, ZoneId,
};

use crate::attributes::{AttributeError, Attributes, Result};
use crate::json::Tree;
use crate::resources::resource_type::{DefaultValue, ResourceType, parseable_names};

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Public,
    Private,
}

pub const PUBLIC: ResourceType = ResourceType {
    decode: Some(|attributes| zone(attributes, Visibility::Public)),
    name_field: Some("name"),
    computed: &[
        "max_number_of_record_sets",
        "max_number_of_virtual_network_links",
        "max_number_of_virtual_network_links_with_registration",
        "name_servers",
        "number_of_record_sets",
    ],
    computed_within: &[("soa_record", &["fqdn", "host_name", "serial_number"])],
    defaulted: &[("soa_record", DefaultValue::Unchanged)],
    dns_facts: |zone| dns_facts(zone, "name", Visibility::Public),
    ..ResourceType::new("azurerm_dns_zone", ResourceKind::Zone)
};

pub const PRIVATE: ResourceType = ResourceType {
    name: "azurerm_private_dns_zone",
    decode: Some(|attributes| zone(attributes, Visibility::Private)),
    dns_facts: |zone| dns_facts(zone, "name", Visibility::Private),
    ..PUBLIC
};

pub const LINK: ResourceType = ResourceType {
    decode: Some(link),
    defaulted: &[("resolution_policy", DefaultValue::Unchanged)],
    ..ResourceType::new(
        "azurerm_private_dns_zone_virtual_network_link",
        ResourceKind::Other,
    )
};

/// The zone that a resource is, or is in. A new resource has no `id` yet, and names it in `zone_argument`.
pub fn zone_id(
    attributes: Attributes<'_>,
    zone_argument: &'static str,
    visibility: Visibility,
) -> Result<AzureZoneId> {
    for name in ["id", "private_dns_zone_id"] {
        if let Some(id) = attributes.optional(name)? {
            return Ok(ResourcePath::parse(&id)
                .ok_or(AttributeError::Shape(name, "an id in a DNS zone"))?
                .zone);
        }
    }
    let name = attributes.dns_name(zone_argument, Escapes::Decimal)?;
    Ok(AzureZoneId::planned(
        &attributes.required("resource_group_name")?,
        visibility == Visibility::Private,
        name,
    ))
}

pub fn provider_version(attributes: Attributes<'_>) -> ProviderVersion {
    VERSION_5.filter(|_| attributes.has("private_dns_zone_id"))
}

pub fn dns_facts(
    resource: &Value,
    zone_argument: &'static str,
    visibility: Visibility,
) -> DnsFacts {
    let zone = zone_id(
        Attributes::new(Tree::from(resource).root()),
        zone_argument,
        visibility,
    )
    .ok();
    DnsFacts {
        zone_name: zone.as_ref().map(|zone| zone.name.clone()),
        // A resource that is replaced has its subscription on one side only.
        zone: zone
            .map(|zone| ZoneId::Azure(AzureZoneId::planned(&zone.group, zone.private, zone.name))),
        is_private: visibility == Visibility::Private,
        ..DnsFacts::default()
    }
}

fn zone(attributes: Attributes<'_>, visibility: Visibility) -> Result<Declared> {
    let id = zone_id(attributes, "name", visibility)?;
    let settings = AzureZone {
        tags: attributes.tags("tags", "tags")?,
        name_servers: attributes.texts("name_servers")?,
        soa_record: attributes.block("soa_record")?.map(soa).transpose()?,
    };
    let zone = Zone::new(
        id.name.clone(),
        id.private,
        parseable_names(&settings.name_servers, Escapes::Decimal),
    );
    Ok(Declared::from(DeclaredObject {
        name: Some(id.name.clone()),
        zone: Some(zone),
        ..DeclaredObject::new(
            ObjectId::Zone(ZoneId::Azure(id)),
            Settings::AzureZone(settings),
        )
    }))
}

fn soa(block: Attributes<'_>) -> Result<Soa> {
    let number = |name| block.integer(name).map(Option::unwrap_or_default);
    Ok(Soa {
        email: block.text("email")?,
        expire_time: number("expire_time")?,
        minimum_ttl: number("minimum_ttl")?,
        refresh_time: number("refresh_time")?,
        retry_time: number("retry_time")?,
        ttl: number("ttl")?,
        tags: block.tags("tags", "tags")?,
    })
}

fn link(attributes: Attributes<'_>) -> Result<Declared> {
    let zone = zone_id(attributes, "private_dns_zone_name", Visibility::Private)?;
    let settings = NetworkLink {
        virtual_network_id: attributes.text("virtual_network_id")?,
        registration_enabled: attributes.flag("registration_enabled")?,
        resolution_policy: attributes.text("resolution_policy")?,
        tags: attributes.tags("tags", "tags")?,
    };
    let name = Some(zone.name.clone());
    let id = NetworkLinkId {
        zone,
        name: attributes.required("name")?.to_lowercase(),
    };
    Ok(Declared::from(DeclaredObject {
        name,
        ..DeclaredObject::new(ObjectId::NetworkLink(id), Settings::NetworkLink(settings))
    }))
}
