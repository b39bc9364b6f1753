//! CORS, and protection against cross-origin requests and DNS rebinding.

use std::net::IpAddr;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_http::cors::{AllowOrigin, CorsLayer};
use zonedrift_config::ApiConfig;

use crate::service::export::COMPLETE_HEADER;
use crate::service::zone_export::OMITTED_HEADER;
use crate::service::{Problem, Shared};

pub fn cors(service: Shared) -> CorsLayer {
    let is_listed = move |origin: &header::HeaderValue, _: &_| {
        service
            .settings()
            .access
            .cors_origins
            .iter()
            .any(|listed| listed == origin)
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(is_listed))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers([
            header::AUTHORIZATION,
            header::CONTENT_TYPE,
            HeaderName::from_static("last-event-id"),
        ])
        .expose_headers([COMPLETE_HEADER, OMITTED_HEADER])
        .max_age(Duration::from_secs(600))
}

/// Without a token, any page that the user visits could reach the server through their browser,
/// directly or by DNS rebinding. This checks `Origin` and `Host`.
pub async fn check_host_and_origin(
    State(service): State<Shared>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let access = &service.settings().access;
    let headers = request.headers();
    if access.tokens.is_empty() {
        let refuse = |detail| Err(Problem::new(StatusCode::FORBIDDEN, detail));
        if header_text(headers, header::HOST).is_some_and(|host| !is_allowed_host(access, host)) {
            return refuse(
                "This `Host` is unknown. Set a token, or add it to `api.allowed_hosts`.",
            );
        }
        let is_listed = |origin| access.cors_origins.iter().any(|listed| listed == origin);
        if !is_own_origin(access, headers)
            && !header_text(headers, header::ORIGIN).is_some_and(is_listed)
        {
            return refuse("This `Origin` is foreign. Add it to `api.cors_origins`.");
        }
    }
    Ok(next.run(request).await)
}

/// IP addresses are always allowed, since DNS rebinding needs a name.
fn is_allowed_host(config: &ApiConfig, host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    let name = authority
        .host()
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_ascii_lowercase();
    name == "localhost" || name.parse::<IpAddr>().is_ok() || config.allowed_hosts.contains(&name)
}

/// Whether the request names no origin, or this server's.
pub fn is_own_origin(config: &ApiConfig, headers: &HeaderMap) -> bool {
    let Some(origin) = header_text(headers, header::ORIGIN) else {
        return true;
    };
    let host = origin
        .strip_prefix("https://")
        .or_else(|| origin.strip_prefix("http://"));
    host.is_some_and(|host| Some(host) == header_text(headers, header::HOST))
        || config
            .public_url
            .as_ref()
            .is_some_and(|url| url.origin().ascii_serialization() == origin)
}

/// A header that is not valid text counts as present but empty, so that it fails the checks.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}
