//! Authentication and CSRF protection for the dashboard.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use zonedrift_config::{Access, ApiConfig};

use super::frame::Frame;
use super::pages::sign_in;
use super::session;
use crate::http::access::{bearer, caller};
use crate::http::origin::is_own_origin;
use crate::service::{Problem, Shared};

pub async fn require_caller(
    State(service): State<Shared>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let access = &service.settings().access;
    let headers = request.headers();
    let token = bearer(access, headers).or_else(|| session::token(access, headers));
    let Some(caller) = caller(access, token, headers) else {
        return sign_in::challenge(&Frame::new(&service, &request.into_parts().0));
    };
    if caller.access == Access::Read && !request.method().is_safe() {
        let detail = "This token may only read. Sign in with one that has write access.";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Protects every form against CSRF. Requests with a bearer token are checked too, since a proxy
/// may have added it.
pub async fn check_csrf(
    State(service): State<Shared>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !request.method().is_safe()
        && !is_from_own_page(&service.settings().access, request.headers())
    {
        let detail = "The form was not sent from this dashboard, so nothing was changed. \
                      Behind a proxy, set `public_url` to the address that browsers use.";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    Ok(next.run(request).await)
}

/// Scripts cannot forge `Sec-Fetch-Site` or `Origin`. Browsers send the former only over HTTPS and
/// to localhost.
fn is_from_own_page(access: &ApiConfig, headers: &HeaderMap) -> bool {
    match headers.get("sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => headers.contains_key(header::ORIGIN) && is_own_origin(access, headers),
    }
}
