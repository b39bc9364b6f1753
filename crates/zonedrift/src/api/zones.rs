use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_engine::overview::ZoneOverview;
use zonedrift_model::Status;
use zonedrift_store::Topic;

use super::extract::{Id, NoParams, Params};
use super::list::{List, Paging};
use super::{Answer, Api, Problem, Shared};

#[derive(Serialize, ToSchema)]
pub struct Zone {
    #[serde(flatten)]
    pub overview: ZoneOverview,
    pub open_findings: i64,
    pub pending_findings: i64,
}

/// List the watched zones, by name
#[utoipa::path(get, path = "/zones", tag = "zones", params(Paging), responses((status = OK, body = List<Zone>)))]
pub async fn list(State(api): State<Shared>, Params(paging): Params<Paging>) -> Answer<List<Zone>> {
    let List {
        items,
        total,
        next_cursor,
        coverage,
    } = api.list_facts(Topic::Zones, None, paging).await?.0;
    Ok(List {
        items: api.with_counts(items).await?,
        total,
        next_cursor,
        coverage,
    }
    .into())
}

/// One zone
#[utoipa::path(
    get, path = "/zones/{id}", tag = "zones",
    params(("id" = String, Path, description = "With the `/` of a Cloud DNS zone as `%2F`")),
    responses((status = OK, body = Zone)),
)]
pub async fn show(State(api): State<Shared>, Id(id): Id, _: Params<NoParams>) -> Answer<Zone> {
    let zones = api.with_counts(vec![api.zone(&id).await?]).await?;
    zones
        .into_iter()
        .next()
        .map(Into::into)
        .ok_or_else(no_such_zone)
}

pub fn no_such_zone() -> Problem {
    Problem::not_found("No zone with this id is watched.")
}

impl Api {
    pub(super) async fn zone(&self, id: &str) -> Result<ZoneOverview, Problem> {
        self.fact(Topic::Zones, id).await?.ok_or_else(no_such_zone)
    }

    async fn with_counts(&self, zones: Vec<ZoneOverview>) -> Result<Vec<Zone>, Problem> {
        let ids = Vec::from_iter(zones.iter().map(|zone| zone.id.as_str()));
        let open = self.store()?.counts_by_zone(&ids, Status::Open).await?;
        let pending = self.store()?.counts_by_zone(&ids, Status::Pending).await?;
        let zone = |overview: ZoneOverview| Zone {
            open_findings: open.get(&overview.id).copied().unwrap_or(0),
            pending_findings: pending.get(&overview.id).copied().unwrap_or(0),
            overview,
        };
        Ok(zones.into_iter().map(zone).collect())
    }
}
