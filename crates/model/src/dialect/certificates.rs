//! How a provider's certificates are validated and renewed.

use jiff::SignedDuration;

use crate::{Certificate, DnsName, ObjectId, Provider, Renewal, Settings};

pub struct CertificateDialect {
    /// What messages call the service that issues them.
    pub service: &'static str,
    /// The attribute of an uploaded certificate, of which only the serial number is compared.
    pub body_field: &'static str,
    /// The service also accepts a validation CNAME whose target lacks its leading underscore.
    pub accepts_target_without_underscore: bool,
    /// Interprets the service's status strings, which are stored as the service spelled them.
    pub status: fn(&Certificate) -> CertificateStatus,
    /// The CAA issuer names of which any one allows a certificate. The first is recommended.
    pub caa_issuers: fn(&ObjectId) -> &'static [&'static str],
    pub validation_method: fn(&ObjectId, &Settings) -> ValidationMethod,
    /// How long before it expires a certificate is reported, unless the config says otherwise.
    pub expiry_warning: fn(&Certificate, &Settings) -> SignedDuration,
    pub record_validation: Option<RecordValidation>,
}

/// What a certificate's status strings mean.
pub struct CertificateStatus {
    pub failure: Option<CertificateFailure>,
    /// It has not been issued yet.
    pub is_pending: bool,
    /// If a public authority issues it, that will look at DNS again, to issue or to renew it.
    pub will_validate: bool,
    /// A renewal has begun, and waits for some domains to be validated.
    pub renewal_is_waiting: bool,
    /// The cloud has tried to validate some domain, and failed.
    pub has_failed_domains: bool,
    pub renewal: Renewal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CertificateFailure {
    Expired,
    Revoked,
    Inactive,
    ValidationTimedOut,
    /// The cloud has given up.
    NotIssued,
    /// The cloud keeps trying.
    NotIssuedSoFar,
    /// The cloud has given up.
    NotRenewed,
    /// The cloud keeps trying.
    NotRenewedSoFar,
}

/// How a certificate proves control of its domains.
pub enum ValidationMethod {
    /// By the CNAMEs in [`Certificate::validations`]. A domain that has none is not validated by DNS.
    OwnRecords,
    /// By the CNAMEs that these DNS authorizations ask for.
    Authorizations(Vec<ObjectId>),
    /// Each domain must lead to the load balancer.
    Address,
}

/// How a configuration validates a certificate with records that it makes from the certificate's
/// own attributes. `explain` checks plans against this.
pub struct RecordValidation {
    /// As [`CertificateDialect::service`].
    pub service: &'static str,
    pub certificate_type: &'static str,
    /// The certificate's attribute by which other resources refer to it.
    pub id_field: &'static str,
    /// The certificate's first name, and its list of other names.
    pub name_fields: [&'static str; 2],
    /// The argument that is `DNS` for this sort of validation.
    pub method_field: &'static str,
    /// The certificate's attribute that lists the records to make.
    pub options_field: &'static str,
    /// In the resource that waits for validation: the certificate, and the records' names.
    pub waiter_fields: [&'static str; 2],
    /// Every validation record's target holds this, in any of the cloud's partitions.
    pub target_marker: &'static str,
    /// Whether a CNAME with this target is a validation record.
    pub is_target: fn(&DnsName) -> bool,
    /// HCL that gives a certificate names which are known when Terraform plans.
    pub known_names_example: &'static str,
    /// HCL that makes a record for each name of the certificate resource with this name.
    pub records_example: fn(&str) -> String,
}

impl RecordValidation {
    /// Those of all providers, each with its provider.
    pub fn all() -> impl Iterator<Item = (Provider, &'static Self)> + Clone {
        Provider::all().filter_map(|provider| {
            let certificates = provider.dialect().certificates.as_ref()?;
            Some((provider, certificates.record_validation.as_ref()?))
        })
    }
}
