use askama::Template;
use serde_json::Value;
use zonedrift_engine::display::rows;
use zonedrift_engine::overview::Verdict;
use zonedrift_model::Presence;

use crate::http::extract::Id;
use crate::service::records::Record;
use crate::service::zones::Zone;
use crate::web::frame::{Page, Visit};
use crate::web::query::{Pager, Query, zone_url};
use crate::web::show;

#[derive(Template)]
#[template(path = "zones.html")]
struct Zones<'a> {
    visit: &'a Visit,
    pager: Pager,
    zones: Vec<Zone>,
}

#[derive(Template)]
#[template(path = "zone.html")]
struct Records<'a> {
    visit: &'a Visit,
    name: &'a str,
    zone: &'a Zone,
    search: &'a str,
    pager: Pager,
    records: Vec<Record>,
}

pub async fn list(visit: Visit, query: Query) -> Page {
    let list = visit.service.zones(&query.parse()?).await?;
    let pager = query.pager("/zones", &list);
    visit.page(
        "Zones",
        &Zones {
            visit: &visit,
            pager,
            zones: list.items,
        },
    )
}

pub async fn show(visit: Visit, Id(id): Id, query: Query) -> Page {
    let zone = visit.service.zone(&id).await?;
    let list = visit.service.records(&id, &query.parse()?).await?;
    let name = zone
        .overview
        .name
        .as_ref()
        .map_or(&*id, |name| name.as_str());
    let (search, pager) = (query.get("q"), query.pager(&zone_url(&id), &list));
    visit.page(
        name,
        &Records {
            visit: &visit,
            name,
            zone: &zone,
            search,
            pager,
            records: list.items,
        },
    )
}

impl Records<'_> {
    fn alias_target(&self, field: &str, value: &Value) -> Option<String> {
        value["name"]
            .as_str()
            .filter(|_| field == "alias")
            .map(show::printable)
    }

    fn tone(&self, record: &Record) -> &'static str {
        match record.verdict {
            Verdict::Matches => "ok",
            Verdict::Drifted | Verdict::Unmanaged => "warning",
            Verdict::Ignored | Verdict::OwnedElsewhere => "unwatched",
            Verdict::Unknown => "unknown",
        }
    }
}
