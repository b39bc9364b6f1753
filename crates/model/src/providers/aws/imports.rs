//! Describes live zones and certificates as Terraform resources.

use serde_json::{Value, json};

use super::{AcmCertificate, Route53Zone};
use crate::dialect::{ImportedObject, as_blocks};
use crate::{Certificate, LiveObject, ObjectId, Provider, ProviderVersion, Role, Settings, Zone};

pub fn import(id: &ObjectId, live: &LiveObject, _: ProviderVersion) -> ImportedObject {
    let arguments = match (&live.settings, &live.role) {
        (Settings::Route53Zone(settings), Role::Zone(facts)) => zone(settings, facts),
        (Settings::AcmCertificate(settings), Role::Certificate(facts)) if facts.publicly_issued => {
            certificate(settings, facts)
        }
        _ => Vec::new(),
    };
    ImportedObject {
        resource_type: id.resource_type(),
        arguments,
    }
}

fn zone(settings: &Route53Zone, zone: &Zone) -> Vec<(&'static str, Value)> {
    let name = zone.name.spelled_for(Provider::Aws);
    // Left out, the comment would become "Managed by Terraform".
    let mut arguments = vec![
        ("name", json!(name.trim_end_matches('.'))),
        ("comment", json!(settings.comment)),
    ];
    arguments.extend(
        zone.delegation_set
            .as_ref()
            .map(|id| ("delegation_set_id", json!(id))),
    );
    arguments.extend(
        zone.private
            .then(|| ("vpc", as_blocks(&json!(settings.vpc), "vpc_id"))),
    );
    arguments
}

fn certificate(settings: &AcmCertificate, certificate: &Certificate) -> Vec<(&'static str, Value)> {
    let method = if certificate.validations.is_empty() {
        "EMAIL"
    } else {
        "DNS"
    };
    let mut arguments = vec![
        ("domain_name", json!(settings.domain_name)),
        ("validation_method", json!(method)),
    ];
    let others = Vec::from_iter(
        settings
            .subject_alternative_names
            .iter()
            .filter(|name| **name != settings.domain_name),
    );
    arguments.extend((!others.is_empty()).then(|| ("subject_alternative_names", json!(others))));
    arguments.extend(
        settings
            .key_algorithm
            .as_ref()
            .map(|name| ("key_algorithm", json!(name.replace('-', "_")))),
    );
    arguments
}
