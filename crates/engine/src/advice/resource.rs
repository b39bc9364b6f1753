//! Whole resources, for records that Terraform does not have yet.

use serde_json::{Value, json};
use zonedrift_model::{DnsName, Finding, Provider, ValidationRecord, digest, hcl_string};

use super::shape;
use crate::compare::values_field;
use crate::hcl;

const VALIDATION_TTL: u32 = 300;

/// What identifies a record, as its resource spells it.
struct Identity<'a> {
    provider: Provider,
    zone: &'a str,
    name: &'a DnsName,
    record_type: &'a str,
    set_identifier: Option<&'a str>,
}

pub struct NewResource {
    pub address: String,
    pub hcl: String,
}

pub fn imported(finding: &Finding) -> Option<NewResource> {
    let identity = Identity {
        provider: finding.provider,
        zone: finding.zone.as_deref()?,
        name: finding.name.as_ref()?,
        record_type: finding.record_type.as_ref()?.as_str(),
        set_identifier: finding.set_identifier.as_deref(),
    };
    let id = hcl_string(&identity.import_id()?);
    let NewResource { address, hcl } = identity.resource(shape::actual_arguments(finding))?;
    let import = hcl::block("import", &format!("to = {address}\nid = {id}\n"));
    Some(NewResource {
        address,
        hcl: format!("{import}\n{hcl}"),
    })
}

pub fn validation_record(record: &ValidationRecord) -> Option<NewResource> {
    let ValidationRecord {
        provider,
        zone,
        name,
        ..
    } = record;
    let identity = Identity {
        provider: *provider,
        zone,
        name,
        record_type: "CNAME",
        set_identifier: None,
    };
    let mut arguments = vec![("ttl", VALIDATION_TTL.into()), target(record)];
    // The record may be there with a wrong value. Google's provider replaces it unasked.
    arguments.extend((*provider == Provider::Aws).then(|| ("allow_overwrite", true.into())));
    identity.resource(arguments)
}

pub fn validation_value(record: &ValidationRecord) -> String {
    let (argument, value) = target(record);
    hcl::edit([(argument, &value)])
}

fn target(record: &ValidationRecord) -> (&'static str, Value) {
    (
        values_field(record.provider),
        json!([format!("{}.", record.target)]),
    )
}

impl Identity<'_> {
    fn resource_type(&self) -> &'static str {
        match self.provider {
            Provider::Aws => "aws_route53_record",
            Provider::Google => "google_dns_record_set",
        }
    }

    /// The digest keeps apart names that differ only in what a label cannot hold, and twin zones.
    fn label(&self) -> String {
        let set = self.set_identifier.unwrap_or_default();
        let words = format!(
            "{} {} {set}",
            self.name.as_str().replace('*', "wildcard"),
            self.record_type
        );
        let words = words
            .split(|each: char| !each.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let label = Vec::from_iter(words).join("_").to_ascii_lowercase();
        let digest =
            digest(&[self.zone, self.name.as_str(), self.record_type, set].map(str::as_bytes));
        let start = if label.starts_with(|first: char| first.is_ascii_alphabetic()) {
            ""
        } else {
            "_"
        };
        format!("{start}{label}_{}", &digest[..4])
    }

    fn import_id(&self) -> Option<String> {
        let (
            Self {
                zone, record_type, ..
            },
            name,
        ) = (self, self.name.spelled_for(self.provider));
        Some(match (self.provider, self.set_identifier) {
            (Provider::Aws, None) => format!("{zone}_{}_{record_type}", name.strip_suffix('.')?),
            (Provider::Aws, Some(set)) => {
                format!("{zone}_{}_{record_type}_{set}", name.strip_suffix('.')?)
            }
            (Provider::Google, _) => {
                let (project, zone) = zone.split_once('/')?;
                format!("projects/{project}/managedZones/{zone}/rrsets/{name}/{record_type}")
            }
        })
    }

    fn resource(&self, values: Vec<(&str, Value)>) -> Option<NewResource> {
        let name = self.name.spelled_for(self.provider);
        let mut arguments: Vec<(&str, Value)> = match self.provider {
            Provider::Aws => {
                vec![
                    ("zone_id", self.zone.into()),
                    ("name", name.strip_suffix('.')?.into()),
                ]
            }
            Provider::Google => {
                let (project, zone) = self.zone.split_once('/')?;
                vec![
                    ("project", project.into()),
                    ("managed_zone", zone.into()),
                    ("name", name.into()),
                ]
            }
        };
        arguments.push(("type", self.record_type.into()));
        arguments.extend(
            self.set_identifier
                .map(|set| ("set_identifier", set.into())),
        );
        arguments.extend(values);
        let body = hcl::body(&Vec::from_iter(
            arguments.iter().map(|(name, value)| (*name, value)),
        ));
        let (resource_type, label) = (self.resource_type(), self.label());
        Some(NewResource {
            address: format!("{resource_type}.{label}"),
            hcl: hcl::block(&format!("resource \"{resource_type}\" \"{label}\""), &body),
        })
    }
}
