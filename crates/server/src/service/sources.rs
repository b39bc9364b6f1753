//! The health of sources and of destinations.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::{Caller, List, Problem, Service};

/// Names a source. The id goes in the request body because it can be a path or a URL.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceChoice {
    /// The source's `id`, as listed by `/sources`.
    pub source: String,
}

#[derive(Serialize, ToSchema)]
pub struct Polled {
    /// The ids of the sources that will be read.
    pub sources: Vec<String>,
}

impl Service {
    /// The unhealthy ones first.
    pub async fn sources(&self) -> Result<List<SourceHealth>, Problem> {
        self.list_unpaged(self.store()?.source_health()).await
    }

    /// Makes a source due now. For a state, this includes its zones and certificates.
    pub async fn poll(&self, source: &str, caller: &Caller) -> Result<Polled, Problem> {
        let store = self.store()?;
        let mut wanted = vec![source.to_owned()];
        wanted.extend(store.sources_used_by(source).await?);
        let sources = store.request_reads(&wanted, &caller.name).await?;
        if sources.is_empty() {
            return Err(Problem::not_found(
                "There is no such `source`; /api/v1/sources lists them.",
            ));
        }
        Ok(Polled { sources })
    }

    /// Forgets all that an unhealthy state declared.
    pub async fn retire(&self, state: &str, caller: &Caller) -> Result<(), Problem> {
        if self.store()?.retire(state, &caller.name).await? {
            Ok(())
        } else {
            Err(Problem::not_found(
                "This `source` is not an unhealthy state.",
            ))
        }
    }

    pub async fn destinations(&self) -> Result<List<DestinationHealth>, Problem> {
        let settings = self.settings();
        self.list_unpaged(self.store()?.destination_health(&settings.destinations()))
            .await
    }
}
