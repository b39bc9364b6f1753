//! The watched zones.

use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::Status;
use zonedrift_model::overview::ZoneOverview;
use zonedrift_store::Page;

use super::list::{List, Paging, position_in};
use super::{Problem, Service};

#[derive(Serialize, ToSchema)]
pub struct Zone {
    #[serde(flatten)]
    pub overview: ZoneOverview,
    pub open_findings: i64,
    pub pending_findings: i64,
}

impl Service {
    /// By name.
    pub async fn zones(&self, paging: &Paging) -> Result<List<Zone>, Problem> {
        let after = position_in("zones", &paging.cursor)?;
        let page = async {
            let Page { items, total, next } = self.store()?.zones(after, paging.limit.0).await?;
            let items = self.with_counts(items).await?;
            Ok::<_, Problem>(Page { items, total, next })
        };
        self.list_named("zones", page).await
    }

    pub async fn zone(&self, id: &str) -> Result<Zone, Problem> {
        let mut zones = self
            .with_counts(vec![self.zone_overview(id).await?])
            .await?;
        zones.pop().ok_or_else(no_such_zone)
    }

    pub(super) async fn zone_overview(&self, id: &str) -> Result<ZoneOverview, Problem> {
        self.store()?.zone(id).await?.ok_or_else(no_such_zone)
    }

    async fn with_counts(&self, zones: Vec<ZoneOverview>) -> Result<Vec<Zone>, Problem> {
        let ids = Vec::from_iter(zones.iter().map(|zone| zone.id.to_string()));
        let open = self.store()?.counts_by_zone(&ids, Status::Open).await?;
        let pending = self.store()?.counts_by_zone(&ids, Status::Pending).await?;
        let zone = |(overview, id)| Zone {
            overview,
            open_findings: open.get(id).copied().unwrap_or(0),
            pending_findings: pending.get(id).copied().unwrap_or(0),
        };
        Ok(zones.into_iter().zip(&ids).map(zone).collect())
    }
}

pub fn no_such_zone() -> Problem {
    Problem::not_found("No zone with this id is watched.")
}
