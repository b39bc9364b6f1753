//! Renders errors as HTML pages for browsers. Other clients get the JSON problem document.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::frame::Frame;
use super::show;
use crate::service::{Problem, Shared};

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    problem: &'a Problem,
    heading: &'a str,
    hint: &'a str,
    /// The page that sent the form.
    back: Option<&'a str>,
}

pub async fn render_errors_as_html(
    State(service): State<Shared>,
    request: Request,
    next: Next,
) -> Response {
    let accepted = request
        .headers()
        .get(header::ACCEPT)
        .and_then(|value| value.to_str().ok());
    if !accepted.is_some_and(|types| types.contains("text/html"))
        || request.uri().path().starts_with("/api/")
    {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let frame = Frame::new(&service, &head);
    let response = next.run(Request::from_parts(head, body)).await;
    let Some(problem) = response.extensions().get::<Problem>() else {
        return response;
    };
    let (heading, hint) = explanation(response.status(), &frame);
    let page = ErrorPage {
        problem,
        heading,
        hint,
        back: frame.is_form.then_some(&frame.here),
    };
    frame
        .notice(response.status(), heading, &page)
        .into_response()
}

pub async fn wrong_method() -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        "This address does not take this method.",
    )
}

fn explanation(status: StatusCode, frame: &Frame) -> (&'static str, &'static str) {
    match status.as_u16() {
        403 => ("Not allowed", ""),
        409 if !frame.is_form => ("That cannot be done", ""),
        400..500 if frame.is_form => ("That did not work", "Nothing was changed."),
        404 if frame.is_in("/findings") => (
            "Not found",
            "A pending finding vanishes if it clears before it is confirmed, and a resolved one \
             is deleted after the retention period.",
        ),
        404 => ("Not found", "The link may be old or mistyped."),
        400..500 => (
            "The address is not valid",
            "Correct it, or start again from the menu.",
        ),
        503 => (
            "zonedrift cannot answer",
            "This says nothing about whether your DNS is right. Try again in a moment, and see \
             the daemon's log if it lasts.",
        ),
        _ => ("Something went wrong", ""),
    }
}
