//! The error type of cloud and DNS requests.

use std::error::Error;

use zonedrift_model::{DnsName, Escapes};

/// Why a request failed. Each message says what happened and, if possible, what to do.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The service itself said so. A 403, a 5xx or a timeout is never reported as this.
    #[error("not found")]
    NotFound,
    #[error("still throttled after many retries; lower the request rate")]
    Throttled,
    /// A temporary error that is worth retrying.
    #[error("{0}")]
    Transient(String),
    /// A network error. It is retried, and if it persists, other requests to the service will fail
    /// too.
    #[error("{0}")]
    Unreachable(String),
    /// The credentials are missing or rejected, so every request to the service will fail.
    #[error("{0}")]
    Credentials(String),
    /// A permanent error for this request, such as a missing permission. It is not retried.
    #[error("{0}")]
    Refused(String),
}

impl Failure {
    pub fn denied(permission: &str) -> Self {
        Self::Refused(format!("access denied; grant {permission}"))
    }

    pub fn malformed(what: &str) -> Self {
        Self::Refused(format!("the service's answer is malformed: {what}"))
    }

    /// For a part that was routed to a service that cannot read that kind of part.
    pub fn unsupported_part() -> Self {
        Self::Refused("this service cannot read this kind of resource".into())
    }

    pub fn affects_whole_service(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Credentials(_))
    }
}

/// The innermost error, which is the one that says "connection refused" or "unknown issuer".
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

/// Parses a name from a response. An invalid name is an error, since dropping it would hide a
/// record.
pub fn dns_name(name: &str, escapes: Escapes) -> Result<DnsName, Failure> {
    DnsName::parse(name, escapes)
        .map_err(|why| Failure::malformed(&format!("{name:?} is not a DNS name: {why}")))
}

pub fn dns_names<C: FromIterator<DnsName>>(
    names: &[String],
    escapes: Escapes,
) -> Result<C, Failure> {
    names.iter().map(|name| dns_name(name, escapes)).collect()
}
