//! The feed of changes to records, and the download of a zone as it was.

use askama::Template;
use axum::response::IntoResponse;

use crate::service::ScopedService;
use crate::service::history::{Change, RecordedZone};
use crate::web::frame::{Page, PageContext};
use crate::web::pager::Pager;
use crate::web::query::Query;
use crate::web::{diff, show};

const PAGE_SIZE: &str = "50";

#[derive(Template)]
#[template(path = "changes.html")]
struct Changes<'a> {
    context: &'a PageContext,
    query: &'a Query,
    /// The zones that the `zone` filter selects.
    chosen: Vec<RecordedZone>,
    /// Those that are deleted or no longer watched, which no other page lists.
    former: Vec<RecordedZone>,
    pager: Pager,
    changes: Vec<Change>,
}

pub async fn list(context: PageContext, query: Query) -> Page {
    let list = context
        .service
        .record_changes(&query.clone().or("limit", PAGE_SIZE).parse()?)
        .await?;
    let (given, name) = (
        query.get("zone"),
        zonedrift_model::Search::name(query.get("zone")),
    );
    let zones = context.service.recorded_zones().await?.items.into_iter();
    let (chosen, mut former): (Vec<_>, Vec<_>) =
        zones.partition(|zone| zone.id == given || Some(&zone.name) == name.as_ref());
    former.retain(|zone| given.is_empty() && (!zone.watched || zone.deleted_at.is_some()));
    let pager = Pager::new(&query, "/changes", &list);
    context.page(
        "Changes",
        &Changes {
            context: &context,
            query: &query,
            chosen,
            former,
            pager,
            changes: list.items,
        },
    )
}

pub async fn export(service: ScopedService, query: Query) -> Page {
    Ok(service
        .export_zone(query.get("zone"), &query.without("zone").parse()?)
        .await?
        .into_response())
}
