use std::collections::BTreeSet;

use futures_util::TryFutureExt;
use jiff::Timestamp;
use zonedrift_model::settings::{DnsAuthorization, GoogleCertificate, Managed, Settings};
use zonedrift_model::{Certificate, Cname, Escapes, GoogleName, LiveObject, Role, Validation};

use super::error::classify;
use super::{Project, spelled};
use crate::failure::{Failure, dns_name, dns_names};

impl Project<'_> {
    pub(crate) async fn manager_certificate(
        &self,
        name: &GoogleName,
    ) -> Result<LiveObject, Failure> {
        let client = &self.clients().await?.certificate_manager;
        let request = client.get_certificate().set_name(name.path("certificates"));
        let get = || request.clone().send().map_err(classify("certificatemanager.certs.get"));
        let certificate = self.pacer.call(get).await?;

        let managed = certificate.managed().cloned();
        // An issuance config names a private authority, which asks nothing of DNS.
        let publicly_issued =
            managed.as_ref().is_some_and(|managed| managed.issuance_config.is_empty());
        let managed = managed.unwrap_or_default();
        let facts = Certificate {
            domains: Vec::from_iter(dns_names::<BTreeSet<_>>(&managed.domains, Escapes::Decimal)?),
            publicly_issued,
            status: managed.state.to_string(),
            failure_reason: spelled(managed.provisioning_issue.map(|issue| issue.reason)),
            expires: certificate
                .expire_time
                .and_then(|time| Timestamp::from_second(time.seconds()).ok()),
            ..Certificate::default()
        };
        let short_names =
            managed.dns_authorizations.iter().filter_map(|path| path.rsplit('/').next());
        let settings = GoogleCertificate {
            description: certificate.description,
            managed: Managed {
                dns_authorizations: short_names.map(str::to_owned).collect(),
                domains: managed.domains,
            },
            labels: certificate.labels.into_iter().collect(),
            scope: spelled(Some(certificate.scope).filter(|scope| *scope != Default::default())),
        };
        Ok(LiveObject {
            settings: Settings::GoogleCertificate(settings),
            role: Role::Certificate(facts),
        })
    }

    pub(crate) async fn dns_authorization(&self, name: &GoogleName) -> Result<LiveObject, Failure> {
        let client = &self.clients().await?.certificate_manager;
        let request = client.get_dns_authorization().set_name(name.path("dnsAuthorizations"));
        let get =
            || request.clone().send().map_err(classify("certificatemanager.dnsauthorizations.get"));
        let authorization = self.pacer.call(get).await?;

        // The record's name depends on the authorization's type, so it is taken and never built.
        let record = authorization
            .dns_resource_record
            .ok_or_else(|| Failure::malformed("it names no record"))?;
        let parse = |name| dns_name(name, Escapes::Decimal);
        let validation = Validation {
            domain: parse(&authorization.domain)?,
            record: Cname { name: parse(&record.name)?, target: parse(&record.data)? },
        };
        let settings = DnsAuthorization {
            domain: authorization.domain,
            description: authorization.description,
            labels: authorization.labels.into_iter().collect(),
        };
        Ok(LiveObject {
            settings: Settings::DnsAuthorization(settings),
            role: Role::Authorization(validation),
        })
    }
}
