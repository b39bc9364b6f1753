//! Converts a Route 53 record set into the model's type.

use aws_sdk_route53::types::ResourceRecordSet;
use zonedrift_model::{Alias, Coordinates, Escapes, RecordData, RecordKey, RecordSet, Routing};

use super::text;
use crate::failure::{Failure, dns_name};

pub fn convert(set: ResourceRecordSet) -> Result<RecordSet, Failure> {
    let key = RecordKey::new(
        dns_name(&set.name, Escapes::Octal)?,
        set.r#type.as_str(),
        set.set_identifier(),
    );
    let routing = routing(&set).map(Box::new);
    let alias = set.alias_target.map(|target| {
        Box::new(Alias {
            name: target.dns_name,
            zone_id: target.hosted_zone_id,
            evaluate_target_health: target.evaluate_target_health,
        })
    });
    let data = RecordData {
        details: None,
        ttl: set.ttl.filter(|ttl| alias.is_none() || *ttl != 0),
        values: set
            .resource_records
            .into_iter()
            .flatten()
            .map(|record| record.value.into())
            .collect(),
        alias,
        health_check_id: set.health_check_id.map(Into::into),
        routing,
    };
    Ok(RecordSet {
        key,
        data,
        from_traffic_policy: set.traffic_policy_instance_id.is_some(),
    })
}

/// `None` for simple routing, and also for a routing policy that is newer than the SDK.
fn routing(set: &ResourceRecordSet) -> Option<Routing> {
    Some(if let Some(weight) = set.weight {
        Routing::Weighted { weight }
    } else if let Some(role) = set.failover() {
        Routing::Failover {
            role: role.as_str().to_owned(),
        }
    } else if let Some(region) = set.region() {
        Routing::Latency {
            region: region.as_str().to_owned(),
        }
    } else if let Some(location) = set.geo_location() {
        Routing::Geolocation {
            continent: text(location.continent_code()),
            country: text(location.country_code()),
            subdivision: text(location.subdivision_code()),
        }
    } else if let Some(location) = set.geo_proximity_location() {
        Routing::Geoproximity {
            aws_region: text(location.aws_region()),
            local_zone_group: text(location.local_zone_group()),
            bias: location.bias().unwrap_or(0).into(),
            coordinates: location.coordinates().map(|point| Coordinates {
                latitude: point.latitude.clone(),
                longitude: point.longitude.clone(),
            }),
        }
    } else if let Some(cidr) = set.cidr_routing_config() {
        Routing::Cidr {
            collection_id: cidr.collection_id.clone(),
            location_name: cidr.location_name.clone(),
        }
    } else {
        Routing::Multivalue(set.multi_value_answer.filter(|enabled| *enabled)?)
    })
}
