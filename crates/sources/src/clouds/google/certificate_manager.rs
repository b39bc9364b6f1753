//! Reads certificates and DNS authorizations from Certificate Manager.

use std::collections::BTreeSet;

use futures_util::TryFutureExt;
use google_cloud_certificatemanager_v1::model::certificate::managed_certificate::{
    AuthorizationAttemptInfo, authorization_attempt_info::State,
};
use jiff::Timestamp;
use zonedrift_model::providers::google::{
    DnsAuthorization, DnsAuthorizationId, GoogleCertificate, Managed, ManagerCertificateId,
};
use zonedrift_model::{
    Certificate, Cname, Escapes, FailedDomain, LiveObject, Role, Settings, Validation,
};

use super::{Project, enum_name};
use crate::failure::{Failure, dns_name, dns_names};

impl Project<'_> {
    pub(crate) async fn manager_certificate(
        &self,
        id: &ManagerCertificateId,
    ) -> Result<LiveObject, Failure> {
        let client = &self.clients().await?.certificate_manager;
        let request = client.get_certificate().set_name(id.to_string());
        let get = || {
            request
                .clone()
                .send()
                .map_err(self.classify("certificatemanager.certs.get"))
        };
        let certificate = self.pacer.call(get).await?;

        let managed = certificate.managed().cloned();
        // An issuance config means a private CA, which needs no DNS validation.
        let publicly_issued = managed
            .as_ref()
            .is_some_and(|managed| managed.issuance_config.is_empty());
        let imported = managed.is_none();
        let status = enum_name(managed.as_ref().map(|it| &it.state));
        let managed = managed.unwrap_or_default();
        let time = |seconds| Timestamp::from_second(seconds).ok();
        let facts = Certificate {
            domains: Vec::from_iter(dns_names::<BTreeSet<_>>(
                &managed.domains,
                Escapes::Decimal,
            )?),
            publicly_issued,
            imported,
            status,
            failure_reason: enum_name(managed.provisioning_issue.map(|issue| issue.reason)),
            failed_domains: managed
                .authorization_attempt_info
                .iter()
                .filter_map(failed)
                .collect(),
            created: certificate.create_time.and_then(|at| time(at.seconds())),
            expires: certificate.expire_time.and_then(|at| time(at.seconds())),
            ..Certificate::default()
        };
        let settings = GoogleCertificate {
            description: certificate.description,
            managed: Managed {
                dns_authorizations: managed
                    .dns_authorizations
                    .iter()
                    .map(|path| short_name(path))
                    .collect(),
                issuance_config: short_name(&managed.issuance_config),
                domains: managed.domains,
            },
            labels: certificate.labels.into_iter().collect(),
            scope: enum_name(Some(certificate.scope).filter(|scope| *scope != Default::default())),
            certificate: None,
        };
        Ok(LiveObject {
            settings: Settings::GoogleCertificate(settings),
            role: Role::Certificate(facts),
        })
    }

    pub(crate) async fn dns_authorization(
        &self,
        id: &DnsAuthorizationId,
    ) -> Result<LiveObject, Failure> {
        let client = &self.clients().await?.certificate_manager;
        let request = client.get_dns_authorization().set_name(id.to_string());
        let get = || {
            request
                .clone()
                .send()
                .map_err(self.classify("certificatemanager.dnsauthorizations.get"))
        };
        let authorization = self.pacer.call(get).await?;

        // The record's name depends on the authorization's type, so use the name that the API
        // returns.
        let record = authorization
            .dns_resource_record
            .ok_or_else(|| Failure::malformed("it has no DNS record"))?;
        let parse = |name| dns_name(name, Escapes::Decimal);
        let validation = Validation {
            domain: parse(&authorization.domain)?,
            record: Cname {
                name: parse(&record.name)?,
                target: parse(&record.data)?,
            },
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

fn failed(attempt: &AuthorizationAttemptInfo) -> Option<FailedDomain> {
    let reason = attempt.failure_reason.to_string();
    (attempt.state == State::Failed).then(|| FailedDomain {
        domain: attempt.domain.clone(),
        reason,
    })
}

fn short_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_owned()
}
