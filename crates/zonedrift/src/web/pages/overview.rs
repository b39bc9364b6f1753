use askama::Template;
use jiff::Timestamp;
use zonedrift_engine::overview::CertificateOverview;
use zonedrift_store::{DestinationHealth, SourceHealth, StoredFinding};

use super::NO_PARAMS;
use crate::api::summary::Summary;
use crate::api::{certificates, sources, summary};
use crate::web::chart::{Chart, HEIGHT};
use crate::web::frame::{Page, Visit};
use crate::web::query::Query;
use crate::web::{chain, diff, show};

/// Of each list. Its own page has the rest.
const SHOWN: usize = 5;
const FINDINGS_SHOWN: &str = "8";

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    visit: &'a Visit,
    summary: Summary,
    unread: Vec<SourceHealth>,
    stuck: Vec<SourceHealth>,
    failing: Vec<DestinationHealth>,
    /// Healthy again, but with alerts that were given up.
    rejecting: Vec<DestinationHealth>,
    has_destinations: bool,
    worst: Vec<StoredFinding>,
    certificates: Vec<CertificateOverview>,
    chart: Chart,
}

pub async fn show(visit: Visit) -> Page {
    let few = Query::default().with("limit", &SHOWN.to_string());
    let worst = few
        .with("limit", FINDINGS_SHOWN)
        .with("status", "open")
        .with("sort", "severity");
    let hours = summary::over_time(visit.state(), Query::default().parse()?)
        .await?
        .0
        .items;
    let all = sources::list(visit.state(), NO_PARAMS).await?.0.items;
    let (healthy, unread): (Vec<_>, Vec<_>) = all.into_iter().partition(|source| source.healthy);
    let destinations = sources::destinations(visit.state(), NO_PARAMS)
        .await?
        .0
        .items;
    let has_destinations = !destinations.is_empty();
    let (working, failing): (Vec<_>, _) = destinations.into_iter().partition(|each| each.healthy);
    let overview = Overview {
        visit: &visit,
        summary: summary::now(visit.state(), NO_PARAMS).await?.0,
        unread: unread.into_iter().take(SHOWN).collect(),
        stuck: healthy
            .into_iter()
            .filter(|source| source.lock_stuck)
            .take(SHOWN)
            .collect(),
        has_destinations,
        failing,
        rejecting: working.into_iter().filter(|each| each.parked > 0).collect(),
        worst: visit.api.findings(&worst.parse()?.0).await?.0.items,
        certificates: certificates::list(visit.state(), few.parse()?)
            .await?
            .0
            .items,
        chart: Chart::new(&hours, Timestamp::now()),
    };
    visit.page("Overview", &overview)
}
