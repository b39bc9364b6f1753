use jiff::{SignedDuration, Timestamp};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use webpki::EndEntityCert;

use crate::DnsName;

/// A live certificate. Statuses keep their service's spelling, since services add new ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Certificate {
    pub domains: Vec<DnsName>,
    /// Issued and renewed by the cloud's public authority, so neither imported nor private.
    pub publicly_issued: bool,
    /// Uploaded by the user, so the cloud cannot renew it.
    pub imported: bool,
    pub status: String,
    pub renewal_status: String,
    /// The failure reason that the service reports, if any.
    pub failure_reason: String,
    /// The domains that failed validation, or whose validation is holding up a renewal.
    pub failed_domains: Vec<FailedDomain>,
    /// When it was requested. A renewal does not change this.
    pub created: Option<Timestamp>,
    pub valid_from: Option<Timestamp>,
    pub expires: Option<Timestamp>,
    /// Whether it is attached to a service, if the cloud reports that.
    pub in_use: Option<bool>,
    /// Whether the cloud will try to renew it. An exported certificate is eligible without being in use.
    pub eligible_for_renewal: Option<bool>,
    /// The validation CNAMEs that the cloud requires.
    pub validations: Vec<Validation>,
}

/// Who renews a certificate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Renewal {
    /// The cloud renews it.
    Automatic,
    /// The cloud issued it, but will not renew it: it is neither in use nor exported.
    Ineligible,
    /// It was uploaded, so the user must upload a replacement.
    Manual,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FailedDomain {
    pub domain: String,
    /// As the cloud spells it, such as `FAILED_NOT_VISIBLE`.
    pub reason: String,
}

/// The record that proves control of `domain` to a certificate authority.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub domain: DnsName,
    pub record: Cname,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cname {
    pub name: DnsName,
    pub target: DnsName,
}

/// Identifies an uploaded certificate, so that a replacement can be detected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SerialNumber(String);

impl SerialNumber {
    /// Parses hex digits, with or without colons and leading zeros.
    pub fn from_hex(digits: &str) -> Self {
        let digits = digits.replace(':', "").to_ascii_lowercase();
        Self(format!(
            "serial number {:0>1}",
            digits.trim_start_matches('0')
        ))
    }

    /// The serial number of the first certificate in `pem`. Old provider versions stored only a
    /// hash, which gives `None`.
    pub fn from_pem(pem: &str) -> Option<Self> {
        let der = CertificateDer::from_pem_slice(pem.as_bytes()).ok()?;
        let certificate = EndEntityCert::try_from(&der).ok()?;
        let digits = certificate
            .serial()
            .iter()
            .map(|byte| format!("{byte:02x}"));
        Some(Self::from_hex(&String::from_iter(digits)))
    }
}

pub const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(count * 24)
}
