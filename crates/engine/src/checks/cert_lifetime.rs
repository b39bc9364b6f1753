//! `cert_status` and `cert_expiring`: the certificate has failed, or expires soon.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::dialect::CertificateFailure;
use zonedrift_model::{Certificate, Kind, Renewal, Severity, days, listed};

use super::certificates::{WatchedCertificate, watched_certificates};
use super::checker::Checker;
use super::draft::Problem;
use crate::options::Options;

const CRITICAL_WITHIN: SignedDuration = days(7);
/// A cloud may report a new certificate's domains as failed until their DNS records have
/// propagated.
const TIME_TO_PROVISION: SignedDuration = days(1);

pub fn check(checker: &mut Checker<'_>) {
    for certificate in watched_certificates(checker.estate) {
        if let Some((kind, problem)) = find_problem(checker, &certificate) {
            let renewal = Some(certificate.status.renewal);
            checker.report(
                certificate.draft(kind, None),
                Problem {
                    renewal,
                    severity: certificate.limit(problem.severity),
                    ..problem
                },
            );
        }
    }
}

/// The certificate's failure or, if there is none, its upcoming expiry.
pub fn find_problem(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
) -> Option<(Kind, Problem)> {
    let failed = failure(certificate, checker.now).map(|problem| (Kind::CertStatus, problem));
    failed.or_else(|| Some((Kind::CertExpiring, expiry(checker, certificate)?)))
}

fn failure(certificate: &WatchedCertificate<'_>, now: Timestamp) -> Option<Problem> {
    let live = certificate.live;
    let date = certificate.expiry_date();
    let until = date
        .as_ref()
        .map_or(String::new(), |date| format!(", and it expires on {date}"));
    let had_time_to_provision = live
        .created
        .is_none_or(|at| now.duration_since(at) >= TIME_TO_PROVISION);
    let fix_dns = "Correct its DNS records, and the cloud tries again";
    let replace = "Replace it";
    let (what, remedy) = match certificate.status.failure {
        Some(CertificateFailure::Expired) => (
            format!(
                "expired{}",
                date.map_or(String::new(), |date| format!(" on {date}"))
            ),
            replace,
        ),
        Some(CertificateFailure::Revoked) => ("was revoked".to_owned(), replace),
        Some(CertificateFailure::Inactive) => ("is inactive".to_owned(), replace),
        Some(CertificateFailure::ValidationTimedOut) => (
            "was not validated within 72 hours".to_owned(),
            "Create its validation records, then replace it",
        ),
        Some(CertificateFailure::NotIssued) => ("could not be issued".to_owned(), replace),
        Some(CertificateFailure::NotIssuedSoFar) => {
            ("could not be issued so far".to_owned(), fix_dns)
        }
        Some(CertificateFailure::NotRenewedSoFar) => {
            (format!("could not be renewed{until}"), fix_dns)
        }
        Some(CertificateFailure::NotRenewed) => (
            format!("could not be renewed{until}"),
            "Correct the cause, then replace it",
        ),
        None if certificate.status.has_failed_domains && had_time_to_provision => {
            (format!("fails validation{until}"), fix_dns)
        }
        None => return None,
    };
    let reasons = reasons(live).unwrap_or_else(|| live.status.clone());
    Some(Problem::new(
        Severity::Critical,
        format!("The certificate {what} ({reasons}). {remedy}."),
    ))
}

/// The failure reasons that the cloud reports, for the certificate and for each domain.
fn reasons(live: &Certificate) -> Option<String> {
    let domains = live
        .failed_domains
        .iter()
        .map(|each| format!("{}: {}", each.domain, each.reason));
    let overall = Some(live.failure_reason.clone()).filter(|reason| !reason.is_empty());
    let reasons = Vec::from_iter(overall.into_iter().chain(domains));
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

fn expiry(checker: &Checker<'_>, certificate: &WatchedCertificate<'_>) -> Option<Problem> {
    let live = certificate.live;
    let left = certificate.time_left(checker.now)?;
    let is_waiting = certificate.status.renewal_is_waiting;
    if !is_waiting && left >= warning_period(certificate, checker.options) {
        return None;
    }
    let service = certificate.dialect.service;
    let why = match certificate.status.renewal {
        _ if is_waiting => waiting_for(service, live),
        Renewal::Manual => {
            "The cloud does not renew an uploaded certificate, so upload a new one".into()
        }
        Renewal::Ineligible => {
            format!(
                "{service} will not renew it, since it is neither in use nor exported. Attach it, or delete it if nothing needs it"
            )
        }
        Renewal::Automatic if live.publicly_issued => {
            "Its renewal has not gone through, so check how its domains are validated".into()
        }
        Renewal::Automatic => {
            "Its renewal has not gone through, so check its private authority".into()
        }
    };
    let severity = if left < CRITICAL_WITHIN {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let date = certificate.expiry_date()?;
    Some(Problem::new(
        severity,
        format!("The certificate expires on {date}. {why}."),
    ))
}

fn waiting_for(service: &str, live: &Certificate) -> String {
    let mut domains = listed(live.failed_domains.iter().map(|each| &each.domain));
    if domains.is_empty() {
        domains = "its domains".into();
    }
    let reason = match live.failure_reason.as_str() {
        "" => String::new(),
        reason => format!(" ({reason})"),
    };
    format!(
        "{service} is waiting to validate {domains} before it renews{reason}. Check the validation records, or answer its email"
    )
}

fn warning_period(certificate: &WatchedCertificate<'_>, options: &Options) -> SignedDuration {
    let configured = options
        .expiry_warnings
        .get(&certificate.id.provider())
        .copied();
    configured.unwrap_or_else(|| {
        (certificate.dialect.expiry_warning)(certificate.live, &certificate.object.settings)
    })
}
