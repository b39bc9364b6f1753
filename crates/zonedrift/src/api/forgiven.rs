//! The differences that are not findings: respellings, and what the user ignores.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::rules;
use zonedrift_model::{Equivalence, Ignored, IgnoredBy};
use zonedrift_store::{StoreError, Topic};

use super::extract::{NoParams, Params};
use super::list::{Cursor, Limit, List, Paging};
use super::{Answer, Problem, Shared};

/// The texts are Markdown.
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
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct IgnoredParams {
    pub ignored_by: Option<IgnoredBy>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

/// List the equivalence rules, with how much each forgives
#[utoipa::path(get, path = "/rules", tag = "forgiven", responses((status = OK, body = List<Rule>)))]
pub async fn rules(State(api): State<Shared>, _: Params<NoParams>) -> Answer<List<Rule>> {
    let store = api.store()?;
    api.list_whole(async {
        let counts = store.fact_counts(Topic::Equivalences).await?;
        let mut all = Vec::from_iter(rules::ALL.iter().map(
            |&rules::Rule {
                 id,
                 role,
                 forgives,
                 reports,
                 why,
                 ..
             }| {
                let forgiven =
                    (role == rules::Role::Listed).then(|| counts.get(id).copied().unwrap_or(0));
                Rule {
                    id,
                    forgives,
                    reports,
                    why,
                    forgiven,
                }
            },
        ));
        all.sort_by_key(|rule| rule.id);
        Ok::<_, StoreError>(all)
    })
    .await
}

/// List the differences that rules forgive
#[utoipa::path(get, path = "/equivalences", tag = "forgiven", params(EquivalenceParams), responses((status = OK, body = List<Equivalence>)))]
pub async fn equivalences(
    State(api): State<Shared>,
    Params(EquivalenceParams {
        rule,
        cursor,
        limit,
    }): Params<EquivalenceParams>,
) -> Answer<List<Equivalence>> {
    rule.as_deref()
        .map(rules::find)
        .transpose()
        .map_err(|error| Problem::bad("rule", error))?;
    api.list_facts(
        Topic::Equivalences,
        rule.as_deref(),
        Paging { cursor, limit },
    )
    .await
}

/// List the findings that are ignored
#[utoipa::path(get, path = "/ignored", tag = "forgiven", params(IgnoredParams), responses((status = OK, body = List<Ignored>)))]
pub async fn ignored(
    State(api): State<Shared>,
    Params(IgnoredParams {
        ignored_by,
        cursor,
        limit,
    }): Params<IgnoredParams>,
) -> Answer<List<Ignored>> {
    api.list_facts(
        Topic::Ignored,
        ignored_by.map(Into::into),
        Paging { cursor, limit },
    )
    .await
}
