//! Certificates of Compute Engine and Certificate Manager. Private keys are never read.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::google::{
    ComputeCertificateId, DnsAuthorization, DnsAuthorizationId, GoogleCertificate, LocatedName,
    Managed, ManagerCertificateId,
};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, SerialNumber, Settings};

use super::names::{DEFAULT_PROJECT, google_project, last_segment};
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::pending_certificate;
use crate::resources::resource_type::{ResourceType, cnames_in, parseable_names};

pub const COMPUTE_UPLOADED: ResourceType = ResourceType {
    decode: Some(compute_certificate),
    computed: &["certificate_id", "creation_timestamp"],
    defaulted: &[DEFAULT_PROJECT],
    ..ResourceType::new("google_compute_ssl_certificate", ResourceKind::Certificate)
};

pub const COMPUTE_REGIONAL: ResourceType = ResourceType {
    name: "google_compute_region_ssl_certificate",
    ..COMPUTE_UPLOADED
};

pub const COMPUTE_MANAGED: ResourceType = ResourceType {
    name: "google_compute_managed_ssl_certificate",
    computed: &[
        "certificate_id",
        "creation_timestamp",
        "subject_alternative_names",
    ],
    requested_certificate: |each| {
        Some(pending_certificate(
            each,
            &["managed.domains"],
            "PROVISIONING",
        ))
    },
    ..COMPUTE_UPLOADED
};

pub const MANAGER_CERTIFICATE: ResourceType = ResourceType {
    decode: Some(manager_certificate),
    computed: &["san_dnsnames"],
    computed_within: &[(
        "managed",
        &["authorization_attempt_info", "provisioning_issue", "state"],
    )],
    defaulted: &[DEFAULT_PROJECT],
    secret: &["self_managed"],
    ..ResourceType::new(
        "google_certificate_manager_certificate",
        ResourceKind::Certificate,
    )
};

pub const DNS_AUTHORIZATION: ResourceType = ResourceType {
    decode: Some(dns_authorization),
    name_field: Some("domain"),
    computed: &["dns_resource_record"],
    defaulted: &[DEFAULT_PROJECT],
    dns_facts: authorization_facts,
    ..ResourceType::new(
        "google_certificate_manager_dns_authorization",
        ResourceKind::Other,
    )
};

fn authorization_facts(authorization: &Value) -> DnsFacts {
    let records = &authorization["dns_resource_record"];
    DnsFacts {
        validation_records: cnames_in(records, ["name", "data"], Escapes::Decimal),
        ..DnsFacts::default()
    }
}

fn compute_certificate(attributes: Attributes<'_>) -> Result<Declared> {
    let project = google_project(attributes)?;
    let name = attributes.required("name")?;
    let region = attributes
        .optional("region")?
        .map(|region| last_segment(&region));
    certificate(
        ObjectId::ComputeCertificate(ComputeCertificateId {
            project,
            name,
            region,
        }),
        attributes,
    )
}

fn manager_certificate(attributes: Attributes<'_>) -> Result<Declared> {
    certificate(
        ObjectId::ManagerCertificate(ManagerCertificateId(located_name(attributes)?)),
        attributes,
    )
}

fn dns_authorization(attributes: Attributes<'_>) -> Result<Declared> {
    let authorization = DnsAuthorization {
        domain: attributes.text("domain")?,
        description: attributes.text("description")?,
        labels: attributes.tags("effective_labels", "labels")?,
    };
    let records = attributes.blocks("dns_resource_record", |record| record.text("name"))?;
    let id = ObjectId::DnsAuthorization(DnsAuthorizationId(located_name(attributes)?));
    Ok(Declared::from(DeclaredObject {
        name: authorization.domain.parse().ok(),
        validation_records: parseable_names(&records, Escapes::Decimal),
        ..DeclaredObject::new(id, Settings::DnsAuthorization(authorization))
    }))
}

fn certificate(id: ObjectId, attributes: Attributes<'_>) -> Result<Declared> {
    let managed = attributes.block_or_empty("managed")?;
    let authorizations = managed.texts("dns_authorizations")?;
    let certificate = GoogleCertificate {
        description: attributes.text("description")?,
        managed: Managed {
            domains: managed.texts("domains")?,
            dns_authorizations: authorizations
                .iter()
                .map(|path| last_segment(path))
                .collect(),
            issuance_config: last_segment(&managed.text("issuance_config")?),
        },
        labels: attributes.tags("effective_labels", "labels")?,
        scope: attributes
            .optional("scope")?
            .filter(|scope| scope != "DEFAULT")
            .unwrap_or_default(),
        certificate: SerialNumber::from_pem(attributes.text_ref("certificate")?),
    };
    Ok(Declared::from(DeclaredObject {
        name: certificate
            .managed
            .domains
            .first()
            .and_then(|domain| domain.parse().ok()),
        ..DeclaredObject::new(id, Settings::GoogleCertificate(certificate))
    }))
}

fn located_name(attributes: Attributes<'_>) -> Result<LocatedName> {
    Ok(LocatedName {
        project: google_project(attributes)?,
        location: attributes
            .optional("location")?
            .unwrap_or_else(|| "global".into()),
        name: last_segment(&attributes.required("name")?),
    })
}
