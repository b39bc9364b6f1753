//! The HTTP server: the JSON API and the dashboard, side by side on one [`Service`].

mod api;
mod http;
mod service;
mod web;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
pub use service::export::certificates_csv;
pub use service::{DestinationSettings, ReplicaStatus, ServerSettings, Service};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::http::wrong_tokens::{self, WrongTokens};
use crate::http::{listener, origin};
use crate::service::{Problem, Shared};

const MAX_BODY_BYTES: usize = 64 << 10;
/// The time allowed until the response headers. A stream or an export may then take longer.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Returns after `stop`, once the requests under way are answered.
pub async fn serve(socket: TcpListener, service: Arc<Service>, stop: CancellationToken) {
    listener::serve(socket, router(service), stop).await;
}

/// A layer applies only to the routes that were added before it.
fn router(service: Shared) -> Router {
    Router::new()
        .merge(web::router(&service))
        .merge(api::router(&service))
        .fallback(api::not_found)
        .layer(from_fn_with_state(
            service.clone(),
            origin::check_host_and_origin,
        ))
        .merge(api::probes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(
            Arc::new(WrongTokens::default()),
            wrong_tokens::slow_down,
        ))
        .layer(from_fn(limit_time_and_caching))
        .layer(from_fn_with_state(
            service.clone(),
            web::render_errors_as_html,
        ))
        .with_state(service)
}

/// Applies the request timeout, and sets the default caching and `nosniff` headers.
async fn limit_time_and_caching(request: Request, next: Next) -> Response {
    let mut response = tokio::time::timeout(REQUEST_TIMEOUT, next.run(request))
        .await
        .unwrap_or_else(|_| Problem::unavailable("The request took too long.").into_response());
    let headers = response.headers_mut();
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    response
}
