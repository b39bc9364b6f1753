use askama::Template;
use axum::response::Redirect;
use zonedrift_model::SourceKind;
use zonedrift_store::{DestinationHealth, SourceHealth};

use crate::service::retire::Retirement;
use crate::service::sources::SourceChoice;
use crate::service::{Problem, ScopedService};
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
    let mut sources = context
        .service
        .sources(&query.without("polled").parse()?)
        .await?
        .items;
    let polled = Some(query.get("polled")).filter(|id| sources.iter().any(|each| each.id == *id));
    let search = query.get("q");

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
    service: ScopedService,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    let back = Query::default()
        .with("polled", &choice.source)
        .url("/sources");
    service.poll(&choice.source).await?;
    Ok(Redirect::to(&back))
}

#[derive(Template)]
#[template(path = "retire.html")]
struct ConfirmRetire<'a> {
    state: &'a str,
    retirement: Retirement,
    may_write: bool,
}

pub async fn confirm_retire(context: PageContext, query: Query) -> Page {
    let SourceChoice { source } = query.parse()?;
    let retirement = context.service.retirement(&source).await?;
    context.page(
        "Retire a state",
        &ConfirmRetire {
            state: &source,
            retirement,
            may_write: context.may_write,
        },
    )
}

pub async fn retire(
    service: ScopedService,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    service.retire(&choice.source).await?;
    Ok(Redirect::to("/sources"))
}
