use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Redirect;
use zonedrift_model::SourceKind;
use zonedrift_store::{DestinationHealth, SourceHealth};

use crate::service::sources::SourceChoice;
use crate::service::{Caller, Problem, Shared};
use crate::web::frame::{Page, PageContext};
use crate::web::query::{Form, Query};
use crate::web::show;

/// The unhealthy ones come first, and a search finds the rest.
const MAX_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources<'a> {
    context: &'a PageContext,
    search: &'a str,
    /// The source that the user has just asked to be read.
    polled: Option<&'a str>,
    total: usize,
    sources: Vec<SourceHealth>,
    destinations: Vec<DestinationHealth>,
}

impl Sources<'_> {
    /// A stable element id, so that a live refresh keeps a row's buttons with their source when
    /// rows move.
    fn key(&self, source: &SourceHealth) -> String {
        zonedrift_model::digest(&[source.id.as_bytes()])
    }
}

pub async fn list(context: PageContext, query: Query) -> Page {
    let mut sources = context.service.sources().await?.items;
    let polled = Some(query.get("polled")).filter(|id| sources.iter().any(|each| each.id == *id));
    let search = query.get("q");
    sources.retain(|source| source.id.to_lowercase().contains(&search.to_lowercase()));
    let total = sources.len();
    sources.truncate(MAX_SHOWN);
    let destinations = context.service.destinations().await?.items;
    context.page(
        "Sources",
        &Sources {
            context: &context,
            search,
            polled,
            total,
            sources,
            destinations,
        },
    )
}

pub async fn poll(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    let back = Query::default()
        .with("polled", &choice.source)
        .url("/sources");
    service.poll(&choice.source, &caller).await?;
    Ok(Redirect::to(&back))
}

pub async fn retire(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    service.retire(&choice.source, &caller).await?;
    Ok(Redirect::to("/sources"))
}
