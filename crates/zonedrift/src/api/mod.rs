//! The HTTP API.

mod auth;
mod findings;
mod health;
mod problem;
mod sources;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use axum::{Router, middleware};
use secrecy::SecretString;
use serde::Serialize;
use zonedrift_store::{Coverage, Store};

use self::problem::Problem;

pub struct Api {
    store: Store,
    token: Option<SecretString>,
    migrated: AtomicBool,
}

impl Api {
    pub fn new(store: Store, token: Option<SecretString>) -> Self {
        Self { store, token, migrated: AtomicBool::new(false) }
    }

    pub fn set_migrated(&self) {
        self.migrated.store(true, Ordering::Release);
    }

    fn store(&self) -> Result<&Store, Problem> {
        match self.migrated.load(Ordering::Acquire) {
            true => Ok(&self.store),
            false => {
                Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "The database is not ready yet."))
            }
        }
    }
}

/// Every list says whether the daemon can see, so that an empty one from a blind daemon does not look clean.
#[derive(Serialize)]
struct Page<T> {
    items: Vec<T>,
    total: i64,
    next_cursor: Option<String>,
    #[serde(flatten)]
    coverage: Coverage,
}

pub fn router(api: Arc<Api>) -> Router {
    let not_found = async || Problem::new(StatusCode::NOT_FOUND, "There is no such route.");
    let not_allowed =
        async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "This route answers only GET.");
    let guarded = Router::new()
        .route("/findings", get(findings::list))
        .route("/findings/{id}", get(findings::show))
        .route("/sources", get(sources::list))
        .fallback(not_found)
        .method_not_allowed_fallback(not_allowed)
        .layer(middleware::from_fn_with_state(api.clone(), auth::require_token));
    Router::new()
        .route("/", get(Redirect::temporary("/api/v1/findings?status=open")))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .method_not_allowed_fallback(not_allowed)
        .nest("/api/v1", guarded)
        .fallback(not_found)
        .with_state(api)
}
