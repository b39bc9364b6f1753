//! Notifications from other services. They are signed, and so need no API token.

use aws_lc_rs::hmac;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use zonedrift_sources::state::run_notices;

use crate::http::extract::json_bytes;
use crate::service::{Problem, Shared};

const SIGNATURE: &str = "x-tfe-notification-signature";

/// Read a workspace's state after a run
///
/// The destination for HCP Terraform's webhook notifications. It needs `api.hcp_terraform_token`.
#[utoipa::path(post, path = "/api/v1/notifications/hcp-terraform", tag = "sources", security(()),
    request_body(content = Object, content_type = "application/json"),
    responses(
        (status = NO_CONTENT),
        (status = "4XX", description = "No token is configured, the signature is wrong, or the body is not JSON",
            body = Problem, content_type = "application/problem+json"),
        (status = SERVICE_UNAVAILABLE, body = Problem, content_type = "application/problem+json"),
    ))]
pub async fn hcp_terraform(
    State(service): State<Shared>,
    request: Request,
) -> Result<StatusCode, Problem> {
    let settings = service.settings();
    let token = settings.access.hcp_terraform_token.as_ref();
    let token = token.ok_or_else(|| {
        Problem::not_found("Set `api.hcp_terraform_token` to receive notifications.")
    })?;
    let signature = request.headers().get(SIGNATURE).cloned();
    let body = json_bytes(request, &service).await?;
    if !signature.is_some_and(|signature| is_signed(token, &body, signature.as_bytes())) {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "The signature does not match `api.hcp_terraform_token`.",
        ));
    }
    let body = serde_json::from_slice(&body).map_err(|error| Problem::bad("body", error))?;
    service
        .store()?
        .request_reads_for(&run_notices(&body))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The signature has no time in it. A repeated notification only causes another read.
fn is_signed(token: &SecretString, body: &[u8], signature: &[u8]) -> bool {
    let tag = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA512, token.expose_secret().as_bytes()),
        body,
    );
    let expected = String::from_iter(tag.as_ref().iter().map(|byte| format!("{byte:02x}")));
    expected.as_bytes().ct_eq(signature).into()
}
