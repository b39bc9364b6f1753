use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Redirect;
use serde::Deserialize;
use zonedrift_engine::display::rows;
use zonedrift_model::{Matcher, Silence};
use zonedrift_store::StoredFinding;

use crate::http::extract::Id;
use crate::service::Caller;
use crate::service::Problem;
use crate::service::Shared;
use crate::web::frame::{Page, Visit};
use crate::web::query::{Form, local_path};
use crate::web::show;

#[derive(Template)]
#[template(path = "silences.html")]
struct Silences<'a> {
    visit: &'a Visit,
    silences: Vec<Silence>,
    /// Those that a silence names by id.
    named: Vec<StoredFinding>,
}

impl Silences<'_> {
    fn conditions(&self, matcher: &Matcher) -> Vec<String> {
        rows::lines("matcher", &serde_json::json!(matcher))
    }
}

pub async fn list(visit: Visit) -> Page {
    let silences = visit.service.silences().await?.items;
    let ids = silences
        .iter()
        .flat_map(|silence| silence.matcher.id.0.clone())
        .collect();
    let named = visit.service.findings_by_id(ids).await?;
    visit.page(
        "Silences",
        &Silences {
            visit: &visit,
            silences,
            named,
        },
    )
}

#[derive(Deserialize)]
pub struct Return {
    next: Option<String>,
}

pub async fn end(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Form(Return { next }): Form<Return>,
) -> Result<Redirect, Problem> {
    service.end_silence(&id, &caller).await?;
    Ok(Redirect::to(local_path(next.as_deref())))
}
