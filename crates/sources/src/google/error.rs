use google_cloud_gax::error::Error;

use super::credentials::ADVICE;
use crate::failure::{Failure, root_cause};

/// Sorts the errors of a call that needs `permission`.
pub fn classify(permission: &'static str) -> impl Fn(Error) -> Failure {
    move |error| match error.http_status_code() {
        Some(status) => from_service(permission, status, &error),
        None if error.is_authentication() => Failure::Credentials(format!(
            "no usable Google credentials ({}); {ADVICE}",
            root_cause(&error)
        )),
        None if error.is_timeout() => Failure::Unreachable(format!("{permission} timed out")),
        None if error.is_connect() || error.is_io() => Failure::Unreachable(format!(
            "cannot reach Google ({}); check the network and the custom endpoints",
            root_cause(&error)
        )),
        None => Failure::Transient(format!("{permission} failed: {}", root_cause(&error))),
    }
}

fn from_service(permission: &str, status: u16, error: &Error) -> Failure {
    // The older APIs and the newer ones put a reason in different places of the details.
    let details = error.status().and_then(|status| serde_json::to_string(&status.details).ok());
    let because = |reason: &str| details.as_ref().is_some_and(|details| details.contains(reason));
    match status {
        // A 404 that is not in Google's format comes from a proxy or a wrong endpoint.
        404 if error.status().is_some() => Failure::NotFound,
        429 => Failure::Throttled,
        403 if because("ateLimitExceeded") || because("RATE_LIMIT_EXCEEDED") => Failure::Throttled,
        403 if because("accessNotConfigured") || because("SERVICE_DISABLED") => Failure::Refused(
            format!("the API behind {permission} is off; enable it in the project"),
        ),
        403 => Failure::denied(permission),
        401 => Failure::Credentials(format!("Google rejected the credentials; {ADVICE}")),
        500.. => Failure::Transient(format!("{permission} failed (HTTP {status})")),
        _ => Failure::Refused(format!("{permission} failed (HTTP {status})")),
    }
}
