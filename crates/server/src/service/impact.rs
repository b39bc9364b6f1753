//! Predicts the impact of plans from the stored snapshots. Nothing is written, and no cloud is asked.

use axum::http::StatusCode;
use jiff::Timestamp;
use zonedrift_engine::impact::{Impact, ImpactRequest};

use super::ScopedService;
use super::problem::Problem;

impl ScopedService {
    pub async fn impact(&self, request: ImpactRequest) -> Result<Impact, Problem> {
        self.require_unlimited("the impact of a plan")?;
        let (store, settings) = (self.store()?, self.settings());
        // The lock is held until the work ends, even if the client has gone, so that only one runs.
        let mut snapshots = self.estate_snapshots.clone().lock_owned().await;
        let statuses = store.source_statuses().await?;
        let mut inventory = snapshots.inventory(store, &statuses).await?;
        let assessed = tokio::task::spawn_blocking(move || {
            let _snapshots = snapshots;
            (settings.align_states)(&mut inventory);
            request.assess(&inventory, &settings.options, Timestamp::now())
        });
        match assessed.await {
            Ok(impact) => {
                impact.map_err(|error| Problem::new(StatusCode::CONFLICT, error.to_string()))
            }
            Err(_) => Err(Problem::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "The request failed; the daemon's log says why.",
            )),
        }
    }
}
