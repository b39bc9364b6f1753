//! `cert_status` and `cert_expiring`: the certificate has failed, or runs out soon.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::settings::Settings;
use zonedrift_model::{Certificate, Kind, Provider, Renewal, Severity, listed};

use super::Pass;
use super::certificates::{Managed, managed};
use crate::Options;
use crate::draft::Problem;
use crate::options::days;

const LAST_WEEK: SignedDuration = days(7);
/// Google reports a new certificate's domains as failed until their DNS has spread.
const TIME_TO_PROVISION: SignedDuration = days(1);

pub fn check(pass: &mut Pass<'_>) {
    for certificate in managed(pass.estate) {
        if let Some((kind, problem)) = judge(pass, &certificate) {
            let renewal = Some(certificate.live.renewal());
            pass.raise(
                certificate.draft(kind, None),
                Problem { renewal, ..problem },
            );
        }
    }
}

pub fn judge(pass: &Pass<'_>, certificate: &Managed<'_>) -> Option<(Kind, Problem)> {
    let failed = failure(certificate, pass.now).map(|problem| (Kind::CertStatus, problem));
    failed.or_else(|| Some((Kind::CertExpiring, expiry(pass, certificate)?)))
}

fn failure(certificate: &Managed<'_>, now: Timestamp) -> Option<Problem> {
    let live = certificate.live;
    let date = certificate.expiry_date();
    let until = date
        .as_ref()
        .map_or(String::new(), |date| format!(", and it expires on {date}"));
    let is_settled = live
        .created
        .is_none_or(|at| now.duration_since(at) >= TIME_TO_PROVISION);
    let has_failed_domain =
        certificate.id.provider() == Provider::Google && !live.failed_domains.is_empty();
    let fix_dns = "Correct its DNS records, and the cloud tries again";
    let replace = "Replace it";
    let (what, remedy) = match live.status.as_str() {
        "EXPIRED" => (
            format!(
                "expired{}",
                date.map_or(String::new(), |date| format!(" on {date}"))
            ),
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
        _ if live.renewal_status == "FAILED" => (
            format!("could not be renewed{until}"),
            "Correct the cause, then replace it",
        ),
        _ if has_failed_domain && is_settled => (format!("fails validation{until}"), fix_dns),
        _ => return None,
    };
    let reasons = reasons(live).unwrap_or_else(|| live.status.clone());
    Some(Problem::new(
        Severity::Critical,
        format!("The certificate {what} ({reasons}). {remedy}."),
    ))
}

/// What the cloud says is wrong, for the whole certificate and for each domain.
fn reasons(live: &Certificate) -> Option<String> {
    let domains = live
        .failed_domains
        .iter()
        .map(|each| format!("{}: {}", each.domain, each.reason));
    let overall = Some(live.failure_reason.clone()).filter(|reason| !reason.is_empty());
    let reasons = Vec::from_iter(overall.into_iter().chain(domains));
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

fn expiry(pass: &Pass<'_>, certificate: &Managed<'_>) -> Option<Problem> {
    let (live, left) = (certificate.live, certificate.time_left(pass.now)?);
    let is_waiting = live.renewal_status == "PENDING_VALIDATION";
    if !is_waiting && left >= warning_period(certificate, pass.options) {
        return None;
    }
    let why = match live.renewal() {
        _ if is_waiting => waiting_for(live),
        Renewal::Manual => "The cloud does not renew an uploaded certificate, so upload a new one".into(),
        Renewal::Ineligible => {
            "ACM will not renew it, since it is neither in use nor exported. Attach it, or delete it if nothing needs it".into()
        }
        Renewal::Automatic if live.publicly_issued => {
            "Its renewal has not gone through, so check how its domains are validated".into()
        }
        Renewal::Automatic => "Its renewal has not gone through, so check its private authority".into(),
    };
    let severity = if left < LAST_WEEK {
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

fn waiting_for(live: &Certificate) -> String {
    let mut domains = listed(live.failed_domains.iter().map(|each| &each.domain));
    if domains.is_empty() {
        domains = "its domains".into();
    }
    let reason = match live.failure_reason.as_str() {
        "" => String::new(),
        reason => format!(" ({reason})"),
    };
    format!(
        "ACM is waiting to validate {domains} before it renews{reason}. Check the validation records, or answer its email"
    )
}

/// A fifth of the lifetime, since every healthy renewal begins earlier than that.
fn warning_period(certificate: &Managed<'_>, options: &Options) -> SignedDuration {
    let live = certificate.live;
    let Settings::GoogleCertificate(google) = &certificate.object.settings else {
        let lifetime = live
            .valid_from
            .zip(live.expires)
            .map(|(from, to)| to.duration_since(from));
        let usual = lifetime.map_or(days(30), |lifetime| (lifetime / 5).min(days(30)));
        return options.aws_expiry_warning.unwrap_or(usual);
    };
    // Google does not say when it issued a certificate, so this is the shortest of each sort.
    options.google_expiry_warning.unwrap_or(if live.imported {
        days(21)
    } else if !google.managed.issuance_config.is_empty() {
        days(21) / 5
    } else if google.scope == "EDGE_CACHE" {
        days(30) / 5
    } else {
        days(45) / 5
    })
}
