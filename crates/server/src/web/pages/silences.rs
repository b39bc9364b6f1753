use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Redirect;
use serde::Deserialize;
use zonedrift_engine::display::rows;
use zonedrift_model::{Matcher, Silence};
use zonedrift_store::StoredFinding;

use crate::http::extract::Id;
use crate::service::{Caller, Problem, Shared};
use crate::web::frame::{Page, PageContext};
use crate::web::query::{Form, local_path};
use crate::web::show;

#[derive(Template)]
#[template(path = "silences.html")]
struct Silences<'a> {
    context: &'a PageContext,
    silences: Vec<Silence>,
    /// The findings that a silence matches by id.
    named: Vec<StoredFinding>,
}

impl Silences<'_> {
    fn conditions(&self, matcher: &Matcher) -> Vec<String> {
        rows::lines("matcher", &serde_json::json!(matcher))
    }
}

pub async fn list(context: PageContext) -> Page {
    let silences = context.service.silences().await?.items;
    let ids = silences
        .iter()
        .flat_map(|silence| silence.matcher.id.0.clone())
        .collect();
    let named = context.service.findings_by_id(ids).await?;
    context.page(
        "Silences",
        &Silences {
            context: &context,
            silences,
            named,
        },
    )
}

#[derive(Deserialize)]
pub struct EndSilenceForm {
    next: Option<String>,
}

pub async fn end(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Form(EndSilenceForm { next }): Form<EndSilenceForm>,
) -> Result<Redirect, Problem> {
    service.end_silence(&id, &caller).await?;
    Ok(Redirect::to(local_path(next.as_deref())))
}
