//! Which web pages may use the server.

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
        .expose_headers([COMPLETE_HEADER])
        .max_age(Duration::from_secs(600))
}

/// With no token, any page that the user visits could reach the server through their browser:
/// directly, or by pointing a name of its own at this address.
pub async fn refuse_foreign_pages(
    State(service): State<Shared>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (access, headers) = (&service.settings().access, request.headers());
    if access.tokens.is_empty() {
        let refuse = |detail| Err(Problem::new(StatusCode::FORBIDDEN, detail));
        if text(headers, header::HOST).is_some_and(|host| !answers_to(access, host)) {
            return refuse(
                "This `Host` is unknown. Set a token, or add it to `api.allowed_hosts`.",
            );
        }
        let is_listed = |origin| access.cors_origins.iter().any(|listed| listed == origin);
        if !is_own_origin(access, headers) && !text(headers, header::ORIGIN).is_some_and(is_listed)
        {
            return refuse("This `Origin` is foreign. Add it to `api.cors_origins`.");
        }
    }
    Ok(next.run(request).await)
}

/// An address cannot be pointed elsewhere, as a name can.
fn answers_to(config: &ApiConfig, host: &str) -> bool {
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
    let Some(origin) = text(headers, header::ORIGIN) else {
        return true;
    };
    let host = origin
        .strip_prefix("https://")
        .or_else(|| origin.strip_prefix("http://"));
    host.is_some_and(|host| Some(host) == text(headers, header::HOST))
        || config
            .public_url
            .as_ref()
            .is_some_and(|url| url.origin().ascii_serialization() == origin)
}

/// A header that is not text is there all the same.
fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}
