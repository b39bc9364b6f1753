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
    /// A form was sent without a valid session.
    has_lost_form: bool,
}

#[derive(Deserialize)]
pub struct SignInForm {
    #[serde(default)]
    token: String,
    next: Option<String>,
}

/// Responds with the sign-in form, which returns to the requested page afterwards.
pub fn challenge(frame: &Frame) -> Page {
    unauthorized(
        frame,
        &SignIn {
            next: &frame.here,
            was_refused: false,
            has_lost_form: frame.is_form,
        },
    )
}

fn wrong_token(frame: &Frame) -> Page {
    unauthorized(
        frame,
        &SignIn {
            next: &frame.here,
            was_refused: true,
            has_lost_form: false,
        },
    )
}

fn unauthorized(frame: &Frame, form: &SignIn<'_>) -> Page {
    let page = frame.notice(StatusCode::UNAUTHORIZED, "Sign in", form)?;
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
            has_lost_form: false,
        },
    )
}

pub async fn submit(
    State(service): State<Shared>,
    mut frame: Frame,
    headers: HeaderMap,
    Form(attempt): Form<SignInForm>,
) -> Page {
    frame.here = local_path(attempt.next.as_deref()).to_owned();
    let settings = service.settings();
    let Some(token) = access::token(&settings.access, &attempt.token) else {
        return wrong_token(&frame);
    };
    let signed = session::sign(token, (Timestamp::now() + LIFETIME).as_second());
    Ok((
        set_cookie(COOKIE, &signed, LIFETIME, &headers),
        Redirect::to(&frame.here),
    )
        .into_response())
}

pub async fn sign_out(headers: HeaderMap) -> impl IntoResponse {
    (
        set_cookie(COOKIE, "", SignedDuration::ZERO, &headers),
        Redirect::to("/sign-in"),
    )
}
