//! `aws_route53_record`.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::aws;
use zonedrift_model::{
    Alias, Coordinates, Declared, DnsName, Escapes, RecordData, RecordKey, RecordSet, Routing,
};

use super::zone::in_zone;
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::{DefaultValue, ResourceType, name_in, record_facts};

pub const RECORD: ResourceType = ResourceType {
    decode: Some(record),
    name_field: Some("name"),
    computed: &["fqdn"],
    defaulted: &[("allow_overwrite", DefaultValue::Unchanged)],
    // The zone may be in another state, but its name can be derived from a relative record name.
    dns_facts: |record| DnsFacts {
        zone_name: appended(record),
        zone: in_zone(record).zone,
        ..record_facts(record, &record["records"][0], Escapes::Octal)
    },
    overwrites: |record| record["allow_overwrite"] == true,
    ..ResourceType::new("aws_route53_record", ResourceKind::Record)
};

fn record(attributes: Attributes<'_>) -> Result<Declared> {
    // `id` cannot be parsed, since names and set identifiers may contain its `_` separator.
    let short = attributes.text_ref("name")?;
    let relative = attributes.text_ref("fqdn")?.is_empty();
    let name = match (relative, short) {
        (false, _) => attributes.dns_name("fqdn", Escapes::Octal)?,
        (true, "") => DnsName::root(),
        (true, _) => attributes.dns_name("name", Escapes::Octal)?,
    };
    let zone_labels = labels_appended(short, &name).filter(|_| !relative);
    let set_identifier = attributes.optional("set_identifier")?;
    let key = RecordKey::new(
        name,
        &attributes.required("type")?,
        set_identifier.as_deref(),
    );

    let mut values = attributes.texts("records")?;
    if key.is("TXT") || key.is("SPF") {
        // The provider adds the outer quotes when it writes to Route 53, and strips them when it
        // reads.
        values = values.iter().map(|value| format!("\"{value}\"")).collect();
    }
    // When an alias is replaced by values, a refresh adds the values and never clears `alias`.
    let target = attributes.block("alias")?.filter(|_| values.is_empty());
    let alias = target
        .map(|block| alias(block, "name", "zone_id"))
        .transpose()?;
    let data = RecordData {
        ttl: ttl(attributes, alias.is_some())?,
        values: values.into_iter().map(Into::into).collect(),
        alias,
        health_check_id: attributes.optional("health_check_id")?.map(Into::into),
        routing: routing(attributes)?.map(Box::new),
        details: None,
    };
    let zone = aws::zone_id(&attributes.required("zone_id")?);
    Ok(Declared::Record {
        zone: zone.into(),
        set: RecordSet::new(key, data).into(),
        relative,
        zone_labels,
        provider_version: None,
    })
}

/// How many labels the provider appended to a relative name to make the `fqdn`. They are the zone's
/// name.
fn labels_appended(short: &str, fqdn: &DnsName) -> Option<u8> {
    let short: DnsName = short.parse().ok()?;
    let appended = fqdn
        .as_str()
        .strip_prefix(short.as_str())?
        .strip_prefix('.')?;
    (1 + appended.bytes().filter(|byte| *byte == b'.').count())
        .try_into()
        .ok()
}

/// What the provider has added to a record's `name` to make its `fqdn`.
fn appended(record: &Value) -> Option<DnsName> {
    let fqdn = name_in(&record["fqdn"], Escapes::Octal)?;
    if record["name"] == "" {
        return Some(fqdn);
    }
    let short = name_in(&record["name"], Escapes::Octal)?;
    fqdn.as_str()
        .strip_prefix(short.as_str())?
        .strip_prefix('.')?
        .parse()
        .ok()
}

/// An alias record has no TTL, which a state stores as 0.
pub fn ttl(attributes: Attributes<'_>, is_alias: bool) -> Result<Option<i64>> {
    Ok(attributes
        .integer("ttl")?
        .filter(|ttl| !is_alias || *ttl != 0))
}

pub fn alias(
    block: Attributes<'_>,
    name: &'static str,
    zone_id: &'static str,
) -> Result<Box<Alias>> {
    Ok(Box::new(Alias {
        name: block.text(name)?,
        zone_id: aws::zone_id(&block.text(zone_id)?).to_string(),
        evaluate_target_health: block.flag("evaluate_target_health")?,
    }))
}

fn routing(attributes: Attributes<'_>) -> Result<Option<Routing>> {
    let routing = if let Some(block) = attributes.block("weighted_routing_policy")? {
        Routing::Weighted {
            weight: block.integer("weight")?.unwrap_or(0),
        }
    } else if let Some(block) = attributes.block("failover_routing_policy")? {
        Routing::Failover {
            role: block.text("type")?,
        }
    } else if let Some(block) = attributes.block("latency_routing_policy")? {
        Routing::Latency {
            region: block.text("region")?,
        }
    } else if let Some(block) = attributes.block("geolocation_routing_policy")? {
        Routing::Geolocation {
            continent: block.text("continent")?,
            country: block.text("country")?,
            subdivision: block.text("subdivision")?,
        }
    } else if let Some(block) = attributes.block("geoproximity_routing_policy")? {
        geoproximity(block)?
    } else if let Some(block) = attributes.block("cidr_routing_policy")? {
        cidr(block)?
    } else if attributes.flag("multivalue_answer_routing_policy")? {
        Routing::Multivalue(true)
    } else {
        return top_level_routing(attributes);
    };
    Ok(Some(routing))
}

/// Before Terraform 0.7 a policy was an attribute, and an unset weight was -1 or, earlier still, 0.
fn top_level_routing(attributes: Attributes<'_>) -> Result<Option<Routing>> {
    if attributes.optional("set_identifier")?.is_none() {
        return Ok(None);
    }
    if let Some(role) = attributes.optional("failover")? {
        return Ok(Some(Routing::Failover { role }));
    }
    let weight = attributes.integer("weight")?.filter(|weight| *weight >= 0);
    Ok(weight.map(|weight| Routing::Weighted { weight }))
}

pub fn geoproximity(block: Attributes<'_>) -> Result<Routing> {
    let coordinates = block.blocks("coordinates", |point| {
        Ok(Coordinates {
            latitude: point.text("latitude")?,
            longitude: point.text("longitude")?,
        })
    })?;
    Ok(Routing::Geoproximity {
        aws_region: block.text("aws_region")?,
        local_zone_group: block.text("local_zone_group")?,
        bias: block.integer("bias")?.unwrap_or(0),
        coordinates: coordinates.into_iter().next(),
    })
}

pub fn cidr(block: Attributes<'_>) -> Result<Routing> {
    Ok(Routing::Cidr {
        collection_id: block.text("collection_id")?,
        location_name: block.text("location_name")?,
    })
}
