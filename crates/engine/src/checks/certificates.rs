//! Shared by the certificate checks: each watched certificate, with its live details.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::dialect::{CertificateDialect, CertificateStatus, ValidationMethod};
use zonedrift_model::{
    Certificate, DnsName, Kind, LiveObject, Need, ObjectId, Part, Role, Severity, days,
};

use super::draft::{Draft, Problem};
use crate::estate::{Estate, Owner};

/// A certificate this close to expiry is being renewed, or soon will be.
const RENEWAL_WINDOW: SignedDuration = days(60);

/// A live certificate, and one resource that declares it, unless it was discovered.
pub struct WatchedCertificate<'a> {
    pub id: &'a ObjectId,
    pub owner: Option<Owner<'a>>,
    pub object: &'a LiveObject,
    pub live: &'a Certificate,
    pub status: CertificateStatus,
    pub dialect: &'static CertificateDialect,
}

/// The certificates that were read successfully. A declared one comes once for each owner.
pub fn watched_certificates<'e, 'a>(
    estate: &'e Estate<'a>,
) -> impl Iterator<Item = WatchedCertificate<'a>> + 'e {
    let claims = estate
        .objects
        .iter()
        .flat_map(|(&id, claims)| claims.iter().map(move |claim| (id, Some(claim.owner))));
    let discovered = estate.discovered_certificates().map(|id| (id, None));
    claims.chain(discovered).filter_map(|(id, owner)| {
        let object = estate.object(id).found()?;
        let Role::Certificate(live) = &object.role else {
            return None;
        };
        let dialect = id.provider().dialect().certificates.as_ref()?;
        Some(WatchedCertificate {
            id,
            owner,
            object,
            live,
            status: (dialect.status)(live),
            dialect,
        })
    })
}

impl<'a> WatchedCertificate<'a> {
    pub fn draft(&self, kind: Kind, domain: Option<&DnsName>) -> Draft<'a> {
        let mut draft = Draft::for_object(kind, self.id);
        match self.owner {
            Some(owner) => draft = draft.owned_by(owner),
            None => drop(draft.needs.insert(Need::AllStates)),
        }
        draft.domain = domain.cloned();
        draft.needing(Part::Object(self.id.clone()))
    }

    /// Accounts collect forgotten certificates, so one that no state declares pages only if it is in use.
    pub fn limit(&self, severity: Severity) -> Severity {
        match (self.owner, self.live.in_use) {
            (Some(_), _) | (None, Some(true)) => severity,
            (None, None) => severity.min(Severity::Warning),
            (None, Some(false)) => Severity::Info,
        }
    }

    /// Whether the certificate authority will check DNS again to issue or renew it.
    pub fn depends_on_dns(&self) -> bool {
        self.live.publicly_issued && self.status.will_validate
    }

    pub fn validation_method(&self) -> ValidationMethod {
        (self.dialect.validation_method)(self.id, &self.object.settings)
    }

    pub fn time_left(&self, now: Timestamp) -> Option<SignedDuration> {
        self.live.expires.map(|expires| expires.duration_since(now))
    }

    /// A date, not a count of days, so that the message does not change each midnight.
    pub fn expiry_date(&self) -> Option<String> {
        self.live
            .expires
            .map(|expires| expires.strftime("%Y-%m-%d").to_string())
    }

    /// A problem that blocks issuance or renewal. The message gives the consequence, cause and fix.
    pub fn blocked(&self, now: Timestamp, cause: &str, remedy: &str) -> Problem {
        let consequence = match self.expiry_date() {
            _ if self.status.is_pending => "The certificate will not be issued".to_owned(),
            Some(date) => format!("The certificate will not renew, and expires on {date}"),
            None => "The certificate will not renew".to_owned(),
        };
        let urgent = self.status.is_pending
            || self
                .time_left(now)
                .is_some_and(|left| left < RENEWAL_WINDOW);
        let severity = if urgent {
            Severity::Critical
        } else {
            Severity::Warning
        };
        Problem::new(
            self.limit(severity),
            format!("{consequence}: {cause}. {remedy}."),
        )
    }
}
