//! The dashboard. Pages are rendered on the server, and each works without script.

mod assets;
mod chain;
mod chart;
mod diff;
mod errors;
mod frame;
mod gate;
mod kinds;
mod pager;
mod pages;
mod query;
mod session;
mod show;
mod silence_text;
mod timeline;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

pub use self::errors::render_errors_as_html;
use self::pages::{
    certificates, changes, finding, findings, forgiven, names, overview, preferences, sign_in,
    silences, sources, zones,
};
use crate::service::Shared;

pub fn router(service: &Shared) -> Router<Shared> {
    Router::new()
        .route("/", get(overview::show))
        .route("/findings", get(findings::list))
        .route("/findings.csv", get(findings::export))
        .route("/findings/{id}", get(finding::show))
        .route("/findings/{id}/undo", get(finding::undo_file))
        .route("/findings/{id}/acknowledge", post(finding::acknowledge))
        .route("/findings/{id}/unacknowledge", post(finding::unacknowledge))
        .route("/findings/{id}/silence", post(finding::silence))
        .route("/silences", get(silences::list))
        .route("/silences/{id}/end", post(silences::end))
        .route("/certificates", get(certificates::list))
        .route("/certificates/{id}", get(certificates::show))
        .route("/certificates.csv", get(certificates::export))
        .route("/names", get(names::show))
        .route("/changes", get(changes::list))
        .route("/export", get(changes::export))
        .route("/zones", get(zones::list))
        // A zone's id may hold a slash, which some proxies would not leave encoded.
        .route("/zones/{*id}", get(zones::show))
        .route("/sources", get(sources::list))
        .route("/sources/poll", post(sources::poll))
        .route(
            "/sources/retire",
            get(sources::confirm_retire).post(sources::retire),
        )
        .route("/forgiven", get(forgiven::respellings))
        .route("/ignored", get(forgiven::ignored))
        .route_layer(from_fn_with_state(service.clone(), gate::require_caller))
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/theme", post(preferences::set_theme))
        .route("/assets/{name}", get(assets::serve))
        .route_layer(from_fn_with_state(service.clone(), gate::check_csrf))
        .method_not_allowed_fallback(errors::wrong_method)
}
