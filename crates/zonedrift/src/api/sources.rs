use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_engine::overview::{CertificateOverview, ZoneOverview};
use zonedrift_store::{DestinationHealth, FactQuery, SourceHealth, Topic};

use super::access::Caller;
use super::extract::{Body, NoParams, Params};
use super::list::List;
use super::{Answer, Problem, Shared};

/// In the body, since a source's id is a path or a URL.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceChoice {
    /// Its `id`.
    pub source: String,
}

#[derive(Serialize, ToSchema)]
pub struct Polled {
    /// Those that are now due.
    pub sources: Vec<String>,
}

/// List all sources, the unhealthy ones first
#[utoipa::path(get, path = "/sources", tag = "sources", responses((status = OK, body = List<SourceHealth>)))]
pub async fn list(State(api): State<Shared>, _: Params<NoParams>) -> Answer<List<SourceHealth>> {
    api.list_whole(api.store()?.source_health()).await
}

/// Read a source now
///
/// For a pipeline to call after `apply`. A state brings its zones and certificates with it. Calls
/// that arrive before a read begins share it, and the request budget holds.
#[utoipa::path(post, path = "/sources/poll", tag = "sources", request_body = SourceChoice, responses((status = ACCEPTED, body = Polled)))]
pub async fn poll(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<(StatusCode, Json<Polled>), Problem> {
    let store = api.store()?;
    let zones = store
        .facts::<ZoneOverview>(Topic::Zones, &FactQuery::ALL)
        .await?
        .items
        .into_iter();
    let certificates = store
        .facts::<CertificateOverview>(Topic::Certificates, &FactQuery::ALL)
        .await?
        .items
        .into_iter();
    let mut wanted = vec![source.clone()];
    wanted.extend(
        zones
            .filter(|zone| zone.states.contains(&source))
            .map(|zone| zone.source),
    );
    let is_owned = |certificate: &CertificateOverview| {
        certificate.owners.iter().any(|owner| owner.state == source)
    };
    wanted.extend(
        certificates
            .filter(is_owned)
            .map(|certificate| certificate.source),
    );
    match store.ask_for_reads(&wanted, &caller.name).await? {
        sources if sources.is_empty() => Err(Problem::not_found(
            "There is no such `source`; /api/v1/sources lists them.",
        )),
        sources => Ok((StatusCode::ACCEPTED, Json(Polled { sources }))),
    }
}

/// Give up an unhealthy state
///
/// What it declared is forgotten, so whatever of that is still live becomes `unmanaged`.
#[utoipa::path(post, path = "/sources/retire", tag = "sources", request_body = SourceChoice, responses((status = NO_CONTENT)))]
pub async fn retire(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(SourceChoice { source }): Body<SourceChoice>,
) -> Result<StatusCode, Problem> {
    let retired = api.store()?.retire(&source, &caller.name).await?;
    retired
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| Problem::not_found("This `source` is not an unhealthy state."))
}

/// List the destinations of alerts
#[utoipa::path(get, path = "/destinations", tag = "alerts", responses((status = OK, body = List<DestinationHealth>)))]
pub async fn destinations(
    State(api): State<Shared>,
    _: Params<NoParams>,
) -> Answer<List<DestinationHealth>> {
    api.list_whole(
        api.store()?
            .destination_health(&api.settings().destinations()),
    )
    .await
}
