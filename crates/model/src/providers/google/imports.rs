//! Describes live zones and certificates as Terraform resources.

use serde_json::{Value, json};

use super::{CloudDnsZone, DnsAuthorizationId, GoogleCertificate, LocatedName, as_argument};
use crate::dialect::ImportedObject;
use crate::{LiveObject, ObjectId, ProviderVersion, Role, Settings, ZoneId};

pub fn import(id: &ObjectId, live: &LiveObject, _: ProviderVersion) -> ImportedObject {
    let is_public = matches!(&live.role, Role::Certificate(facts) if facts.publicly_issued);
    let mut resource_type = id.resource_type();
    let mut arguments = match (id, &live.settings) {
        (ObjectId::Zone(ZoneId::CloudDns(id)), Settings::CloudDnsZone(own)) => [
            vec![("project", json!(id.project)), ("name", json!(id.name))],
            zone(own),
        ]
        .concat(),
        (ObjectId::ComputeCertificate(id), Settings::GoogleCertificate(own)) if is_public => vec![
            ("project", json!(id.project)),
            ("name", json!(id.name)),
            ("description", json!(own.description)),
            ("managed", json!({"domains": own.managed.domains})),
        ],
        (ObjectId::ComputeCertificate(id), _) => {
            resource_type = if id.region.is_some() {
                "google_compute_region_ssl_certificate"
            } else {
                "google_compute_ssl_certificate"
            };
            Vec::new()
        }
        (ObjectId::ManagerCertificate(id), Settings::GoogleCertificate(own)) if is_public => {
            manager_certificate(&id.0, own)
        }
        _ => Vec::new(),
    };
    // The provider refuses an empty description.
    arguments.retain(|(_, value)| value != "");
    ImportedObject {
        resource_type,
        arguments,
    }
}

fn zone(zone: &CloudDnsZone) -> Vec<(&'static str, Value)> {
    let mut arguments = vec![
        ("dns_name", json!(zone.dns_name)),
        ("description", json!(zone.description)),
        ("visibility", json!(zone.visibility)),
        ("labels", json!(zone.labels)),
        ("forwarding_config", json!(zone.forwarding_config)),
    ];
    arguments.extend(
        (!zone.dnssec_config.is_off()).then(|| ("dnssec_config", json!(zone.dnssec_config))),
    );
    arguments.extend(
        zone.cloud_logging_config
            .enable_logging
            .then(|| ("cloud_logging_config", json!(zone.cloud_logging_config))),
    );
    for (name, value) in [
        (
            "private_visibility_config",
            json!(zone.private_visibility_config),
        ),
        ("peering_config", json!(zone.peering_config)),
    ] {
        arguments.push((name, as_argument(name, &value, None)));
    }
    arguments
}

fn manager_certificate(id: &LocatedName, own: &GoogleCertificate) -> Vec<(&'static str, Value)> {
    let path = |name: &String| {
        DnsAuthorizationId(LocatedName {
            name: name.clone(),
            ..id.clone()
        })
        .to_string()
    };
    let authorizations = Vec::from_iter(own.managed.dns_authorizations.iter().map(path));
    vec![
        ("project", json!(id.project)),
        ("location", json!(id.location)),
        ("name", json!(id.name)),
        ("description", json!(own.description)),
        ("scope", json!(own.scope)),
        ("labels", json!(own.labels)),
        (
            "managed",
            json!({"domains": own.managed.domains, "dns_authorizations": authorizations}),
        ),
    ]
}
