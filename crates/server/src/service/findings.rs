//! Findings, their history and their acknowledgements.

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::advice::{Invocation, Step, advise};
use zonedrift_model::{Kind, Provider, Severity, Status, UndoFile};
use zonedrift_store::{EventQuery, FindingFilter, Position, Sort, StoredEvent, StoredFinding};

use super::list::{Cursor, Limit, List, position};
use super::{Caller, Problem, Service};

/// Older events are available from `/events`.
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

impl Service {
    pub async fn findings(&self, params: &FindingParams) -> Result<List<StoredFinding>, Problem> {
        let filter = params.filter();
        let after = params.position()?;
        let limit = params.limit.unwrap_or_default();
        self.list(
            self.store()?
                .findings(&filter, params.sort, after.as_ref(), limit.0),
        )
        .await
    }

    pub async fn finding(&self, id: &str) -> Result<FindingWithHistory, Problem> {
        let stored = self.store()?.finding(id).await?;
        let stored =
            stored.ok_or_else(|| Problem::not_found("There is no finding with this id."))?;
        let query = EventQuery {
            finding: Some(id),
            newest_first: true,
            cursor: None,
            limit: HISTORY_SHOWN,
        };
        let mut history = self.store()?.events(&query).await?;
        history.reverse();
        Ok(FindingWithHistory {
            advised: AdvisedFinding::new(stored, &self.settings().invocation),
            history,
        })
    }

    pub async fn acknowledge(
        &self,
        id: &str,
        comment: Option<&str>,
        caller: &Caller,
    ) -> Result<FindingWithHistory, Problem> {
        let was_open = self.store()?.acknowledge(id, comment, &caller.name).await?;
        let finding = self.finding(id).await?;
        was_open.then_some(finding).ok_or_else(not_open)
    }

    pub async fn unacknowledge(
        &self,
        id: &str,
        caller: &Caller,
    ) -> Result<FindingWithHistory, Problem> {
        let was_open = self.store()?.unacknowledge(id, &caller.name).await?;
        let finding = self.finding(id).await?;
        was_open.then_some(finding).ok_or_else(not_open)
    }

    pub async fn advised_findings(
        &self,
        params: &FindingParams,
    ) -> Result<List<AdvisedFinding>, Problem> {
        let List {
            items,
            total,
            next_cursor,
            coverage,
        } = self.findings(params).await?;
        let invocation = &self.settings().invocation;
        let items = items
            .into_iter()
            .map(|stored| AdvisedFinding::new(stored, invocation))
            .collect();
        Ok(List {
            items,
            total,
            next_cursor,
            coverage,
        })
    }

    /// Fetches these findings, most severe first.
    pub async fn findings_by_id(&self, id: Vec<String>) -> Result<Vec<StoredFinding>, Problem> {
        let limit = id.len();
        if limit == 0 {
            return Ok(Vec::new());
        }
        let filter = FindingFilter {
            id,
            ..FindingFilter::default()
        };
        Ok(self
            .store()?
            .findings(&filter, Sort::Severity, None, limit)
            .await?
            .items)
    }

    /// The undo file for a finding's latest repair.
    pub async fn undo_file(&self, id: &str) -> Result<UndoFile, Problem> {
        let repair = self.store()?.last_repair(id).await?;
        let repair = repair.ok_or_else(|| {
            Problem::not_found("The daemon has written nothing for such a finding.")
        })?;
        Ok(UndoFile::of(vec![repair]))
    }
}

fn not_open() -> Problem {
    Problem::new(StatusCode::CONFLICT, "The finding is not open.")
}
