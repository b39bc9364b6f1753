//! Writes with ChangeResourceRecordSets. A DELETE must match the current values exactly, which
//! makes the write a compare-and-swap.

use aws_sdk_route53::error::{BuildError, ProvideErrorMetadata};
use aws_sdk_route53::operation::change_resource_record_sets::ChangeResourceRecordSetsError as Error;
use aws_sdk_route53::types::{
    AliasTarget, Change, ChangeAction, ChangeBatch, CidrRoutingConfig, Coordinates, GeoLocation,
    GeoProximityLocation, ResourceRecord, ResourceRecordSet,
};
use zonedrift_model::{Provider, RecordData, RecordKey, Routing, Swap};

use super::classify;
use super::route53::Route53;
use crate::cloud::WriteError;
use crate::failure::Failure;

impl Route53 {
    pub async fn swap(&self, zone: &str, swaps: &[Swap]) -> Result<(), WriteError> {
        let batch = batch(swaps)
            .map_err(|error| Failure::Refused(format!("cannot make the request: {error}")))?;
        let request = self
            .client
            .change_resource_record_sets()
            .hosted_zone_id(zone)
            .change_batch(batch);
        let send = || async {
            match request.clone().send().await {
                Ok(_) => Ok(Ok(())),
                Err(error) => match error.as_service_error() {
                    Some(Error::InvalidChangeBatch(why)) if !why.messages().is_empty() => {
                        Ok(Err(WriteError::rejected(why.messages().join("; "))))
                    }
                    Some(why @ (Error::InvalidChangeBatch(_) | Error::InvalidInput(_))) => {
                        Ok(Err(WriteError::rejected(super::text(why.message()))))
                    }
                    _ => Err(classify("route53:ChangeResourceRecordSets")(error)),
                },
            }
        };
        self.pacer.retry_if_throttled(&send).await?
    }
}

fn batch(swaps: &[Swap]) -> Result<ChangeBatch, BuildError> {
    let deletions = swaps
        .iter()
        .map(|swap| (ChangeAction::Delete, &swap.key, &swap.before));
    let creations = swaps
        .iter()
        .map(|swap| (ChangeAction::Create, &swap.key, &swap.after));
    let mut batch = ChangeBatch::builder().comment("zonedrift reconcile");
    for (action, key, data) in deletions.chain(creations) {
        if let Some(data) = data {
            batch = batch.changes(
                Change::builder()
                    .action(action)
                    .resource_record_set(record_set(key, data)?)
                    .build()?,
            );
        }
    }
    batch.build()
}

fn record_set(key: &RecordKey, data: &RecordData) -> Result<ResourceRecordSet, BuildError> {
    // Spell the name as Route 53 lists it.
    let name = key.name.spelled_for(Provider::Aws).replace('*', r"\052");
    let mut set = ResourceRecordSet::builder()
        .name(name)
        .r#type(key.record_type.as_str().into())
        .set_set_identifier(key.set_identifier.as_deref().map(Into::into))
        .set_ttl(data.ttl)
        .set_health_check_id(data.health_check_id.as_deref().map(Into::into));
    for value in &data.values {
        set = set.resource_records(ResourceRecord::builder().value(&**value).build()?);
    }
    if let Some(alias) = &data.alias {
        let target = AliasTarget::builder()
            .dns_name(&alias.name)
            .hosted_zone_id(&alias.zone_id);
        set = set.alias_target(
            target
                .evaluate_target_health(alias.evaluate_target_health)
                .build()?,
        );
    }
    let non_empty = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    match data.routing.as_deref() {
        None | Some(Routing::CloudDns(_)) => set,
        Some(Routing::Weighted { weight }) => set.weight(*weight),
        Some(Routing::Failover { role }) => set.failover(role.as_str().into()),
        Some(Routing::Latency { region }) => set.region(region.as_str().into()),
        Some(Routing::Multivalue(enabled)) => set.multi_value_answer(*enabled),
        Some(Routing::Geolocation {
            continent,
            country,
            subdivision,
        }) => set.geo_location(
            GeoLocation::builder()
                .set_continent_code(non_empty(continent))
                .set_country_code(non_empty(country))
                .set_subdivision_code(non_empty(subdivision))
                .build(),
        ),
        Some(Routing::Geoproximity {
            aws_region,
            local_zone_group,
            bias,
            coordinates,
        }) => {
            let point = coordinates.as_ref().map(|point| {
                Coordinates::builder()
                    .latitude(&point.latitude)
                    .longitude(&point.longitude)
                    .build()
            });
            set.geo_proximity_location(
                GeoProximityLocation::builder()
                    .set_aws_region(non_empty(aws_region))
                    .set_local_zone_group(non_empty(local_zone_group))
                    .set_bias(i32::try_from(*bias).ok().filter(|bias| *bias != 0))
                    .set_coordinates(point.transpose()?)
                    .build(),
            )
        }
        Some(Routing::Cidr {
            collection_id,
            location_name,
        }) => set.cidr_routing_config(
            CidrRoutingConfig::builder()
                .collection_id(collection_id)
                .location_name(location_name)
                .build()?,
        ),
    }
    .build()
}
