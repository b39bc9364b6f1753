//! What the certificate checks share: each managed certificate, as its cloud sees it today.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{
    Certificate, DnsName, Kind, LiveObject, ObjectId, Part, Provider, Role, Severity, Subject,
};

use crate::Estate;
use crate::draft::{Draft, Problem};
use crate::estate::{Owner, Seen};
use crate::options::days;

/// Within this of expiry, a renewal has begun or is about to.
const RENEWAL_WINDOW: SignedDuration = days(60);

pub struct Managed<'a> {
    pub id: &'a ObjectId,
    pub owner: Owner<'a>,
    pub object: &'a LiveObject,
    pub live: &'a Certificate,
}

pub fn managed<'e, 'a>(estate: &'e Estate<'a>) -> impl Iterator<Item = Managed<'a>> + 'e {
    estate.objects.iter().flat_map(|(&id, claims)| {
        let found = match estate.object(id) {
            Seen::Found(
                object @ LiveObject {
                    role: Role::Certificate(live),
                    ..
                },
            ) => Some((object, live)),
            _ => None,
        };
        claims.iter().filter_map(move |claim| {
            found.map(|(object, live)| Managed {
                id,
                owner: claim.owner,
                object,
                live,
            })
        })
    })
}

impl<'a> Managed<'a> {
    pub fn draft(&self, kind: Kind, domain: Option<&DnsName>) -> Draft<'a> {
        let mut draft = Draft::new(kind, Subject::Object(self.id.clone())).owned_by(self.owner);
        draft.domain = domain.cloned();
        draft.needing(Part::Object(self.id.clone()))
    }

    /// Whether its authority will look at DNS again, to issue or to renew it.
    pub fn depends_on_dns(&self) -> bool {
        let status = self.live.status.as_str();
        self.live.publicly_issued
            && match self.id.provider() {
                Provider::Aws => matches!(status, "ISSUED" | "PENDING_VALIDATION"),
                Provider::Google => status != "PROVISIONING_FAILED_PERMANENTLY",
            }
    }

    fn is_pending(&self) -> bool {
        match self.live.status.as_str() {
            "PENDING_VALIDATION" | "PROVISIONING" | "PROVISIONING_FAILED" => true,
            status => status == "FAILED" && self.live.expires.is_none(),
        }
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

    /// Says what will break and by when, then why, then what to do.
    pub fn blocked(&self, now: Timestamp, cause: &str, remedy: &str) -> Problem {
        let consequence = match self.expiry_date() {
            _ if self.is_pending() => "The certificate will not be issued".to_owned(),
            Some(date) => format!("The certificate will not renew, and expires on {date}"),
            None => "The certificate will not renew".to_owned(),
        };
        let urgent = self.is_pending()
            || self
                .time_left(now)
                .is_some_and(|left| left < RENEWAL_WINDOW);
        let severity = if urgent {
            Severity::Critical
        } else {
            Severity::Warning
        };
        Problem::new(severity, format!("{consequence}: {cause}. {remedy}."))
    }
}
