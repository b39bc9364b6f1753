use askama::Template;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::http::access;
use crate::service::Shared;
use crate::web::frame::{Frame, Page};
use crate::web::query::{Form, Query, local_path};
use crate::web::session::{self, COOKIE, LIFETIME, set_cookie};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    next: &'a str,
    was_refused: bool,
}

#[derive(Deserialize)]
pub struct Attempt {
    #[serde(default)]
    token: String,
    next: Option<String>,
}

/// The form in place of the page that was asked for, to which it leads back.
pub fn challenge(frame: &Frame, was_refused: bool) -> Page {
    let form = SignIn {
        next: &frame.here,
        was_refused,
    };
    let page = frame.notice(StatusCode::UNAUTHORIZED, "Sign in", &form)?;
    Ok(([(header::WWW_AUTHENTICATE, "Bearer")], page).into_response())
}

pub async fn form(State(service): State<Shared>, frame: Frame, query: Query) -> Page {
    let next = local_path(Some(query.get("next")));
    if service.settings().access.tokens.is_empty() {
        return Ok(Redirect::to(next).into_response());
    }
    frame.notice(
        StatusCode::OK,
        "Sign in",
        &SignIn {
            next,
            was_refused: false,
        },
    )
}

pub async fn submit(
    State(service): State<Shared>,
    mut frame: Frame,
    headers: HeaderMap,
    Form(attempt): Form<Attempt>,
) -> Page {
    frame.here = local_path(attempt.next.as_deref()).to_owned();
    let settings = service.settings();
    let Some(token) = access::token(&settings.access, &attempt.token) else {
        return challenge(&frame, true);
    };
    let sealed = session::seal(token, (Timestamp::now() + LIFETIME).as_second());
    Ok((
        set_cookie(COOKIE, &sealed, LIFETIME, &headers),
        Redirect::to(&frame.here),
    )
        .into_response())
}

pub async fn leave(headers: HeaderMap) -> impl IntoResponse {
    (
        set_cookie(COOKIE, "", SignedDuration::ZERO, &headers),
        Redirect::to("/sign-in"),
    )
}
