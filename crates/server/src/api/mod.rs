//! The JSON API. Each route is declared once, together with its part of the OpenAPI document.

mod certificates;
mod events;
mod findings;
mod forgiven;
mod health;
mod impact;
mod notifications;
mod openapi;
mod records;
mod silences;
mod sources;
mod summary;
mod zones;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use zonedrift_config::Access;

use crate::http::{access, origin};
use crate::service::{Problem, Shared};

type JsonResult<T> = Result<Json<T>, Problem>;

fn version_1() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(findings::list))
        .routes(routes!(findings::export))
        .routes(routes!(findings::show))
        .routes(routes!(findings::undo))
        .routes(routes!(findings::acknowledge, findings::unacknowledge))
        .routes(routes!(summary::now))
        .routes(routes!(summary::over_time))
        .routes(routes!(zones::list))
        .routes(routes!(zones::show))
        .routes(routes!(zones::records))
        .routes(routes!(zones::export))
        .routes(routes!(records::of_name))
        .routes(routes!(records::pointers))
        .routes(routes!(records::changes))
        .routes(routes!(records::zones))
        .routes(routes!(certificates::export))
        .routes(routes!(summary::coverage))
        .routes(routes!(certificates::list))
        .routes(routes!(certificates::show))
        .routes(routes!(forgiven::rules))
        .routes(routes!(forgiven::equivalences))
        .routes(routes!(forgiven::ignored))
        .routes(routes!(impact::predict))
        .routes(routes!(sources::list))
        .routes(routes!(sources::poll))
        .routes(routes!(sources::retire))
        .routes(routes!(sources::destinations))
        .routes(routes!(events::list))
        .routes(routes!(events::stream))
        .routes(routes!(events::actions))
        .routes(routes!(silences::list, silences::create))
        .routes(routes!(silences::end))
}

/// The routes under `/api/v1`.
pub fn router(service: &Shared) -> Router<Shared> {
    let (authenticated, paths) = version_1().split_for_parts();
    let document = Json(openapi::document(paths));
    let routes = authenticated
        .fallback(not_found)
        .method_not_allowed_fallback(not_allowed)
        .layer(from_fn_with_state(service.clone(), require_token))
        .route("/openapi.json", get(document).fallback(not_allowed))
        .route(
            "/notifications/hcp-terraform",
            post(notifications::hcp_terraform).fallback(not_allowed),
        )
        .layer(origin::cors(service.clone()));
    Router::new().nest(openapi::BASE, routes)
}

/// The routes for Kubernetes and Prometheus.
pub fn probes() -> Router<Shared> {
    Router::new()
        .route("/healthz", get(health::alive).fallback(not_allowed))
        .route("/readyz", get(health::ready).fallback(not_allowed))
        .route("/metrics", get(health::metrics).fallback(not_allowed))
}

pub async fn not_found() -> Problem {
    Problem::not_found("There is no such route.")
}

async fn not_allowed() -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "This route does not take this method.",
    )
}

async fn require_token(
    State(service): State<Shared>,
    mut request: Request,
    next: Next,
) -> Response {
    let config = &service.settings().access;
    let headers = request.headers();
    let Some(caller) = access::caller(config, access::bearer(config, headers), headers) else {
        let detail = "Send the API token as `Authorization: Bearer TOKEN`.";
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        return (challenge, Problem::new(StatusCode::UNAUTHORIZED, detail)).into_response();
    };
    let only_reads = request.method().is_safe() || request.uri().path() == impact::PATH;
    if caller.access == Access::Read && !only_reads {
        return Problem::new(StatusCode::FORBIDDEN, "This token may only read.").into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}
