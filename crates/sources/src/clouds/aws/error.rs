//! Converts AWS errors into [`Failure`]s that say what to do.

use std::error::Error;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_route53::error::{ProvideErrorMetadata, SdkError};

use crate::failure::{Failure, root_cause};

pub const SKEWED_CLOCK: &str =
    "AWS rejected the request's time, since this machine's clock is wrong; correct the clock";

/// Converts the SDK error of a call that needs `permission`.
pub fn classify<E>(permission: &'static str) -> impl Fn(SdkError<E>) -> Failure
where
    E: ProvideErrorMetadata + Error + 'static,
{
    move |error| match &error {
        SdkError::ServiceError(answer) => from_service(
            permission,
            answer.err().code().unwrap_or("no code"),
            answer.err().message().unwrap_or_default(),
            answer.raw().status().as_u16(),
        ),
        _ if lacks_credentials(&error) => Failure::Credentials(no_credentials(&error)),
        SdkError::TimeoutError(_) => Failure::Unreachable(format!("{permission} timed out")),
        SdkError::DispatchFailure(_) => Failure::Unreachable(format!(
            "cannot reach AWS ({}); check the network, AWS_ENDPOINT_URL and AWS_CA_BUNDLE",
            root_cause(&error)
        )),
        _ => Failure::Transient(format!("{permission} failed: {}", root_cause(&error))),
    }
}

/// Converts an error response. `message` is never shown, since a signature error can quote the
/// session token.
pub fn from_service(permission: &str, code: &str, message: &str, status: u16) -> Failure {
    let is_clock_skewed = ["Signature expired", "Signature not yet current"]
        .iter()
        .any(|words| message.starts_with(words));
    match code {
        _ if is_clock_skewed => Failure::Credentials(SKEWED_CLOCK.into()),
        "RequestTimeTooSkewed" | "RequestExpired" => Failure::Credentials(SKEWED_CLOCK.into()),
        // This wording means another account. A missing permission says "not authorized to
        // perform".
        "AccessDenied" if message.contains("not authorized to access this resource") => {
            Failure::Refused(
                "it is in another AWS account than the credentials; use that account's, pass --role-name, or add it under [[aws.account]]".into(),
            )
        }
        "NoSuchHostedZone" | "NoSuchHealthCheck" | "ResourceNotFoundException" => Failure::NotFound,
        "QueueDoesNotExist" | "AWS.SimpleQueueService.NonExistentQueue" => Failure::Refused(format!("no such queue; check its URL, and grant {permission}")),
"Throttling" | "ThrottlingException" | "PriorRequestNotComplete" | "RequestLimitExceeded" | "TooManyRequestsException" => Failure::Throttled,
        "AccessDenied" | "AccessDeniedException" | "UnauthorizedOperation" => Failure::denied(permission),
        "AuthFailure" | "InvalidClientTokenId"
        | "UnrecognizedClientException"
        | "SignatureDoesNotMatch"
        | "InvalidSignatureException"
        | "ExpiredToken"
        | "ExpiredTokenException" => Failure::Credentials(format!(
            "AWS rejected the credentials ({code}); renew or correct them"
        )),
        _ if status == 429 => Failure::Throttled,
        // A 200 response that cannot be parsed was truncated.
        _ if status >= 500 || status == 200 => Failure::Transient(failed(permission, status, code)),
        _ => Failure::Refused(failed(permission, status, code)),
    }
}

fn failed(permission: &str, status: u16, code: &str) -> String {
    format!("{permission} failed (HTTP {status}, {code})")
}

fn lacks_credentials(error: &(dyn Error + 'static)) -> bool {
    std::iter::successors(Some(error), |&error| error.source())
        .any(|error| error.is::<CredentialsError>())
}

pub fn no_credentials(error: &(dyn Error + 'static)) -> String {
    let cause = root_cause(error);
    format!(
        "no usable AWS credentials ({}); set AWS_PROFILE or the access key variables",
        cause.lines().next().unwrap_or_default()
    )
}
