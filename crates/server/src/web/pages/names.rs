//! Everything about one name, in every zone.

use std::net::IpAddr;

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use zonedrift_engine::display::rows;
use zonedrift_engine::overview::Verdict;
use zonedrift_model::overview::{CertificateOverview, ZoneOverview};
use zonedrift_model::{DnsName, Presence, Search};
use zonedrift_store::StoredFinding;

use crate::service::history::{Change, LiveRecord, LiveRecords};
use crate::service::records::Record;
use crate::service::{List, Problem};
use crate::web::frame::{Page, PageContext};
use crate::web::query::Query;
use crate::web::{chain, diff, show};

const CHANGES_SHOWN: &str = "25";

#[derive(Template)]
#[template(path = "name.html")]
struct NamePage<'a> {
    context: &'a PageContext,
    name: &'a DnsName,

    zones: Vec<ZoneOverview>,
    records: Vec<(ZoneOverview, Record)>,
    at: &'a str,
    /// Its records at that time, if one was given.
    past: Option<LiveRecords>,
    findings: Vec<StoredFinding>,
    certificates: Vec<CertificateOverview>,
    pointers: Vec<LiveRecord>,
    changes: List<Change>,
}

pub async fn show(context: PageContext, query: Query) -> Page {
    let service = &context.service;
    let given = query.get("name").trim();
    if given.is_empty() {
        return Ok(Redirect::to("/changes").into_response());
    }
    let is_something_else = given.contains("://") || given.parse::<IpAddr>().is_ok();
    let name = Search::name(given)
        .filter(|_| !is_something_else)
        .ok_or_else(|| Problem::bad("name", "is not a DNS name, such as www.example.com"))?;
    let by_name = Query::default().with("name", &name.to_string());
    let past = match query.get("at") {
        "" => None,
        at => Some(
            service
                .records_of_name(&by_name.with("at", at).parse()?)
                .await?,
        ),
    };
    let mut active = Query::default()
        .with("q", &name.to_string())
        .with("sort", "severity")
        .with("status", "open");
    active.0.push(("status".into(), "pending".into()));
    let mut findings = service.findings(&active.parse()?).await?.items;
    findings.retain(|each| {
        [&each.finding.name, &each.finding.domain]
            .into_iter()
            .flatten()
            .any(|own| *own == name)
    });
    let page = NamePage {
        context: &context,
        name: &name,

        zones: service.zones_containing(&name).await?,
        records: service.records_named(&name).await?,
        at: query.get("at"),
        past,
        findings,
        certificates: service.certificates(&by_name.parse()?).await?.items,
        pointers: service.pointers(&name.to_string()).await?.items,
        changes: service
            .record_changes(&by_name.with("limit", CHANGES_SHOWN).parse()?)
            .await?,
    };
    context.page(&name.to_string(), &page)
}
