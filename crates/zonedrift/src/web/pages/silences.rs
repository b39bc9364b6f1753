use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Redirect;
use serde::Deserialize;
use zonedrift_model::{Matcher, Silence};
use zonedrift_store::StoredFinding;

use super::{NO_PARAMS, findings_by_id};
use crate::api::access::Caller;
use crate::api::extract::Id;
use crate::api::problem::Problem;
use crate::api::{Shared, silences};
use crate::report::rows;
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
    let silences = silences::list(visit.state(), NO_PARAMS).await?.0.items;
    let ids = silences
        .iter()
        .flat_map(|silence| silence.matcher.id.0.clone())
        .collect();
    let named = findings_by_id(&visit.api, ids).await?;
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
    api: State<Shared>,
    caller: Extension<Caller>,
    id: Id,
    Form(Return { next }): Form<Return>,
) -> Result<Redirect, Problem> {
    silences::end(api, caller, id, NO_PARAMS).await?;
    Ok(Redirect::to(local_path(next.as_deref())))
}
