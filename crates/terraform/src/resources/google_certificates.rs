//! Certificates of Compute Engine and Certificate Manager. Private keys are never read.

use zonedrift_model::settings::{DnsAuthorization, GoogleCertificate, Managed, Settings};
use zonedrift_model::{Declared, DeclaredObject, Escapes, GoogleName, ObjectId, SerialNumber};

use super::{google_project, last_segment, parseable_names};
use crate::attributes::{Attributes, Result};

pub fn compute_certificate(attributes: Attributes<'_>) -> Result<Declared> {
    let (project, name) = (google_project(attributes)?, attributes.required("name")?);
    let region = attributes
        .optional("region")?
        .map(|region| last_segment(&region));
    certificate(
        ObjectId::ComputeCertificate {
            project,
            name,
            region,
        },
        attributes,
    )
}

pub fn manager_certificate(attributes: Attributes<'_>) -> Result<Declared> {
    certificate(
        ObjectId::ManagerCertificate(located_name(attributes)?),
        attributes,
    )
}

pub fn dns_authorization(attributes: Attributes<'_>) -> Result<Declared> {
    let authorization = DnsAuthorization {
        domain: attributes.text("domain")?,
        description: attributes.text("description")?,
        labels: attributes.tags("effective_labels", "labels")?,
    };
    let records = attributes.blocks("dns_resource_record", |record| record.text("name"))?;
    let id = ObjectId::DnsAuthorization(located_name(attributes)?);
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
        certificate: SerialNumber::from_pem(attributes.spelling("certificate")?),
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

fn located_name(attributes: Attributes<'_>) -> Result<GoogleName> {
    Ok(GoogleName {
        project: google_project(attributes)?,
        location: attributes
            .optional("location")?
            .unwrap_or_else(|| "global".into()),
        name: last_segment(&attributes.required("name")?),
    })
}
