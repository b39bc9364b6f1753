//! What each provider implements. Only [`Cloud::read`] is required.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde_json::Value;
use zonedrift_model::{
    AuditEvent, Content, DnsName, Memo, Notice, Part, PlacedZone, Placement, Provider, RecordSet,
    Shared, Swap, Tags, Wanted, ZoneId, ZoneSummary,
};

use crate::failure::Failure;

/// Limits text from audit logs, since callers choose their own user agents and session names.
const MAX_LOGGED_CHARS: usize = 300;

/// One provider's services. No client is made, and no credentials are looked for, until something
/// is read through it.
#[async_trait]
pub trait Cloud: Send + Sync {
    /// Returns [`Failure::NotFound`] only if the service's response proves that the part is
    /// deleted.
    async fn read(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure>;

    /// The results of those parts of one source that a single listing covers. The others are read one by one.
    async fn read_together(&self, _wanted: &[Wanted]) -> BTreeMap<Part, Result<Content, Failure>> {
        BTreeMap::new()
    }

    /// The record sets of one name. After any failure, the zone is listed instead.
    async fn records_named(
        &self,
        _zone: &PlacedZone,
        _name: &DnsName,
    ) -> Result<Vec<Shared<RecordSet>>, Failure> {
        Err(Failure::unsupported_part())
    }

    /// The summaries of those zones that a few requests can cover. It is only a saving, so any may be left out.
    async fn zone_summaries(
        &self,
        _zones: &[PlacedZone],
    ) -> Result<BTreeMap<ZoneId, ZoneSummary>, Failure> {
        Ok(BTreeMap::new())
    }

    /// The same for their tags.
    async fn zone_tags(&self, _zones: &[PlacedZone]) -> BTreeMap<ZoneId, Tags> {
        BTreeMap::new()
    }

    /// The queues of events that the config names.
    fn event_queues(self: Arc<Self>) -> Vec<Arc<dyn EventQueue>> {
        Vec::new()
    }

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

    /// A writer for the zone. Without write credentials, it uses the credentials that read the
    /// zone.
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

/// A queue in which a cloud announces changes.
#[async_trait]
pub trait EventQueue: Send + Sync {
    fn provider(&self) -> Provider;

    /// Its id as a source.
    fn name(&self) -> String;

    /// Some messages, which come again unless they are acknowledged. With `wait`, it waits a while for the first.
    async fn receive(&self, wait: bool) -> Result<Vec<QueueMessage>, Failure>;

    async fn acknowledge(&self, messages: &[QueueMessage]) -> Result<(), Failure>;
}

pub struct QueueMessage {
    /// What acknowledges it.
    pub receipt: String,
    /// `None` if it is in no known format.
    pub notices: Option<Vec<Notice>>,
}

/// How far back an audit log is searched. No cloud keeps one for less.
pub(crate) const LOOKBACK: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A log that says who changed records.
#[async_trait]
pub trait AuditLog: Send + Sync {
    /// The maximum number of pages that one search may read.
    fn max_pages(&self) -> usize;

    /// Reads one page of events up to `until`. `token` is the previous page's [`AuditPage::next`].
    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure>;
}

/// Successful changes to records, the newest first.
pub struct AuditPage {
    pub events: Vec<AuditEvent>,
    pub next: Option<String>,
}

/// A string from a log entry, truncated and stripped of control characters.
pub(crate) fn logged_text(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    Some(
        text.chars()
            .filter(|each| !each.is_control())
            .take(MAX_LOGGED_CHARS)
            .collect(),
    )
}

/// Writes to one zone.
#[async_trait]
pub trait ZoneWriter: Send + Sync {
    /// Replaces each record set, unless one is no longer exactly as it was read. That is one atomic request
    /// where the cloud has one. A write is retried only if it is throttled.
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

/// Why a write failed.
pub struct WriteError {
    pub cause: String,
    /// The service's own error message, which may quote record values.
    pub detail: Option<String>,
    pub kind: WriteErrorKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WriteErrorKind {
    /// Nothing was changed, for a reason unrelated to the records, such as a missing permission.
    Refused,
    /// Nothing was changed. Either a record changed concurrently or a value is invalid; the
    /// services report both in the same way.
    Rejected,
    /// No clear response arrived, so the change may or may not have been applied.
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

    /// For a writer that has read the record again, and found it changed.
    pub(crate) fn changed() -> Self {
        Self::rejected("the record has changed since it was read".into())
    }

    /// For a failure that happened before the request was sent.
    pub(crate) fn unsent(failure: Failure) -> Self {
        Self {
            kind: WriteErrorKind::Refused,
            ..failure.into()
        }
    }
}
