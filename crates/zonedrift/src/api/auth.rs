use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;

use super::{Api, Problem};

pub async fn require_token(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let Some(token) = &api.token else { return next.run(request).await };
    let offered = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let accepted = offered.is_some_and(|(scheme, offered)| {
        scheme.eq_ignore_ascii_case("bearer")
            && offered.trim().as_bytes().ct_eq(token.expose_secret().as_bytes()).into()
    });
    if accepted {
        return next.run(request).await;
    }
    let problem = Problem::new(
        StatusCode::UNAUTHORIZED,
        "Send the API token as `Authorization: Bearer TOKEN`.",
    );
    ([(header::WWW_AUTHENTICATE, "Bearer")], problem).into_response()
}
