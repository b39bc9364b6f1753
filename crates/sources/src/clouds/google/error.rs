//! Converts Google's errors into [`Failure`]s that say what to do.

use google_cloud_gax::error::Error;

use super::Project;
use super::credentials::ADVICE;
use crate::failure::{Failure, root_cause};

/// How the message for an API that is not enabled starts.
pub(super) const API_IS_OFF: &str = "the API behind";

impl Project<'_> {
    /// Converts the client error of a call that needs `permission`.
    pub(super) fn classify(&self, permission: &'static str) -> impl Fn(Error) -> Failure {
        move |error| match error.http_status_code() {
            Some(status) => from_service(permission, self.id, status, explanation(&error)),
            None if error.is_authentication() => self.no_credentials(&error),
            None if error.is_timeout() => Failure::Unreachable(format!("{permission} timed out")),
            None if error.is_connect() || error.is_io() => Failure::Unreachable(format!(
                "cannot reach Google ({}); check the network and the custom endpoints",
                root_cause(&error)
            )),
            None => Failure::Transient(format!("{permission} failed: {}", root_cause(&error))),
        }
    }

    pub(super) fn no_credentials(&self, error: &(dyn std::error::Error + 'static)) -> Failure {
        let cause = root_cause(error);
        Failure::Credentials(match self.impersonated {
            Some(account) => format!(
                "cannot act as {account} ({cause}); check the credentials, and grant them roles/iam.serviceAccountTokenCreator on it"
            ),
            None => format!("no usable Google credentials ({cause}); {ADVICE}"),
        })
    }
}

/// The error's message and details as one text, since each API puts the reason in a different
/// field.
fn explanation(error: &Error) -> Option<String> {
    let status = error.status()?;
    let details = serde_json::to_string(&status.details).unwrap_or_default();
    Some(format!("{} {details}", status.message))
}

/// Converts an error response. `explanation` is its text, if the response is in Google's error
/// format.
pub(super) fn from_service(
    permission: &str,
    project: &str,
    status: u16,
    explanation: Option<String>,
) -> Failure {
    let answer = explanation.as_deref().unwrap_or_default();
    match status {
        // A 404 that is not in Google's format comes from a proxy or a wrong endpoint.
        404 if explanation.is_some() => Failure::NotFound,
        429 => Failure::Throttled,
        403 if answer.contains("ateLimitExceeded") || answer.contains("RATE_LIMIT_EXCEEDED") => {
            Failure::Throttled
        }
        403 => Failure::Refused(refusal(permission, &format!("project {project}"), answer)),
        401 => Failure::Credentials(format!("Google rejected the credentials; {ADVICE}")),
        500.. => Failure::Transient(format!("{permission} failed (HTTP {status})")),
        _ => Failure::Refused(format!("{permission} failed (HTTP {status})")),
    }
}

/// Explains a 403, which is not always a missing permission. Only the project id is quoted from
/// `answer`.
pub fn refusal(permission: &str, own_project: &str, answer: &str) -> String {
    let because = |reasons: &[&str]| reasons.iter().any(|reason| answer.contains(reason));
    let project =
        project_in_error(answer).map_or(own_project.to_owned(), |id| format!("project {id}"));
    if because(&["accessNotConfigured", "SERVICE_DISABLED"]) {
        format!(
            "{API_IS_OFF} {permission} is off in {project}; enable it there, or set GOOGLE_CLOUD_QUOTA_PROJECT to a project that has it"
        )
    } else if because(&[
        "inactiveBillingState",
        "BILLING_DISABLED",
        "accountDisabled",
    ]) {
        format!("billing is off for {project}; link an active billing account to it")
    } else if because(&[
        "ACCESS_TOKEN_SCOPE_INSUFFICIENT",
        "insufficient authentication scopes",
    ]) {
        "the access token lacks a scope; give it, or the VM or node that it comes from, the cloud-platform scope".to_owned()
    } else if because(&["USER_PROJECT_DENIED"]) {
        format!(
            "the credentials may not use the quota of {project}; grant serviceusage.services.use there"
        )
    } else {
        format!("access denied; grant {permission}")
    }
}

/// The project that the error names. An API must be enabled in the quota project, which may not be
/// the resource's project.
fn project_in_error(answer: &str) -> Option<&str> {
    let markers = [
        "\"consumer\":\"projects/",
        "\"consumer\": \"projects/",
        "been used in project ",
    ];
    let (_, rest) = markers
        .iter()
        .find_map(|marker| answer.split_once(marker))?;
    let is_end = |character: char| !character.is_ascii_alphanumeric() && character != '-';
    rest.split(is_end).next().filter(|id| !id.is_empty())
}
