//! A zone as Terraform configuration.

use zonedrift_model::history::PastRecord;
use zonedrift_model::{DnsName, RecordSet, Records};

use super::{Omitted, SENSITIVE, ZoneContents, as_records};
use crate::compare::Fields;
use crate::external_dns::Markers;
use crate::hcl::Reference;
use crate::hcl::resources::{NewResource, argument, record_address};
use crate::options::ExternalDns;

pub fn write<'a>(zone: &'a ZoneContents, external_dns: &ExternalDns) -> (String, Omitted<'a>) {
    let all = as_records(&zone.records);
    let markers = Markers::new(&all, zone.id.provider().escapes(), external_dns);
    let (mut kept, mut omitted) = (Vec::new(), Omitted::new());
    for record in &zone.records {
        let key = &record.key;
        if (key.is("NS") || key.is("SOA")) && key.name == zone.name {
            // The cloud creates these with the zone.
        } else if record.version.concealed {
            omitted.push((key, SENSITIVE));
        } else if record.version.from_traffic_policy {
            omitted.push((key, "a traffic policy owns it"));
        } else if all.get(key).is_some_and(|set| markers.cover(set)) {
            omitted.push((key, "external-dns owns it"));
        } else {
            kept.push(record);
        }
    }

    let mut blocks = Vec::new();
    let resource = NewResource::zone(&zone.id, &zone.details);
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
            .map(|record| record_blocks(zone, record, reference.as_ref(), &written)),
    );
    (blocks.join("\n"), omitted)
}

/// A zone that is created again gets a new id, so its records refer to its resource.
fn reference_to(zone: &ZoneContents, resource: &NewResource) -> Option<Reference> {
    let dialect = zone.id.provider().dialect();
    let mut arguments = zone.id.record_arguments(&zone.name).into_iter();
    let (argument, value) = arguments.find(|(name, _)| *name == dialect.records.zone_field)?;
    Some(Reference {
        argument,
        value,
        expression: format!("{}.{}", resource.address, dialect.zones.id_attribute),
    })
}

fn record_blocks(
    zone: &ZoneContents,
    record: &PastRecord,
    reference: Option<&Reference>,
    written: &Records,
) -> String {
    let (provider, key) = (zone.id.provider(), &record.key);
    let fields = Fields::of_record(provider, key, &record.version.data).into_values();
    let values = fields.iter().map(|(field, value)| {
        (
            field.as_str(),
            argument(provider, Some(&key.record_type), field, value),
        )
    });
    let mut resource = NewResource::record(&zone.id, key, values.collect(), reference);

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
    let addresses = Vec::from_iter(targets.map(|set| record_address(&zone.id, &set.key)));
    if !addresses.is_empty() {
        resource.body += &format!("\ndepends_on = [{}]\n", addresses.join(", "));
    }
    if record.still_exists {
        resource.imported(&zone.id.record_import_id(key))
    } else {
        resource.hcl()
    }
}
