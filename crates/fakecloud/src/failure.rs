//! Why a cloud request fails. Each service has its own status, code and envelope for these.

use std::fmt;

pub(crate) enum Failure {
    BadCredentials,
    /// An assumed role's credentials have run out.
    Expired,
    Denied {
        action: String,
    },
    Throttled,
    Internal,
    /// `code` is the service's own, since some have one for each kind of resource.
    NotFound {
        code: &'static str,
        resource: String,
    },
    Invalid(&'static str),
    /// A change does not fit what is there.
    Conflict(String),
    Unsupported,
}

impl Failure {
    pub fn not_found(code: &'static str, resource: &str) -> Self {
        Self::NotFound {
            code,
            resource: resource.to_owned(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadCredentials => f.write_str("The credentials in the request are invalid"),
            Self::Expired => f.write_str("The security token included in the request is expired"),
            Self::Denied { action } => {
                write!(f, "The caller is not authorized to perform: {action}")
            }
            Self::Throttled => f.write_str("Rate exceeded"),
            Self::Internal => f.write_str("An internal error occurred"),
            Self::NotFound { resource, .. } => write!(f, "{resource} was not found"),
            Self::Invalid(why) => f.write_str(why),
            Self::Conflict(why) => f.write_str(why),
            Self::Unsupported => f.write_str("The fake cloud does not implement this request"),
        }
    }
}
