//! The certificates of Compute Engine and of Certificate Manager.

use jiff::SignedDuration;

use super::ids::{DnsAuthorizationId, LocatedName, ManagerCertificateId};
use crate::dialect::{CertificateDialect, CertificateFailure, CertificateStatus, ValidationMethod};
use crate::{Certificate, ObjectId, Renewal, Settings, days};

pub const DIALECT: CertificateDialect = CertificateDialect {
    service: "Google",
    body_field: "certificate",
    accepts_target_without_underscore: false,
    status,
    caa_issuers,
    validation_method,
    expiry_warning,
    record_validation: None,
};

fn status(certificate: &Certificate) -> CertificateStatus {
    let status = certificate.status.as_str();
    CertificateStatus {
        failure: match status {
            "FAILED" | "PROVISIONING_FAILED_PERMANENTLY" => Some(CertificateFailure::NotIssued),
            "PROVISIONING_FAILED" => Some(CertificateFailure::NotIssuedSoFar),
            "RENEWAL_FAILED" => Some(CertificateFailure::NotRenewedSoFar),
            _ => None,
        },
        is_pending: matches!(status, "PROVISIONING" | "PROVISIONING_FAILED")
            || status == "FAILED" && certificate.expires.is_none(),
        will_validate: status != "PROVISIONING_FAILED_PERMANENTLY",
        renewal_is_waiting: false,
        has_failed_domains: !certificate.failed_domains.is_empty(),
        renewal: if certificate.imported {
            Renewal::Manual
        } else {
            Renewal::Automatic
        },
    }
}

fn caa_issuers(id: &ObjectId) -> &'static [&'static str] {
    let is_regional = matches!(id, ObjectId::ManagerCertificate(id) if id.0.location != "global");
    if is_regional {
        &["pki.goog"]
    } else {
        &["pki.goog", "letsencrypt.org"]
    }
}

/// An authorization is always in its certificate's project and location.
fn validation_method(id: &ObjectId, settings: &Settings) -> ValidationMethod {
    if let ObjectId::ManagerCertificate(ManagerCertificateId(own)) = id
        && let Settings::GoogleCertificate(settings) = settings
        && !settings.managed.dns_authorizations.is_empty()
    {
        let names = settings.managed.dns_authorizations.iter().cloned();
        let ids = names.map(|name| {
            DnsAuthorizationId(LocatedName {
                name,
                ..own.clone()
            })
        });
        ValidationMethod::Authorizations(ids.map(ObjectId::DnsAuthorization).collect())
    } else {
        ValidationMethod::Address
    }
}

/// Google does not report the issue date, so this uses a fifth of the shortest lifetime for each
/// kind of certificate.
fn expiry_warning(certificate: &Certificate, settings: &Settings) -> SignedDuration {
    match settings {
        _ if certificate.imported => days(21),
        Settings::GoogleCertificate(own) if !own.managed.issuance_config.is_empty() => days(21) / 5,
        Settings::GoogleCertificate(own) if own.scope == "EDGE_CACHE" => days(30) / 5,
        _ => days(45) / 5,
    }
}
