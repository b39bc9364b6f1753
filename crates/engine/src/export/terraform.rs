//! A zone as Terraform configuration.

use zonedrift_model::history::PastRecord;
use zonedrift_model::{DnsName, RecordKey, RecordSet, Records};

use super::{Omitted, SENSITIVE, ZoneContents, as_records};
use crate::compare::Fields;
use crate::external_dns::Markers;
use crate::hcl::Reference;
use crate::hcl::resources::{NewResource, record_label};
use crate::options::ExternalDns;

pub fn write<'a>(zone: &'a ZoneContents, external_dns: &ExternalDns) -> (String, Omitted<'a>) {
    let all = as_records(&zone.records);
    let markers = Markers::new(&all, zone.id.provider(), external_dns);
    let (mut kept, mut omitted) = (Vec::new(), Omitted::new());
    for record in &zone.records {
        let key = &record.key;
        if (key.is("NS") || key.is("SOA")) && key.name == zone.name {
            // The cloud creates these with the zone.
        } else if record.version.concealed {
            omitted.push((key, SENSITIVE));
        } else if record.version.from_traffic_policy {
            omitted.push((key, "a traffic policy owns it"));
        } else if all.get(key).is_some_and(RecordSet::is_owned_by_service) {
            omitted.push((key, "another service owns it"));
        } else if zone.id.record_resource(key, None).is_none() {
            omitted.push((key, "the provider has no resource for its type"));
        } else if record.version.data.is_empty_set() {
            omitted.push((key, "it has no values"));
        } else if all.get(key).is_some_and(|set| markers.cover(set)) {
            omitted.push((key, "external-dns owns it"));
        } else {
            kept.push(record);
        }
    }

    let mut blocks = Vec::new();
    let resource = NewResource::zone(&zone.id, &zone.details, zone.provider_version);
    blocks.push(match &resource {
        Some(resource) if zone.still_exists => resource.imported(&zone.id.resource_id()),
        Some(resource) => resource.hcl(),
        None => "# The zone's own settings could not be read, so it has no block here.\n".into(),
    });
    let reference = resource.and_then(|resource| reference_to(zone, &resource));
    let written = Records::new(
        kept.iter()
            .filter_map(|each| all.get(&each.key).cloned())
            .collect::<Vec<RecordSet>>(),
    );
    blocks.extend(
        kept.iter()
            .filter_map(|record| record_blocks(zone, record, reference.as_ref(), &written)),
    );
    (blocks.join("\n"), omitted)
}

/// A zone that is created again gets a new id, so its records refer to its resource.
fn reference_to(zone: &ZoneContents, resource: &NewResource) -> Option<Reference> {
    let dialect = zone.id.provider().dialect();
    let mut arguments = zone
        .id
        .record_resource(&RecordKey::new(zone.name.clone(), "A", None), None)?
        .arguments
        .into_iter();
    let (argument, value) = arguments.find(|(name, _)| *name == dialect.records.zone_field)?;
    Some(Reference {
        argument,
        value: value.as_str()?.to_owned(),
        expression: format!("{}.{}", resource.address, dialect.zones.id_attribute),
    })
}

fn record_blocks(
    zone: &ZoneContents,
    record: &PastRecord,
    reference: Option<&Reference>,
    written: &Records,
) -> Option<String> {
    let (provider, key) = (zone.id.provider(), &record.key);
    let fields = Fields::of_record(provider, key, &record.version.data).into_values();
    let mut resource =
        NewResource::record(&zone.id, key, &fields, zone.provider_version, reference)?;

    // The cloud refuses an alias to a record of its own zone that does not exist yet.
    let alias = record
        .version
        .data
        .alias
        .as_ref()
        .filter(|alias| alias.zone_id == zone.id.to_string());
    let target = alias
        .and_then(|alias| DnsName::parse(&alias.name, provider.escapes()).ok())
        .filter(|target| *target != key.name);
    let targets = target
        .iter()
        .flat_map(|name| written.at(name))
        .filter(|set| set.key.record_type == key.record_type);
    let (resource_type, _) = resource.address.split_once('.')?;
    let addresses = Vec::from_iter(
        targets.map(|set| format!("{resource_type}.{}", record_label(&zone.id, &set.key))),
    );
    if !addresses.is_empty() {
        resource.body += &format!("\ndepends_on = [{}]\n", addresses.join(", "));
    }
    Some(if record.still_exists {
        resource.imported(&zone.id.record_import_id(key))
    } else {
        resource.hcl()
    })
}
