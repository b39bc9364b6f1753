use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Redirect;
use zonedrift_model::SourceKind;
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::NO_PARAMS;
use crate::api::Shared;
use crate::api::access::Caller;
use crate::api::extract::Body;
use crate::api::problem::Problem;
use crate::api::sources::{self, SourceChoice};
use crate::web::frame::{Page, Visit};
use crate::web::query::{Form, Query};
use crate::web::show;

/// The unhealthy ones come first, and a search finds the rest.
const MOST_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources<'a> {
    visit: &'a Visit,
    search: &'a str,
    /// The source that the user has just asked to be read.
    polled: Option<&'a str>,
    total: usize,
    sources: Vec<SourceHealth>,
    destinations: Vec<DestinationHealth>,
}

impl Sources<'_> {
    /// Keeps a row's buttons with their source when the rows change places.
    fn key(&self, source: &SourceHealth) -> String {
        zonedrift_model::digest(&[source.id.as_bytes()])
    }

    fn noun(&self, source: &SourceHealth) -> &'static str {
        match source.kind {
            SourceKind::State => "Terraform state",
            SourceKind::StateListing => "List of states",
            SourceKind::TerraformDir => "Terraform configuration",
            SourceKind::Route53Zone => "Route 53 zone",
            SourceKind::Route53HealthChecks => "Route 53 health checks",
            SourceKind::AcmCertificates => "ACM certificates",
            SourceKind::CloudDnsZone => "Cloud DNS zone",
            SourceKind::ComputeCertificates => "Compute Engine certificates",
            SourceKind::CertificateManager => "Certificate Manager",
            SourceKind::LiveDns => "Public DNS",
        }
    }
}

pub async fn list(visit: Visit, query: Query) -> Page {
    let mut sources = sources::list(visit.state(), NO_PARAMS).await?.0.items;
    let polled = Some(query.get("polled")).filter(|id| sources.iter().any(|each| each.id == *id));
    let search = query.get("q");
    sources.retain(|source| source.id.to_lowercase().contains(&search.to_lowercase()));
    let total = sources.len();
    sources.truncate(MOST_SHOWN);
    let destinations = sources::destinations(visit.state(), NO_PARAMS)
        .await?
        .0
        .items;
    visit.page(
        "Sources",
        &Sources {
            visit: &visit,
            search,
            polled,
            total,
            sources,
            destinations,
        },
    )
}

pub async fn poll(
    api: State<Shared>,
    caller: Extension<Caller>,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    let back = Query::default()
        .with("polled", &choice.source)
        .url("/sources");
    let _due = sources::poll(api, caller, NO_PARAMS, Body(choice)).await?;
    Ok(Redirect::to(&back))
}

pub async fn retire(
    api: State<Shared>,
    caller: Extension<Caller>,
    Form(choice): Form<SourceChoice>,
) -> Result<Redirect, Problem> {
    sources::retire(api, caller, NO_PARAMS, Body(choice)).await?;
    Ok(Redirect::to("/sources"))
}
