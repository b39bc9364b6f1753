//! What each provider implements. Only [`Cloud::read`] is required.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use secrecy::SecretString;
use serde_json::Value;
use zonedrift_model::{AuditEvent, Content, Memo, Placement, Swap, Wanted, ZoneId};

use crate::failure::Failure;

/// Callers choose their own user agents and session names.
const LONGEST_LOGGED_TEXT: usize = 300;

/// One provider's services. No client is made, and no credentials are looked for, until something
/// is read through it.
#[async_trait]
pub trait Cloud: Send + Sync {
    /// Gives [`Failure::NotFound`] only where the service's answer proves that the part is gone.
    async fn read(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure>;

    /// The log that records changes to the zone. Zones that share a log get the same `Arc`.
    async fn audit_log(
        self: Arc<Self>,
        _zone: &ZoneId,
        _placement: &Placement,
    ) -> Result<Arc<dyn AuditLog>, Failure> {
        Err(Failure::Refused(
            "this provider's audit log is not read".into(),
        ))
    }

    /// Without credentials of its own, the zone is written with those that read it.
    async fn writer(
        self: Arc<Self>,
        _zone: &ZoneId,
        _placement: &Placement,
        _credentials: Option<&WriteCredentials>,
    ) -> Result<Arc<dyn ZoneWriter>, Failure> {
        Err(Failure::Refused(
            "this provider's records cannot be written".into(),
        ))
    }
}

/// A log that says who changed records.
#[async_trait]
pub trait AuditLog: Send + Sync {
    /// How many pages one search may take.
    fn most_pages(&self) -> usize;

    /// `token` is the [`AuditPage::next`] of the page before.
    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure>;
}

/// Successful changes to records, the newest first.
pub struct AuditPage {
    pub events: Vec<AuditEvent>,
    pub next: Option<String>,
}

/// A string from a log entry, made safe to store and to show.
pub(crate) fn logged_text(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    Some(
        text.chars()
            .filter(|each| !each.is_control())
            .take(LONGEST_LOGGED_TEXT)
            .collect(),
    )
}

/// Writes to one zone.
#[async_trait]
pub trait ZoneWriter: Send + Sync {
    /// One atomic request that deletes each set exactly as it was listed and creates the new one,
    /// so it fails whole if any has changed. It is never sent again unless it was throttled.
    async fn swap(&self, swaps: &[Swap]) -> Result<(), WriteError>;
}

/// The credentials to write a zone with. Each provider uses the fields that it understands.
#[derive(Clone, Debug, Default)]
pub struct WriteCredentials {
    pub role_arn: Option<String>,
    pub profile: Option<String>,
    pub external_id: Option<String>,
    /// The content of a credentials file.
    pub credentials: Option<SecretString>,
    pub access_token: Option<SecretString>,
}

pub struct WriteError {
    pub cause: String,
    /// The service's own words, which may quote the records.
    pub detail: Option<String>,
    pub kind: WriteErrorKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WriteErrorKind {
    /// Nothing was changed, and the records are not why.
    Refused,
    /// Nothing was changed. The services answer a lost race and a bad value alike.
    Rejected,
    /// It may or may not have been made.
    InDoubt,
}

impl From<Failure> for WriteError {
    fn from(failure: Failure) -> Self {
        let kind = match failure {
            Failure::Transient(_) | Failure::Unreachable(_) => WriteErrorKind::InDoubt,
            _ => WriteErrorKind::Refused,
        };
        Self {
            cause: failure.to_string(),
            detail: None,
            kind,
        }
    }
}

impl WriteError {
    pub(crate) fn rejected(detail: String) -> Self {
        let cause = "the cloud rejected the change".into();
        Self {
            cause,
            detail: Some(detail),
            kind: WriteErrorKind::Rejected,
        }
    }

    /// For a failure that came before anything was sent.
    pub(crate) fn unsent(failure: Failure) -> Self {
        Self {
            kind: WriteErrorKind::Refused,
            ..failure.into()
        }
    }
}
