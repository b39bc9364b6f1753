//! `aws_route53_records_exclusive`, which uses the API's field names and keeps TXT values quoted.

use zonedrift_model::plan::ResourceKind;
use zonedrift_model::providers::aws;
use zonedrift_model::{Declared, Escapes, RecordData, RecordKey, RecordSet, Routing};

use super::record::{alias, cidr, geoproximity, ttl};
use super::zone::in_zone;
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::ResourceType;

pub const EXCLUSIVE_LIST: ResourceType = ResourceType {
    decode: Some(records),
    dns_facts: in_zone,
    must_be_known: &["resource_record_set"],
    ..ResourceType::new("aws_route53_records_exclusive", ResourceKind::ExclusiveList)
};

fn records(attributes: Attributes<'_>) -> Result<Declared> {
    Ok(Declared::ExclusiveRecords {
        zone: aws::zone_id(&attributes.required("zone_id")?).into(),
        sets: attributes
            .blocks("resource_record_set", |set| record_set(set).map(Into::into))?
            .into(),
    })
}

fn record_set(set: Attributes<'_>) -> Result<RecordSet> {
    let name = set.dns_name("name", Escapes::Octal)?;
    let key = RecordKey::new(
        name,
        &set.required("type")?,
        set.optional("set_identifier")?.as_deref(),
    );
    let target = set.block("alias_target")?;
    let data = RecordData {
        details: None,
        ttl: ttl(set, target.is_some())?,
        values: set
            .blocks("resource_records", |record| {
                record.text("value").map(Into::into)
            })?
            .into(),
        alias: target
            .map(|block| alias(block, "dns_name", "hosted_zone_id"))
            .transpose()?,
        health_check_id: set.optional("health_check_id")?.map(Into::into),
        routing: routing(set)?.map(Box::new),
    };
    Ok(RecordSet::new(key, data))
}

fn routing(set: Attributes<'_>) -> Result<Option<Routing>> {
    let routing = if let Some(weight) = set.integer("weight")? {
        Routing::Weighted { weight }
    } else if let Some(role) = set.optional("failover")? {
        Routing::Failover { role }
    } else if let Some(region) = set.optional("region")? {
        Routing::Latency { region }
    } else if let Some(block) = set.block("geolocation")? {
        Routing::Geolocation {
            continent: block.text("continent_code")?,
            country: block.text("country_code")?,
            subdivision: block.text("subdivision_code")?,
        }
    } else if let Some(block) = set.block("geoproximity_location")? {
        geoproximity(block)?
    } else if let Some(block) = set.block("cidr_routing_config")? {
        cidr(block)?
    } else if set.flag("multi_value_answer")? {
        Routing::Multivalue(true)
    } else {
        return Ok(None);
    };
    Ok(Some(routing))
}
