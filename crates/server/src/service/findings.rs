//! Findings, their history and their acknowledgements.

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::advice::{Invocation, Step, advise};
use zonedrift_model::{Kind, Label, LabelSelector, Provider, Search, Severity, Status, UndoFile};
use zonedrift_store::{
    Acknowledging, ActionOutcome, EventQuery, FindingFilter, Position, Sort, StoredEvent,
    StoredFinding,
};

use super::list::{Cursor, Limit, List, position};
use super::{Problem, ScopedService};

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
    /// A state's name. `*` stands for any characters, and `?` for one.
    pub state: Vec<String>,
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,
    /// The id of the finding that causes it.
    pub caused_by: Vec<String>,
    /// Leave out each finding whose cause is in the list too.
    pub grouped: bool,
    /// Its id, or text in its name, its address or its values, in any case. Exact matches come first.
    pub q: Option<String>,
    /// First seen at this time or later.
    pub since: Option<Timestamp>,
    /// First seen before this time.
    pub until: Option<Timestamp>,
    /// Last opened at this time or later.
    pub opened_since: Option<Timestamp>,
    /// Last opened before this time.
    pub opened_until: Option<Timestamp>,
    pub acknowledged: Option<bool>,
    pub silenced: Option<bool>,
    pub sort: Sort,
    pub cursor: Option<Cursor>,
    pub limit: Option<Limit>,
}

impl FindingParams {
    pub fn filter(&self, allowed: &LabelSelector) -> FindingFilter {
        FindingFilter {
            status: self.status.clone(),
            kind: self.kind.clone(),
            severity: self.severity.clone(),
            provider: self.provider.clone(),
            zone: self.zone.clone(),
            state: self.state.clone(),
            labels: allowed.narrowed_by(&self.label),
            caused_by: self.caused_by.clone(),
            grouped: self.grouped,
            search: self.q.as_deref().map(Search::new),
            first_seen: [self.since, self.until],
            opened: [self.opened_since, self.opened_until],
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
    /// Whether to take over a finding that is already acknowledged. Default: true.
    pub replace: Option<bool>,
}

impl ScopedService {
    pub async fn findings(&self, params: &FindingParams) -> Result<List<StoredFinding>, Problem> {
        let filter = params.filter(self.labels());
        let after = params.position()?;
        let limit = params.limit.unwrap_or_default();
        self.list(
            self.store()?
                .findings(&filter, params.sort, after.as_ref(), limit.0),
        )
        .await
    }

    pub async fn finding(&self, id: &str) -> Result<FindingWithHistory, Problem> {
        let stored = self.stored_finding(id).await?;
        let query = EventQuery {
            finding: Some(id),
            labels: None,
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
        new: &Acknowledgement,
    ) -> Result<FindingWithHistory, Problem> {
        let acknowledging = Acknowledging {
            comment: new.comment.as_deref(),
            replaces: new.replace.unwrap_or(true),
        };
        self.set_acknowledged(id, Some(acknowledging)).await
    }

    pub async fn unacknowledge(&self, id: &str) -> Result<FindingWithHistory, Problem> {
        self.set_acknowledged(id, None).await
    }

    async fn set_acknowledged(
        &self,
        id: &str,
        acknowledging: Option<Acknowledging<'_>>,
    ) -> Result<FindingWithHistory, Problem> {
        self.stored_finding(id).await?;
        let settings = self.settings();
        let followers = settings.destination_names(|each| each.follows_acknowledgements);
        let refusal = match self
            .store()?
            .set_acknowledged(id, acknowledging, &self.caller.name, &followers)
            .await?
        {
            ActionOutcome::Done => return self.finding(id).await,
            ActionOutcome::NotOpen => "The finding is not open.",
            ActionOutcome::AlreadyAcknowledged => "The finding is already acknowledged.",
        };
        Err(Problem::new(StatusCode::CONFLICT, refusal))
    }

    pub async fn stored_finding(&self, id: &str) -> Result<StoredFinding, Problem> {
        let stored = self.store()?.finding(id, self.labels()).await?;
        stored.ok_or_else(|| Problem::not_found("There is no finding with this id."))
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
            labels: self.labels().clone(),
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
        // A repair outlives its finding, which alone says whose it is.
        if self.is_limited() {
            self.stored_finding(id).await?;
        }
        let repair = self.store()?.last_repair(id).await?;
        let repair = repair.ok_or_else(|| {
            Problem::not_found("The daemon has written nothing for such a finding.")
        })?;
        Ok(UndoFile::of(vec![repair]))
    }
}
