//! Reads Compute Engine SSL certificates, global and regional.

use std::collections::BTreeSet;

use futures_util::TryFutureExt;
use google_cloud_compute_v1::model::SslCertificate;
use zonedrift_model::providers::google::{GoogleCertificate, Managed};
use zonedrift_model::{
    Certificate, Escapes, FailedDomain, LiveObject, Role, SerialNumber, Settings,
};

use super::{Project, enum_name};
use crate::failure::{Failure, dns_names};

impl Project<'_> {
    pub(crate) async fn compute_certificate(
        &self,
        name: &str,
        region: Option<&str>,
    ) -> Result<LiveObject, Failure> {
        let clients = self.clients().await?;
        let Some(region) = region else {
            let request = clients
                .ssl_certificates
                .get()
                .set_project(self.id)
                .set_ssl_certificate(name);
            let get = || {
                request
                    .clone()
                    .send()
                    .map_err(self.classify("compute.sslCertificates.get"))
            };
            return convert(self.pacer.call(get).await?);
        };
        let request = clients.region_ssl_certificates.get().set_project(self.id);
        let request = request.set_region(region).set_ssl_certificate(name);
        let get = || {
            request
                .clone()
                .send()
                .map_err(self.classify("compute.regionSslCertificates.get"))
        };
        convert(self.pacer.call(get).await?)
    }
}

fn convert(certificate: SslCertificate) -> Result<LiveObject, Failure> {
    let imported = certificate.managed.is_none();
    let managed = certificate.managed.unwrap_or_default();
    let statuses = managed
        .domain_status
        .iter()
        .map(|(domain, status)| FailedDomain {
            domain: domain.clone(),
            reason: status.to_string(),
        });
    let failed = BTreeSet::from_iter(statuses.filter(|each| each.reason.starts_with("FAILED")));
    let facts = Certificate {
        domains: Vec::from_iter(dns_names::<BTreeSet<_>>(
            &managed.domains,
            Escapes::Decimal,
        )?),
        publicly_issued: !imported,
        imported,
        status: enum_name(managed.status),
        failed_domains: Vec::from_iter(failed),
        created: certificate
            .creation_timestamp
            .and_then(|time| time.parse().ok()),
        expires: certificate.expire_time.and_then(|time| time.parse().ok()),
        ..Certificate::default()
    };
    let pem = certificate.certificate.filter(|_| imported);
    let settings = GoogleCertificate {
        description: certificate.description.unwrap_or_default(),
        managed: Managed {
            domains: managed.domains,
            ..Managed::default()
        },
        certificate: pem.as_deref().and_then(SerialNumber::from_pem),
        ..GoogleCertificate::default()
    };
    Ok(LiveObject {
        settings: Settings::GoogleCertificate(settings),
        role: Role::Certificate(facts),
    })
}
