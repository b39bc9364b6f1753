use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::advice::{Invocation, Step, advise};
use zonedrift_model::{Kind, Provider, Severity, Status};
use zonedrift_store::{EventQuery, FindingFilter, Position, Sort, StoredEvent, StoredFinding};

use super::access::Caller;
use super::extract::{Body, Id, NoParams, Params};
use super::list::{Cursor, Limit, List, position};
use super::{Answer, Api, Problem, Shared};
use crate::reconcile::Journal;

/// The feed has the rest.
const HISTORY_SHOWN: usize = 200;

/// A finding must pass every filter. Repeat one to accept any of several values.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingParams {
    pub status: Vec<Status>,
    pub kind: Vec<Kind>,
    pub severity: Vec<Severity>,
    pub provider: Vec<Provider>,
    /// A zone's id or name.
    pub zone: Vec<String>,
    /// A state's name.
    pub state: Vec<String>,
    /// Text in its name, its address or its values, in any case.
    pub q: Option<String>,
    /// First seen at this time or later.
    pub since: Option<Timestamp>,
    /// First seen before this time.
    pub until: Option<Timestamp>,
    pub acknowledged: Option<bool>,
    pub silenced: Option<bool>,
    pub sort: Sort,
    pub cursor: Option<Cursor>,
    pub limit: Option<Limit>,
}

impl FindingParams {
    pub fn filter(&self) -> FindingFilter {
        FindingFilter {
            status: self.status.clone(),
            kind: self.kind.clone(),
            severity: self.severity.clone(),
            provider: self.provider.clone(),
            zone: self.zone.clone(),
            state: self.state.clone(),
            text: self.q.clone(),
            since: self.since,
            until: self.until,
            acknowledged: self.acknowledged,
            silenced: self.silenced,
            ..FindingFilter::default()
        }
    }

    pub fn position(&self) -> Result<Option<Position>, Problem> {
        position(&self.cursor, |text| Position::parse(text, self.sort))
    }
}

#[derive(Serialize, ToSchema)]
pub struct AdvisedFinding {
    #[serde(flatten)]
    pub stored: StoredFinding,
    /// What to do about it; empty once it is resolved.
    pub advice: Vec<Step>,
}

impl AdvisedFinding {
    fn new(stored: StoredFinding, invocation: &Invocation) -> Self {
        let advice = if stored.status == Status::Resolved {
            Vec::new()
        } else {
            advise(&stored.finding, invocation)
        };
        Self { stored, advice }
    }
}

#[derive(Serialize, ToSchema)]
pub struct FindingWithHistory {
    #[serde(flatten)]
    pub advised: AdvisedFinding,
    /// Its latest 200 events, the oldest first.
    pub history: Vec<StoredEvent>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    pub comment: Option<String>,
}

/// List findings
#[utoipa::path(get, path = "/findings", tag = "findings", params(FindingParams), responses((status = OK, body = List<AdvisedFinding>)))]
pub async fn list(
    State(api): State<Shared>,
    Params(params): Params<FindingParams>,
) -> Answer<List<AdvisedFinding>> {
    let List {
        items,
        total,
        next_cursor,
        coverage,
    } = api.findings(&params).await?.0;
    let invocation = &api.settings().invocation;
    let items = items
        .into_iter()
        .map(|stored| AdvisedFinding::new(stored, invocation))
        .collect();
    Ok(List {
        items,
        total,
        next_cursor,
        coverage,
    }
    .into())
}

/// One finding, with its history
#[utoipa::path(get, path = "/findings/{id}", tag = "findings", params(("id" = String, Path)), responses((status = OK, body = FindingWithHistory)))]
pub async fn show(
    State(api): State<Shared>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Answer<FindingWithHistory> {
    api.finding(&id).await
}

/// What the daemon last replaced for it
///
/// Save the answer, and give it to `zonedrift reconcile --undo`.
#[utoipa::path(get, path = "/findings/{id}/undo", tag = "findings", params(("id" = String, Path)), responses((status = OK, body = Object)))]
pub async fn undo(State(api): State<Shared>, Id(id): Id, _: Params<NoParams>) -> Answer<Journal> {
    let repair = api.store()?.last_repair(&id).await?;
    let repair = repair
        .ok_or_else(|| Problem::not_found("The daemon has written nothing for such a finding."))?;
    Ok(Journal::of(vec![repair]).into())
}

/// Say that somebody is on it
///
/// This stops its reminders, until it is resolved or gets worse.
#[utoipa::path(
    post, path = "/findings/{id}/acknowledge", tag = "findings", params(("id" = String, Path)),
    request_body = Acknowledgement,
    responses(
        (status = OK, body = FindingWithHistory),
        (status = CONFLICT, description = "It is not open", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn acknowledge(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    _: Params<NoParams>,
    Body(Acknowledgement { comment }): Body<Acknowledgement>,
) -> Answer<FindingWithHistory> {
    api.acknowledge(&id, true, comment.as_deref(), &caller)
        .await
}

/// Withdraw an acknowledgement
#[utoipa::path(
    delete, path = "/findings/{id}/acknowledge", tag = "findings", params(("id" = String, Path)),
    responses(
        (status = OK, body = FindingWithHistory),
        (status = CONFLICT, description = "It is not open", body = Problem, content_type = "application/problem+json"),
    ),
)]
pub async fn unacknowledge(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Answer<FindingWithHistory> {
    api.acknowledge(&id, false, None, &caller).await
}

impl Api {
    pub async fn findings(&self, params: &FindingParams) -> Answer<List<StoredFinding>> {
        let (filter, after, limit) = (
            params.filter(),
            params.position()?,
            params.limit.unwrap_or_default(),
        );
        self.list(
            self.store()?
                .findings(&filter, params.sort, after.as_ref(), limit.0),
        )
        .await
    }

    pub async fn finding(&self, id: &str) -> Answer<FindingWithHistory> {
        let stored = self.store()?.finding(id).await?;
        let stored =
            stored.ok_or_else(|| Problem::not_found("There is no finding with this id."))?;
        let query = EventQuery {
            finding: Some(id),
            newest_first: true,
            past: None,
            limit: HISTORY_SHOWN,
        };
        let mut history = self.store()?.events(&query).await?;
        history.reverse();
        Ok(FindingWithHistory {
            advised: AdvisedFinding::new(stored, &self.settings().invocation),
            history,
        }
        .into())
    }

    pub async fn acknowledge(
        &self,
        id: &str,
        acknowledged: bool,
        comment: Option<&str>,
        caller: &Caller,
    ) -> Answer<FindingWithHistory> {
        let was_open = self
            .store()?
            .acknowledge(id, acknowledged, comment, &caller.name)
            .await?;
        let finding = self.finding(id).await?;
        was_open
            .then_some(finding)
            .ok_or_else(|| Problem::new(StatusCode::CONFLICT, "The finding is not open."))
    }
}
