//! `cert_status` and `cert_expiring`: the certificate has failed, or runs out soon.

use jiff::SignedDuration;
use zonedrift_model::{Kind, Provider, Severity};

use super::Pass;
use super::certificates::{Managed, managed};
use crate::draft::Problem;
use crate::options::days;

const LAST_WEEK: SignedDuration = days(7);

pub fn check(pass: &mut Pass<'_>) {
    for certificate in managed(pass.estate) {
        if let Some(problem) = failure(&certificate) {
            pass.raise(certificate.draft(Kind::CertStatus, None), problem);
        } else if let Some(problem) = expiry(pass, &certificate) {
            pass.raise(certificate.draft(Kind::CertExpiring, None), problem);
        }
    }
}

pub fn is_ending(pass: &Pass<'_>, certificate: &Managed<'_>) -> bool {
    failure(certificate).is_some() || expiry(pass, certificate).is_some()
}

fn failure(certificate: &Managed<'_>) -> Option<Problem> {
    let live = certificate.live;
    let date = certificate.expiry_date();
    let until = date.as_ref().map_or(String::new(), |date| format!(", and it expires on {date}"));
    let fix_dns = "Correct its DNS records";
    let replace = "Replace it";
    let (what, remedy) = match live.status.as_str() {
        "EXPIRED" => (
            format!("expired{}", date.map_or(String::new(), |date| format!(" on {date}"))),
            replace,
        ),
        "REVOKED" => ("was revoked".to_owned(), replace),
        "INACTIVE" => ("is inactive".to_owned(), replace),
        "VALIDATION_TIMED_OUT" => (
            "was not validated within 72 hours".to_owned(),
            "Create its validation records, then replace it",
        ),
        "FAILED" | "PROVISIONING_FAILED_PERMANENTLY" => ("could not be issued".to_owned(), replace),
        "PROVISIONING_FAILED" => ("could not be issued so far".to_owned(), fix_dns),
        "RENEWAL_FAILED" => (format!("could not be renewed{until}"), fix_dns),
        _ if live.renewal_status == "FAILED" => (format!("could not be renewed{until}"), replace),
        _ => return None,
    };
    let said = if live.failure_reason.is_empty() { &live.status } else { &live.failure_reason };
    Some(Problem::new(Severity::Critical, format!("The certificate {what} ({said}). {remedy}.")))
}

fn expiry(pass: &Pass<'_>, certificate: &Managed<'_>) -> Option<Problem> {
    let warning = match certificate.id.provider() {
        Provider::Aws => pass.options.aws_expiry_warning,
        Provider::Google => pass.options.google_expiry_warning,
    };
    let left = certificate.time_left(pass.now).filter(|left| *left < warning)?;
    let why = match certificate.live {
        live if !live.publicly_issued => {
            "It is imported or private, so renew it or see that its issuer does"
        }
        live if live.in_use == Some(false) => {
            "ACM renews only what is in use, so attach it or delete it"
        }
        _ => "Its renewal has not gone through, so check how its domains are validated",
    };
    let severity = if left < LAST_WEEK { Severity::Critical } else { Severity::Warning };
    let date = certificate.expiry_date()?;
    Some(Problem::new(severity, format!("The certificate expires on {date}. {why}.")))
}
