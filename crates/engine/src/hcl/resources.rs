//! Generates `resource` and `import` blocks for what is not in Terraform yet.

use serde_json::{Map, Value};
use zonedrift_model::dialect::ImportedObject;
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{
    LiveObject, ObjectId, Provider, ProviderVersion, RecordKey, RecordType, Tags, ZoneId, digest,
};

use super::{Reference, block, body_with, import_block, is_deeply_unset};
use crate::redact::REDACTED;

pub struct NewResource {
    pub address: String,
    /// Empty if Terraform has to generate it.
    pub body: String,
}

impl NewResource {
    /// `fields` are its compared attributes. `None` if the provider has no resource for its type.
    pub fn record(
        zone: &ZoneId,
        key: &RecordKey,
        fields: &Map<String, Value>,
        version: ProviderVersion,
        zone_reference: Option<&Reference>,
    ) -> Option<Self> {
        let ImportedObject {
            resource_type,
            arguments,
        } = zone.record_resource(key, version)?;
        let values = fields.iter().map(|(field, value)| {
            (
                field.as_str(),
                argument(
                    zone.provider(),
                    Some(&key.record_type),
                    field,
                    value,
                    version,
                ),
            )
        });
        let arguments = Vec::from_iter(
            arguments
                .into_iter()
                .map(|(name, value)| -> (&str, _) { (name, value) })
                .chain(values),
        );
        Some(Self {
            address: format!("{resource_type}.{}", record_label(zone, key)),
            body: body_of(&arguments, zone_reference),
        })
    }

    /// A zone or a certificate.
    pub fn object(
        id: &ObjectId,
        live: &LiveObject,
        tags: Option<&Tags>,
        version: ProviderVersion,
    ) -> Self {
        let provider = id.provider();
        let dialect = provider.dialect();
        let mut imported = (dialect.discovery.import)(id, live, version);
        let (arguments, tags_field) = (&mut imported.arguments, dialect.attributes.tags.field);
        if !arguments.is_empty() {
            arguments.extend(tags.map(|tags| (tags_field, serde_json::json!(tags))));
        }
        for (name, value) in arguments.iter_mut().filter(|(name, _)| *name == tags_field) {
            *value = argument(provider, None, name, value, None);
        }
        arguments.retain(|(_, value)| value.is_string() || !is_deeply_unset(value));
        let mut body = body_of(arguments, None);
        if !body.is_empty() {
            // An argument that we could not read must not make the first apply replace it.
            let mut lifecycle = String::from("prevent_destroy = true\n");
            if tags.is_none() && dialect.attributes.tags.is_read_separately {
                lifecycle += &format!(
                    "# Its tags were not read. Copy them before you remove this.\nignore_changes = [{tags_field}]\n"
                );
            }
            body += &format!("\n{}", block("lifecycle", &lifecycle));
        }
        let name = live.name().map(|name| name.to_string()).unwrap_or_default();
        Self {
            address: format!(
                "{}.{}",
                imported.resource_type,
                label(&id.to_string(), &[&name])
            ),
            body,
        }
    }

    /// `None` if the zone's details were never read.
    pub fn zone(id: &ZoneId, details: &ZoneDetails, version: ProviderVersion) -> Option<Self> {
        Some(Self::object(
            &ObjectId::Zone(id.clone()),
            details.object.as_ref()?,
            details.tags.as_ref(),
            version,
        ))
    }

    pub fn hcl(&self) -> String {
        let (resource_type, name) = self.address.split_once('.').unwrap_or_default();
        block(
            &format!("resource \"{resource_type}\" \"{name}\""),
            &self.body,
        )
    }

    /// With the `import` block that adopts the live resource `id`.
    pub fn imported(&self, id: &str) -> String {
        let import = import_block(&self.address, id);
        if self.body.is_empty() {
            return format!(
                "# Not all of its arguments can be read. `terraform plan -generate-config-out=FILE` writes its block.\n{import}"
            );
        }
        format!("{import}\n{}", self.hcl())
    }
}

fn body_of(arguments: &[(&str, Value)], reference: Option<&Reference>) -> String {
    body_with(
        &Vec::from_iter(arguments.iter().map(|(name, value)| (*name, value))),
        reference,
    )
}

/// The name of a record's resource. A record's id only changes its digest.
pub fn record_label(zone: &ZoneId, key: &RecordKey) -> String {
    let (name, record_type, identifier) = (
        key.name.as_str(),
        key.record_type.as_str(),
        key.set_identifier.as_deref().unwrap_or_default(),
    );
    if zone.provider().has_record_ids() {
        label(&format!("{zone}/{identifier}"), &[name, record_type])
    } else {
        label(&zone.to_string(), &[name, record_type, identifier])
    }
}

/// A resource's name. The digest distinguishes zones with the same name, and records that differ
/// only in characters that a resource name cannot contain.
fn label(id: &str, words: &[&str]) -> String {
    let text = words.join(" ").replace('*', "wildcard");
    let plain = text
        .split(|each: char| !each.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let label = Vec::from_iter(plain).join("_").to_ascii_lowercase();
    let digest = digest(&Vec::from_iter(
        [id].iter().chain(words).map(|word| word.as_bytes()),
    ));
    let starts_with_letter = label.starts_with(|first: char| first.is_ascii_alphabetic());
    let start = if starts_with_letter { "" } else { "_" };
    format!("{start}{label}_{}", &digest[..4])
}

/// Converts a compared field to the shape that its Terraform argument has.
pub fn argument(
    provider: Provider,
    record_type: Option<&RecordType>,
    field: &str,
    value: &Value,
    version: ProviderVersion,
) -> Value {
    let dialect = provider.dialect();
    let tags = &dialect.attributes.tags;
    let is_text = record_type.is_some_and(|own| matches!(own.as_str(), "TXT" | "SPF"));
    if value == REDACTED || value.is_null() {
        value.clone()
    } else if field == dialect.records.values_field && dialect.records.adds_txt_quotes && is_text {
        value
            .as_array()
            .into_iter()
            .flatten()
            .map(without_outer_quotes)
            .collect()
    } else if field == tags.field && value.is_object() {
        let all = value.as_object().into_iter().flatten();
        let settable = all.filter(|(key, _)| !tags.is_reserved(key));
        settable
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    } else {
        (dialect.attributes.as_argument)(field, value, version)
    }
}

fn without_outer_quotes(value: &Value) -> Value {
    let inner = value
        .as_str()
        .and_then(|text| text.strip_prefix('"')?.strip_suffix('"'));
    inner.map_or_else(|| value.clone(), Value::from)
}
