use std::error::Error;

use zonedrift_model::{DnsName, Escapes};

/// Why a request gave no answer. Each message says what happened and, where it can, what to do.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The service's own answer. A 403, a 5xx or a timeout never becomes this.
    #[error("not found")]
    NotFound,
    #[error("still throttled after many retries; lower the request rate")]
    Throttled,
    /// Worth another attempt.
    #[error("{0}")]
    Transient(String),
    /// Worth another attempt, but if it lasts, no request to this service will fare better.
    #[error("{0}")]
    Unreachable(String),
    /// No request to this service will fare better.
    #[error("{0}")]
    Credentials(String),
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

    /// For a part that was sent to a service which has no such thing.
    pub fn not_here() -> Self {
        Self::Refused("this service has no such thing".into())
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

/// A name in a service's answer. Dropping one that does not parse would hide a record.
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
