use askama::Template;
use jiff::Timestamp;
use zonedrift_model::overview::CertificateOverview;
use zonedrift_store::{DestinationHealth, SourceHealth, StoredFinding};

use crate::service::sources::SourceParams;
use crate::service::summary::Summary;
use crate::web::chart::{Chart, HEIGHT};
use crate::web::frame::{Page, PageContext};
use crate::web::query::Query;
use crate::web::{chain, diff, show};

/// How many sources or certificates a list shows. Their own pages have the rest.
const SHOWN: usize = 5;
const FINDINGS_SHOWN: &str = "8";

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    context: &'a PageContext,
    summary: Summary,
    unread: Vec<SourceHealth>,
    stuck: Vec<SourceHealth>,
    failing: Vec<DestinationHealth>,
    /// Destinations that are healthy now, but have permanently rejected some alerts.
    rejecting: Vec<DestinationHealth>,
    has_destinations: bool,
    /// In percent. Without discovery it would leave out what it is meant to show.
    under_terraform: Option<f64>,
    worst: Vec<StoredFinding>,
    certificates: Vec<CertificateOverview>,
    /// The counts by hour are of the whole estate, so a limited caller has no chart.
    chart: Option<Chart>,
}

pub async fn show(context: PageContext) -> Page {
    let few = Query::default().with("limit", &SHOWN.to_string());
    let worst = few
        .with("limit", FINDINGS_SHOWN)
        .with("status", "open")
        .with("sort", "severity")
        .with("grouped", "true");
    let chart = if context.service.is_limited() {
        None
    } else {
        Some(Chart::new(
            &context.service.hourly_counts(None).await?.items,
            Timestamp::now(),
        ))
    };
    let all = context
        .service
        .sources(&SourceParams::default())
        .await?
        .items;
    let (healthy, unread): (Vec<_>, Vec<_>) = all.into_iter().partition(|source| source.healthy);
    let destinations = context.service.destinations().await?.items;
    let has_destinations = !context.service.settings().destinations.is_empty();
    let (working, failing): (Vec<_>, _) = destinations.into_iter().partition(|each| each.healthy);
    let coverage = context
        .service
        .terraform_coverage()
        .await
        .ok()
        .map(|report| report.coverage);
    let overview = Overview {
        under_terraform: coverage
            .filter(|each| each.discovery)
            .and_then(|each| each.resources.percent),
        context: &context,
        summary: context.service.summary().await?,
        unread: unread.into_iter().take(SHOWN).collect(),
        stuck: healthy
            .into_iter()
            .filter(|source| source.lock_stuck)
            .take(SHOWN)
            .collect(),
        has_destinations,
        failing,
        rejecting: working.into_iter().filter(|each| each.parked > 0).collect(),
        worst: context.service.findings(&worst.parse()?).await?.items,
        certificates: context.service.certificates(&few.parse()?).await?.items,
        chart,
    };
    context.page("Overview", &overview)
}
