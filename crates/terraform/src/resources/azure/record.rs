//! The record resources of public and private zones.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::azure::{RecordFormat, ResourcePath, SetDetails};
use zonedrift_model::{Declared, DnsName, Escapes, RecordKey, RecordSet, ZoneId};

use super::zone::{self, Visibility};
use crate::attributes::{AttributeError, Attributes, Result};
use crate::resources::resource_type::{ResourceType, name_in};

pub const ANY_TYPE: ResourceType = ResourceType {
    name_field: Some("name"),
    must_be_known: &["private_dns_zone_id", "resource_group_name", "zone_name"],
    ..ResourceType::new("", ResourceKind::Record)
};

pub fn dns_facts(record: &Value, record_type: &str, visibility: Visibility) -> DnsFacts {
    let facts = zone::dns_facts(record, "zone_name", visibility);
    let relative = if record["name"] == "@" {
        Some(DnsName::root())
    } else {
        name_in(&record["name"], Escapes::Decimal)
    };
    DnsFacts {
        record_type: Some(record_type.to_owned()),
        record_name: relative.map(|name| {
            facts
                .zone_name
                .as_ref()
                .map_or_else(|| name.clone(), |zone| name.under(zone))
        }),
        target: name_in(&record["record"], Escapes::Decimal),
        ..facts
    }
}

pub fn decode(
    attributes: Attributes<'_>,
    record_type: &str,
    visibility: Visibility,
) -> Result<Declared> {
    let zone = zone::zone_id(attributes, "zone_name", visibility)?;
    let name = match ResourcePath::parse(attributes.text_ref("id")?).and_then(|path| path.record())
    {
        Some(key) => key.name,
        None => zone
            .full_name(&attributes.required("name")?)
            .ok_or(AttributeError::Shape("name", "a DNS name"))?,
    };
    let key = RecordKey::new(name, record_type, None);
    let details = SetDetails {
        tags: attributes.tags("tags", "tags")?,
        target_resource_id: attributes.text("target_resource_id")?,
        owned_by_service: false,
    };
    let data = details.into_data(
        attributes.integer("ttl")?.unwrap_or(0),
        values(attributes, &key)?,
    );
    Ok(Declared::Record {
        zone_labels: zone.name.self_and_ancestors().count().try_into().ok(),
        zone: ZoneId::Azure(zone).into(),
        set: RecordSet::new(key, data).into(),
        relative: false,
        provider_version: zone::provider_version(attributes),
    })
}

fn values(attributes: Attributes<'_>, key: &RecordKey) -> Result<Vec<String>> {
    match RecordFormat::of(key) {
        _ if key.is("CNAME") => Ok(Vec::from_iter(attributes.optional("record")?)),
        Some(format) if format.has_blocks() => attributes.blocks("record", |block| {
            format.join(|member| block.text(member.argument))
        }),
        _ => attributes.texts("records"),
    }
}
