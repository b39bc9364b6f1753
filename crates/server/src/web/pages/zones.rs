use askama::Template;
use axum::http::StatusCode;
use zonedrift_engine::display::rows;
use zonedrift_engine::overview::Verdict;
use zonedrift_model::{Presence, TerraformCoverage};

use crate::http::extract::Id;
use crate::service::records::Record;
use crate::service::zones::Zone;
use crate::web::frame::{Page, PageContext};
use crate::web::pager::Pager;
use crate::web::query::{Query, zone_url};
use crate::web::show;

#[derive(Template)]
#[template(path = "zones.html")]
struct Zones<'a> {
    context: &'a PageContext,
    pager: Pager,
    zones: Vec<Zone>,
    /// It is of the whole estate, so a limited caller has none.
    coverage: Option<TerraformCoverage>,
}

#[derive(Template)]
#[template(path = "zone.html")]
struct Records<'a> {
    context: &'a PageContext,
    name: &'a str,
    zone: &'a Zone,
    search: &'a str,
    pager: Pager,
    records: Vec<Record>,
    has_history: bool,
}

pub async fn list(context: PageContext, query: Query) -> Page {
    let list = context.service.zones(&query.parse()?).await?;
    let pager = Pager::new(&query, "/zones", &list);
    context.page(
        "Zones",
        &Zones {
            context: &context,
            pager,
            zones: list.items,
            coverage: context
                .service
                .terraform_coverage()
                .await
                .ok()
                .map(|report| report.coverage),
        },
    )
}

pub async fn show(context: PageContext, Id(id): Id, query: Query) -> Page {
    // `zone_url` leaves out the slash that an id may start with.
    let (zone, id) = match context.service.zone(&id).await {
        Err(problem) if problem.status == StatusCode::NOT_FOUND => {
            let id = format!("/{id}");
            (context.service.zone(&id).await?, id)
        }
        zone => (zone?, id),
    };
    let list = context.service.records(&id, &query.parse()?).await?;
    let name = zone
        .overview
        .name
        .as_ref()
        .map_or(&*id, |name| name.as_str());
    let search = query.get("q");
    let pager = Pager::new(&query, &zone_url(&id), &list);
    context.page(
        name,
        &Records {
            context: &context,
            name,
            zone: &zone,
            search,
            pager,
            records: list.items,
            has_history: zone.overview.presence != Presence::Unknown
                && context.service.sees_all_of(&id).await?,
        },
    )
}
