//! What each kind of finding is called, and what it means.

use zonedrift_model::Kind;

pub fn label(kind: &Kind) -> &'static str {
    match kind {
        Kind::Changed => "Changed",
        Kind::Missing => "Missing",
        Kind::Unmanaged => "Unmanaged",
        Kind::Conflict => "Conflict",
        Kind::Delegation => "Broken delegation",
        Kind::Dangling => "Dangling",
        Kind::CertValidation => "Certificate validation",
        Kind::CertCaa => "Certificate CAA",
        Kind::CertStatus => "Certificate failed",
        Kind::CertExpiring => "Certificate expiring",
        Kind::UnmanagedZone => "Unmanaged zone",
        Kind::UnmanagedCertificate => "Unmanaged certificate",
    }
}

pub fn meaning(kind: &Kind) -> &'static str {
    match kind {
        Kind::Changed => {
            "Somebody or something changed it outside Terraform. The next apply may undo that."
        }
        Kind::Missing => {
            "Terraform created it and the cloud no longer has it, so whatever relies on it may be failing."
        }
        Kind::Unmanaged => {
            "It is live in a watched zone, but none of the watched states declares it."
        }
        Kind::UnmanagedZone | Kind::UnmanagedCertificate => {
            "A listing of its account has it, but none of the watched states mentions it."
        }
        Kind::Conflict => {
            "Several resources own one record, so its value depends on which was applied last."
        }
        Kind::Delegation => {
            "Resolvers are not sent to this zone's name servers, so its records may not be the ones that answer."
        }
        Kind::Dangling => {
            "It points at something that is gone. Lookups fail, and whoever claims the target gets the name."
        }
        Kind::CertValidation => {
            "The authority checks DNS before it issues or renews, and that check would fail today."
        }
        Kind::CertCaa => {
            "A CAA record says who may issue for a name, and this certificate's authority is not among them."
        }
        Kind::CertStatus => {
            "The cloud reports that the certificate has failed. Clients may reject it, now or at its expiry."
        }
        Kind::CertExpiring => {
            "The certificate runs out soon and has not been renewed. After that, clients reject it."
        }
    }
}
