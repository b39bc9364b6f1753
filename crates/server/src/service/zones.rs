//! The watched zones.

use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::overview::ZoneOverview;
use zonedrift_model::{LabelSelector, Status};
use zonedrift_store::Page;

use super::list::{LabelledPaging, List, position_in};
use super::{Problem, ScopedService};

#[derive(Serialize, ToSchema)]
pub struct Zone {
    #[serde(flatten)]
    pub overview: ZoneOverview,
    pub open_findings: i64,
    pub pending_findings: i64,
}

impl ScopedService {
    /// By name.
    pub async fn zones(&self, paging: &LabelledPaging) -> Result<List<Zone>, Problem> {
        let after = position_in("zones", &paging.cursor)?;
        let labels = self.labels().narrowed_by(&paging.label);
        let page = async {
            let Page { items, total, next } =
                self.store()?.zones(&labels, after, paging.limit.0).await?;
            let items = self.with_counts(items, &labels).await?;
            Ok::<_, Problem>(Page { items, total, next })
        };
        self.list_named("zones", page).await
    }

    pub async fn zone(&self, id: &str) -> Result<Zone, Problem> {
        let mut zones = self
            .with_counts(vec![self.zone_overview(id).await?], self.labels())
            .await?;
        zones.pop().ok_or_else(no_such_zone)
    }

    /// With all its states, whoever asks.
    pub(crate) async fn zone_overview(&self, id: &str) -> Result<ZoneOverview, Problem> {
        self.store()?
            .zone(id, self.labels())
            .await?
            .ok_or_else(no_such_zone)
    }

    /// Also leaves out the states that the caller may not see.
    async fn with_counts(
        &self,
        mut zones: Vec<ZoneOverview>,
        labels: &LabelSelector,
    ) -> Result<Vec<Zone>, Problem> {
        let states = self.visible_states().await?;
        for zone in &mut zones {
            zone.owners.retain(|owner| states.contains(&owner.state));
            zone.states.retain(|state| states.contains(state));
        }
        let ids = Vec::from_iter(zones.iter().map(|zone| zone.id.to_string()));
        let open = self
            .store()?
            .counts_by_zone(&ids, Status::Open, labels)
            .await?;
        let pending = self
            .store()?
            .counts_by_zone(&ids, Status::Pending, labels)
            .await?;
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
