//! Retiring a state: forgetting what it declared, once it has vanished, emptied or changed lineage.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use zonedrift_model::overview::ZoneOverview;
use zonedrift_model::{Inventory, SourceId, SourceKind, Status};
use zonedrift_store::{FindingFilter, SnapshotCache, Sort};

use super::{Problem, ScopedService};

/// What stops being watched when a state is retired.
pub struct Retirement {
    /// How many resources of each type are forgotten.
    pub resources: BTreeMap<String, usize>,
    /// The zones that no other state uses.
    pub zones: Vec<ZoneOverview>,
    pub open_findings: i64,
    /// How many resources the state declares now. Those are watched from then on.
    pub remaining: usize,
}

impl ScopedService {
    pub async fn retirement(&self, state: &str) -> Result<Retirement, Problem> {
        self.ensure_can_retire(state).await?;
        let store = self.store()?;
        let stored = store.snapshot(state).await?;
        let former = stored
            .as_ref()
            .map(|stored| stored.former.as_ref().unwrap_or(&stored.snapshot));
        let latest = stored
            .as_ref()
            .filter(|stored| stored.former.is_some())
            .and_then(|stored| stored.snapshot.state());
        let remaining = latest.map_or(&[][..], |state| &state.resources);

        let mut resources = BTreeMap::new();
        for resource in former
            .and_then(|snapshot| snapshot.state())
            .iter()
            .flat_map(|state| &state.resources)
        {
            *resources
                .entry(resource.metadata.resource_type.clone())
                .or_default() += 1;
        }
        let mut zones = store
            .zones(self.labels(), None, i32::MAX as usize)
            .await?
            .items;
        zones.retain(|zone| {
            zone.states == [state]
                && !remaining
                    .iter()
                    .any(|each| each.declared.zone() == Some(&zone.id))
        });
        let filter = FindingFilter {
            status: vec![Status::Open],
            state: vec![state.to_owned()],
            labels: self.labels().clone(),
            ..FindingFilter::default()
        };
        let open_findings = store.findings(&filter, Sort::Oldest, None, 1).await?.total;
        Ok(Retirement {
            resources,
            zones,
            open_findings,
            remaining: remaining.len(),
        })
    }

    pub async fn retire(&self, state: &str) -> Result<(), Problem> {
        self.ensure_can_retire(state).await?;
        let existed = self.store()?.retire(state, &self.caller.name).await?;
        existed.then_some(()).ok_or_else(not_an_unhealthy_state)
    }

    /// A state that cannot be read and that the config still leads to would come straight back, and
    /// would then withhold `unmanaged` findings in every zone, since its own would no longer be known.
    async fn ensure_can_retire(&self, state: &str) -> Result<(), Problem> {
        let store = self.store()?;
        let source = SourceId::state(state);
        let mut statuses = store.source_statuses().await?;
        let status = statuses
            .iter()
            .find(|status| status.id == source && status.condition.failing);
        let is_visible = self.visible_states().await?.contains(state);
        let status = status
            .filter(|_| is_visible)
            .ok_or_else(not_an_unhealthy_state)?;
        if status.doubted && status.condition.current_since.is_some() {
            return Ok(());
        }

        let is_configured = |mut inventory: Inventory| {
            (self.settings().align_states)(&mut inventory);
            inventory.get(&source).is_some()
        };
        statuses.retain(|status| status.id.kind == SourceKind::StateListing);
        let remedy = if is_configured(Inventory::default()) {
            "The config names this state, so it would come back. Make it readable again, or remove it from `--from` or `[[state]]`."
        } else if is_configured(SnapshotCache::default().inventory(store, &statuses).await?) {
            "A pattern still matches this state, so it would come back. Make it readable again, delete it, or add it to the pattern's `exclude`."
        } else {
            return Ok(());
        };
        Err(Problem::new(
            StatusCode::CONFLICT,
            format!("{state} cannot be retired. {remedy}"),
        ))
    }
}

fn not_an_unhealthy_state() -> Problem {
    Problem::not_found("This `source` is not an unhealthy state.")
}
