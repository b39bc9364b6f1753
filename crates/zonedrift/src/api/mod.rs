//! The HTTP server. Each route is declared once, together with its part of the OpenAPI document.

pub mod access;
pub mod certificates;
mod events;
pub mod export;
pub mod extract;
pub mod findings;
pub mod forgiven;
mod health;
pub mod list;
mod openapi;
mod origin;
pub mod problem;
pub mod records;
pub mod silences;
pub mod sources;
pub mod summary;
mod wrong_tokens;
pub mod zones;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use tokio::sync::{Mutex, watch};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use zonedrift_engine::advice::Invocation;
use zonedrift_store::Store;

use self::problem::Problem;
use crate::config::ApiConfig;
use crate::metrics::Metrics;
use crate::scheduler::{Replica, Snapshots};
use crate::web;

const MAX_BODY_BYTES: usize = 64 << 10;
/// Until the head of the response; a stream or an export may then take longer.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub type Shared = Arc<Api>;
type Answer<T> = Result<Json<T>, Problem>;

pub struct Api {
    store: Store,
    metrics: Arc<Metrics>,
    settings: watch::Sender<Arc<ApiSettings>>,
    /// Why this replica refused its latest config.
    config_error: watch::Sender<Option<String>>,
    replica: Arc<Replica>,
    wrong_tokens: wrong_tokens::WrongTokens,
    last_event: OnceLock<watch::Sender<i64>>,
    /// Those of the zone that was last browsed. They can be large, so requests take turns.
    browsed: Mutex<Snapshots>,
}

/// What a reload can change.
pub struct ApiSettings {
    pub access: ApiConfig,
    pub destinations: Vec<String>,
    pub invocation: Invocation,
}

impl Api {
    pub fn new(
        store: Store,
        settings: Arc<ApiSettings>,
        metrics: Arc<Metrics>,
        replica: Arc<Replica>,
    ) -> Self {
        let (config_error, wrong_tokens, last_event, browsed) = Default::default();
        let settings = watch::Sender::new(settings);
        Self {
            store,
            metrics,
            settings,
            config_error,
            replica,
            wrong_tokens,
            last_event,
            browsed,
        }
    }

    pub fn configure(&self, settings: Arc<ApiSettings>) {
        self.settings.send_replace(settings);
    }

    pub fn set_config_error(&self, error: Option<String>) {
        self.config_error.send_replace(error);
    }

    pub fn settings(&self) -> Arc<ApiSettings> {
        self.settings.borrow().clone()
    }

    pub fn store(&self) -> Result<&Store, Problem> {
        match self.replica.database_fault() {
            Some(cause) => Err(Problem::unavailable(&format!(
                "The database cannot be used: {cause}."
            ))),
            None => self.migrated_store(),
        }
    }

    fn migrated_store(&self) -> Result<&Store, Problem> {
        let store = self.replica.migrated.get().map(|()| &self.store);
        store.ok_or_else(|| Problem::unavailable("The database is not ready yet."))
    }
}

impl ApiSettings {
    fn destinations(&self) -> Vec<&str> {
        self.destinations.iter().map(String::as_str).collect()
    }
}

fn version_1() -> OpenApiRouter<Shared> {
    OpenApiRouter::new()
        .routes(routes!(findings::list))
        .routes(routes!(export::findings))
        .routes(routes!(findings::show))
        .routes(routes!(findings::undo))
        .routes(routes!(findings::acknowledge, findings::unacknowledge))
        .routes(routes!(summary::now))
        .routes(routes!(summary::over_time))
        .routes(routes!(zones::list))
        .routes(routes!(zones::show))
        .routes(routes!(records::list))
        .routes(routes!(certificates::list))
        .routes(routes!(certificates::show))
        .routes(routes!(forgiven::rules))
        .routes(routes!(forgiven::equivalences))
        .routes(routes!(forgiven::ignored))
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

pub fn router(api: Shared) -> Router {
    let not_found = async || Problem::not_found("There is no such route.");
    let not_allowed = async || {
        Problem::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "This route does not take this method.",
        )
    };
    let (guarded, paths) = version_1().split_for_parts();
    let document = Json(openapi::document(paths));
    let version_1 = (guarded
        .fallback(not_found)
        .method_not_allowed_fallback(not_allowed))
    .layer(middleware::from_fn_with_state(
        api.clone(),
        access::require_token,
    ))
    .route("/openapi.json", get(document).fallback(not_allowed))
    .layer(origin::cors(api.clone()));
    Router::new()
        .merge(web::router(&api))
        .nest(openapi::BASE, version_1)
        .fallback(not_found)
        .layer(middleware::from_fn_with_state(
            api.clone(),
            origin::refuse_strangers,
        ))
        .route("/healthz", get(health::alive).fallback(not_allowed))
        .route("/readyz", get(health::ready).fallback(not_allowed))
        .route("/metrics", get(health::metrics).fallback(not_allowed))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(
            api.clone(),
            wrong_tokens::slow_down,
        ))
        .layer(middleware::from_fn(bound))
        .layer(middleware::from_fn_with_state(api.clone(), web::as_pages))
        .with_state(api)
}

/// Limits the time that any request takes, and what browsers and caches make of its answer.
async fn bound(request: Request, next: Next) -> Response {
    let mut response = (tokio::time::timeout(REQUEST_TIMEOUT, next.run(request)).await)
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
