//! The health of sources and of destinations.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_model::{Label, Search};
use zonedrift_store::{DestinationHealth, SourceHealth};

use super::{List, Problem, ScopedService};

/// Names a source. The id goes in the request body because it can be a path or a URL.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceChoice {
    /// The source's `id`, as listed by `/sources`.
    pub source: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SourceParams {
    /// Text in its id, its zone's name, its kind or its error, in any case. Exact matches come first.
    pub q: Option<String>,
    /// A label of a state that depends on it, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,
}

#[derive(Serialize, ToSchema)]
pub struct Polled {
    /// The ids of the sources that will be read.
    pub sources: Vec<String>,
}

impl ScopedService {
    /// The unhealthy ones first.
    pub async fn sources(&self, params: &SourceParams) -> Result<List<SourceHealth>, Problem> {
        let sources = async {
            let mut sources = self
                .store()?
                .source_health(&self.labels().narrowed_by(&params.label))
                .await?;
            if let Some(search) = params.q.as_deref().map(Search::new) {
                sources.retain(|source| search.is_in(&search_text(source)));
                sources.sort_by_key(|source| {
                    ![Some(&source.id), source.zone_name.as_ref()]
                        .into_iter()
                        .flatten()
                        .any(|name| search.is_exactly(name))
                });
            }
            Ok::<_, Problem>(sources)
        };
        self.list_unpaged(sources).await
    }

    /// Makes a source due now. For a state, this includes its zones and certificates.
    pub async fn poll(&self, source: &str) -> Result<Polled, Problem> {
        let store = self.store()?;
        let mut wanted = vec![source.to_owned()];
        wanted.extend(store.sources_used_by(source).await?);
        let sources = store
            .request_reads(&wanted, self.labels(), &self.caller.name)
            .await?;
        if sources.is_empty() {
            return Err(Problem::not_found(
                "There is no such `source`; /api/v1/sources lists them.",
            ));
        }
        Ok(Polled { sources })
    }

    /// For a limited caller, those that receive only findings within its labels.
    pub async fn destinations(&self) -> Result<List<DestinationHealth>, Problem> {
        let settings = self.settings();
        let names = settings.destination_names(|each| each.matcher.is_within(self.labels()));
        self.list_unpaged(self.store()?.destination_health(&names))
            .await
    }
}

fn search_text(source: &SourceHealth) -> String {
    let zone = source
        .zone_name
        .as_deref()
        .and_then(|name| name.parse().ok())
        .map(|name| Search::text_of(&name));
    let words = [
        Some(source.id.as_str()),
        zone.as_deref(),
        Some(source.kind.label()),
        source.error.as_deref(),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}
