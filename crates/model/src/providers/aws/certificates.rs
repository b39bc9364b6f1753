//! ACM's certificates.

use jiff::SignedDuration;

use crate::dialect::{
    CertificateDialect, CertificateFailure, CertificateStatus, RecordValidation, ValidationMethod,
};
use crate::{Certificate, DnsName, Renewal, Settings, days};

pub const DIALECT: CertificateDialect = CertificateDialect {
    service: "ACM",
    body_field: "certificate_body",
    // Some DNS providers do not allow an underscore in a CNAME's target.
    accepts_target_without_underscore: true,
    status,
    caa_issuers: |_| {
        &[
            "amazon.com",
            "amazontrust.com",
            "awstrust.com",
            "amazonaws.com",
        ]
    },
    validation_method: |_, _| ValidationMethod::OwnRecords,
    expiry_warning,
    record_validation: Some(RecordValidation {
        service: "ACM",
        certificate_type: "aws_acm_certificate",
        id_field: "arn",
        name_fields: ["domain_name", "subject_alternative_names"],
        method_field: "validation_method",
        options_field: "domain_validation_options",
        waiter_fields: ["certificate_arn", "validation_record_fqdns"],
        target_marker: "acm-validations.",
        is_target: is_validation_target,
        known_names_example: KNOWN_NAMES,
        records_example,
    }),
};

const KNOWN_NAMES: &str = r#"# In the aws_acm_certificate: no name may be an attribute of another resource.
domain_name               = "DOMAIN"
subject_alternative_names = ["OTHER_DOMAIN"]

"#;

pub fn is_validation_target(host: &DnsName) -> bool {
    host.is_below("acm-validations.aws")
}

fn status(certificate: &Certificate) -> CertificateStatus {
    let status = certificate.status.as_str();
    let renewal_status = certificate.renewal_status.as_str();
    let failure = match status {
        "EXPIRED" => Some(CertificateFailure::Expired),
        "REVOKED" => Some(CertificateFailure::Revoked),
        "INACTIVE" => Some(CertificateFailure::Inactive),
        "VALIDATION_TIMED_OUT" => Some(CertificateFailure::ValidationTimedOut),
        "FAILED" => Some(CertificateFailure::NotIssued),
        _ => (renewal_status == "FAILED").then_some(CertificateFailure::NotRenewed),
    };
    let renewal = match certificate.eligible_for_renewal {
        _ if certificate.imported => Renewal::Manual,
        // ACM also reports a certificate as ineligible before it is issued.
        Some(false) if status == "ISSUED" => Renewal::Ineligible,
        _ => Renewal::Automatic,
    };
    CertificateStatus {
        failure,
        is_pending: status == "PENDING_VALIDATION",
        will_validate: matches!(status, "ISSUED" | "PENDING_VALIDATION"),
        renewal_is_waiting: renewal_status == "PENDING_VALIDATION",
        // ACM's list also includes domains that are only pending, so it does not imply failure.
        has_failed_domains: false,
        renewal,
    }
}

/// A fifth of the lifetime, up to 30 days. A healthy renewal always starts earlier than that.
fn expiry_warning(certificate: &Certificate, _: &Settings) -> SignedDuration {
    let validity = certificate.valid_from.zip(certificate.expires);
    validity.map_or(days(30), |(from, to)| {
        (to.duration_since(from) / 5).min(days(30))
    })
}

fn records_example(name: &str) -> String {
    format!(
        r#"# In the aws_route53_record, beside its zone_id and ttl. A record that exists needs a `moved` block to its new key.
for_each        = {{ for option in aws_acm_certificate.{name}.domain_validation_options : option.domain_name => option }}
allow_overwrite = true
name            = each.value.resource_record_name
type            = each.value.resource_record_type
records         = [each.value.resource_record_value]
"#
    )
}
