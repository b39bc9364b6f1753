//! The differences that are not findings: equivalent values, and ignored findings.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::rules::{self, Role};
use zonedrift_model::{Equivalence, Ignored, IgnoredBy, Label, Search};
use zonedrift_store::{FactQuery, StoreError, Topic};

use super::list::{Cursor, Limit, List, position_in};
use super::{Problem, ScopedService};

/// An equivalence rule. Its descriptions are Markdown.
#[derive(Serialize, ToSchema)]
pub struct Rule {
    pub id: &'static str,
    pub forgives: &'static str,
    pub reports: &'static str,
    pub why: &'static str,
    /// How many differences it forgives now; null for a rule that applies to nearly everything.
    pub forgiven: Option<i64>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EquivalenceParams {
    /// A rule's id.
    pub rule: Option<String>,
    /// Text in its name, its address or its values, in any case. Exact matches come first.
    pub q: Option<String>,
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,

    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct IgnoredParams {
    pub ignored_by: Option<IgnoredBy>,
    /// Text in its name, its address or its values, in any case. Exact matches come first.
    pub q: Option<String>,
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,

    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

impl ScopedService {
    pub async fn rules(&self) -> Result<List<Rule>, Problem> {
        let store = self.store()?;
        self.list_unpaged(async {
            let counts = store
                .fact_counts(Topic::Equivalences, self.labels())
                .await?;
            let mut all = Vec::from_iter(rules::all().map(|rule| Rule {
                id: rule.id,
                forgives: rule.forgives,
                reports: rule.reports,
                why: rule.why,
                forgiven:
                    (rule.role == Role::Listed).then(|| counts.get(rule.id).copied().unwrap_or(0)),
            }));
            all.sort_by_key(|rule| rule.id);
            Ok::<_, StoreError>(all)
        })
        .await
    }

    pub async fn equivalences(
        &self,
        params: &EquivalenceParams,
    ) -> Result<List<Equivalence>, Problem> {
        let rule = params.rule.as_deref();
        rule.map(rules::find)
            .transpose()
            .map_err(|error| Problem::bad("rule", error))?;
        let query = FactQuery {
            category: rule,
            labels: self.labels().narrowed_by(&params.label),
            search: params.q.as_deref().map(Search::new),
            after: position_in("equivalences", &params.cursor)?,
            limit: params.limit.0,
        };
        self.list_named("equivalences", self.store()?.equivalences(query))
            .await
    }

    pub async fn ignored(&self, params: &IgnoredParams) -> Result<List<Ignored>, Problem> {
        let query = FactQuery {
            category: params.ignored_by.map(Into::into),
            labels: self.labels().narrowed_by(&params.label),
            search: params.q.as_deref().map(Search::new),
            after: position_in("ignored", &params.cursor)?,
            limit: params.limit.0,
        };
        self.list_named("ignored", self.store()?.ignored(query))
            .await
    }
}
