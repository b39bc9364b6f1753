//! The Google Cloud services, and the errors that they share.

pub(crate) mod certificate_manager;
pub(crate) mod changes;
pub(crate) mod cloud_dns;
pub(crate) mod compute;
pub(crate) mod logging;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::failure::Failure;
use crate::faults::deny_listed;
use crate::request::Request;
use crate::{Estate, Faults};

/// The error of Cloud DNS and Compute: a `reason`, but no canonical `status` to rely on.
pub(crate) fn refuse(failure: &Failure) -> Response {
    error(failure, None)
}

fn error(failure: &Failure, canonical_status: Option<&str>) -> Response {
    let (status, reason) = match failure {
        Failure::BadCredentials | Failure::Expired => (StatusCode::UNAUTHORIZED, "authError"),
        Failure::Denied { .. } => (StatusCode::FORBIDDEN, "forbidden"),
        Failure::Throttled => (StatusCode::FORBIDDEN, "rateLimitExceeded"),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internalError"),
        Failure::NotFound { code, .. } => (StatusCode::NOT_FOUND, *code),
        Failure::Conflict(why) if why.ends_with("exists") => {
            (StatusCode::CONFLICT, "alreadyExists")
        }
        Failure::Conflict(_) => (StatusCode::PRECONDITION_FAILED, "conditionNotMet"),
        Failure::Invalid(_) | Failure::Unsupported => (StatusCode::BAD_REQUEST, "invalid"),
    };
    let message = failure.to_string();
    let mut error = json!({
        "code": status.as_u16(),
        "message": message,
        "errors": [{"domain": "global", "reason": reason, "message": message}],
    });
    if let Some(canonical_status) = canonical_status {
        error["status"] = canonical_status.into();
    }
    (status, Json(json!({"error": error}))).into_response()
}

fn authorize(faults: &Faults, permission: &str, project: &str) -> Result<(), Failure> {
    faults.authorize(permission)?;
    deny_listed(&faults.deny_projects, project, permission)
}

/// The project that a request's path names.
pub(crate) fn project(request: &Request) -> Option<&str> {
    request
        .path
        .split('/')
        .skip_while(|&segment| segment != "projects")
        .nth(1)
}

/// Denies a token the projects that are not its own.
pub(crate) fn check_token(estate: &Estate, request: &Request) -> Result<(), Failure> {
    match (
        request
            .bearer_token()
            .and_then(|token| estate.google_tokens.get(token)),
        project(request),
    ) {
        (Some(own), Some(asked)) if !own.iter().any(|project| project == asked) => {
            Err(Failure::Denied {
                action: format!("reading project {asked}"),
            })
        }
        _ => Ok(()),
    }
}

fn missing(resource: &str) -> Failure {
    Failure::not_found("notFound", resource)
}
