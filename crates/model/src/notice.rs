//! What an event from a cloud says has changed. It is a reason to read, and never the truth.

use crate::{AuditEvent, Provider, SourceId, SourceKind};

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Records were written. The event may not say which, or in which zone.
    Records(Provider, AuditEvent),
    /// Something else in this source changed.
    Source(SourceId),
    /// Any source of this kind may have changed.
    AnyOf(SourceKind),
    /// A state was written or deleted. This is its location, without any name that the config gives it.
    State(String),
}

impl Notice {
    /// For an object in a bucket. Every plan writes a lock file, which changes no state.
    pub fn of_object(scheme: &str, bucket: &str, key: &str) -> Option<Self> {
        (!key.ends_with(".tflock")).then(|| Self::State(format!("{scheme}://{bucket}/{key}")))
    }
}
