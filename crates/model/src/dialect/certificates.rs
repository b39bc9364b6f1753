//! How a provider's certificates are validated and renewed.

use jiff::SignedDuration;

use crate::{Certificate, DnsName, ObjectId, Provider, Renewal, Settings};

/// Provider-specific facts about certificates.
pub struct CertificateDialect {
    /// The name of the issuing service, for use in messages.
    pub service: &'static str,
    /// The attribute that holds an uploaded certificate. Only its serial number is compared.
    pub body_field: &'static str,
    /// The service also accepts a validation CNAME whose target lacks its leading underscore.
    pub accepts_target_without_underscore: bool,
    /// Interprets the service's status strings, which are stored as the service spelled them.
    pub status: fn(&Certificate) -> CertificateStatus,
    /// The CAA issuer names that allow the certificate. Any one is enough; advice suggests the
    /// first.
    pub caa_issuers: fn(&ObjectId) -> &'static [&'static str],
    pub validation_method: fn(&ObjectId, &Settings) -> ValidationMethod,
    /// How long before expiry to report a certificate, unless the config overrides it.
    pub expiry_warning: fn(&Certificate, &Settings) -> SignedDuration,
    pub record_validation: Option<RecordValidation>,
}

/// What a certificate's status strings mean.
pub struct CertificateStatus {
    pub failure: Option<CertificateFailure>,
    /// It has not been issued yet.
    pub is_pending: bool,
    /// If it is publicly issued, the certificate authority will check DNS again to issue or renew
    /// it.
    pub will_validate: bool,
    /// A renewal has begun, and waits for some domains to be validated.
    pub renewal_is_waiting: bool,
    /// The cloud has tried to validate some domain, and failed.
    pub has_failed_domains: bool,
    pub renewal: Renewal,
}

/// Why a certificate is unusable, or is not being issued or renewed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CertificateFailure {
    Expired,
    Revoked,
    Inactive,
    ValidationTimedOut,
    /// The failure is permanent.
    NotIssued,
    /// The cloud is still retrying.
    NotIssuedSoFar,
    /// The failure is permanent.
    NotRenewed,
    /// The cloud is still retrying.
    NotRenewedSoFar,
}

/// How a certificate proves control of its domains.
pub enum ValidationMethod {
    /// By the CNAMEs in [`Certificate::validations`]. A domain that has none is not validated by DNS.
    OwnRecords,
    /// By the CNAMEs that these DNS authorizations ask for.
    Authorizations(Vec<ObjectId>),
    /// Each domain must resolve to the load balancer.
    Address,
}

/// Describes the Terraform pattern in which validation records are built from the certificate's own
/// attributes. `explain` checks plans against this.
pub struct RecordValidation {
    /// The same as [`CertificateDialect::service`].
    pub service: &'static str,
    pub certificate_type: &'static str,
    /// The certificate's attribute by which other resources refer to it.
    pub id_field: &'static str,
    /// The arguments for the primary domain and for the alternative names.
    pub name_fields: [&'static str; 2],
    /// The argument that is set to `DNS` to choose DNS validation.
    pub method_field: &'static str,
    /// The certificate's attribute that lists the required validation records.
    pub options_field: &'static str,
    /// The arguments of the resource that waits for validation: the certificate, and the record
    /// names.
    pub waiter_fields: [&'static str; 2],
    /// A substring of every validation record's target, in all of the cloud's partitions.
    pub target_marker: &'static str,
    /// Whether a CNAME with this target is a validation record.
    pub is_target: fn(&DnsName) -> bool,
    /// Example HCL for a certificate whose domain names are known at plan time.
    pub known_names_example: &'static str,
    /// Example HCL that creates one validation record per domain, given the certificate resource's
    /// name.
    pub records_example: fn(&str) -> String,
}

impl RecordValidation {
    /// Every provider that validates certificates this way, with its description.
    pub fn all() -> impl Iterator<Item = (Provider, &'static Self)> + Clone {
        Provider::all().filter_map(|provider| {
            let certificates = provider.dialect().certificates.as_ref()?;
            Some((provider, certificates.record_validation.as_ref()?))
        })
    }
}
