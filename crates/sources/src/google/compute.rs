use std::collections::BTreeSet;

use futures_util::TryFutureExt;
use zonedrift_model::settings::{GoogleCertificate, Managed, Settings};
use zonedrift_model::{Certificate, Escapes, LiveObject, Role};

use super::error::classify;
use super::{Project, spelled};
use crate::failure::{Failure, dns_names};

impl Project<'_> {
    pub(crate) async fn compute_certificate(&self, name: &str) -> Result<LiveObject, Failure> {
        let request = self
            .clients()
            .await?
            .ssl_certificates
            .get()
            .set_project(self.id)
            .set_ssl_certificate(name);
        let get = || request.clone().send().map_err(classify("compute.sslCertificates.get"));
        let certificate = self.pacer.call(get).await?;

        let publicly_issued = certificate.managed.is_some();
        let managed = certificate.managed.unwrap_or_default();
        let failures: BTreeSet<String> = (managed.domain_status.iter())
            .map(|(domain, status)| format!("{domain}: {status}"))
            .filter(|line| line.contains(": FAILED"))
            .collect();
        let facts = Certificate {
            domains: Vec::from_iter(dns_names::<BTreeSet<_>>(&managed.domains, Escapes::Decimal)?),
            publicly_issued,
            status: spelled(managed.status),
            failure_reason: Vec::from_iter(failures).join(", "),
            expires: certificate.expire_time.and_then(|time| time.parse().ok()),
            ..Certificate::default()
        };
        let settings = GoogleCertificate {
            description: certificate.description.unwrap_or_default(),
            managed: Managed { domains: managed.domains, dns_authorizations: Vec::new() },
            ..GoogleCertificate::default()
        };
        Ok(LiveObject {
            settings: Settings::GoogleCertificate(settings),
            role: Role::Certificate(facts),
        })
    }
}
