//! A zone's records, worked out from its snapshot on request, since storing each would cost every poll.

use std::collections::{HashMap, HashSet};
use std::ops::Bound;

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::Estate;
use zonedrift_engine::overview::{Presence, RecordOverview, ZoneOverview};
use zonedrift_model::{
    Finding, FindingId, Ignored, Inventory, Kind, Part, RecordKey, Severity, Status,
};
use zonedrift_store::{FactQuery, FindingFilter, Page, Sort, StoredFinding, Topic};

use super::extract::{Id, Params};
use super::list::{Cursor, Limit, List, position};
use super::zones::no_such_zone;
use super::{Answer, Api, Problem, Shared};
use crate::scheduler::ignored_in_zone;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RecordParams {
    /// Text in its name.
    #[param(min_length = 1)]
    pub q: Option<String>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

#[derive(Serialize, ToSchema)]
pub struct Record {
    #[serde(flatten)]
    pub overview: RecordOverview,
    pub verdict: Verdict,
    /// Those that are pending or open, the worst first.
    pub findings: Vec<FindingReference>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// It is as its state declares.
    Matches,
    /// It has a finding, and some state declares it.
    Drifted,
    Unmanaged,
    Ignored,
    /// It comes with the zone, or belongs to a certificate, external-dns or another service.
    OwnedElsewhere,
    /// The zone, or a state that the verdict needs, cannot be read.
    Unknown,
}

#[derive(Serialize, ToSchema)]
pub struct FindingReference {
    pub id: FindingId,
    pub kind: Kind,
    pub severity: Severity,
    pub status: Status,
}

/// List a zone's live and declared records, by name
#[utoipa::path(
    get, path = "/zones/{id}/records", tag = "zones",
    params(("id" = String, Path, description = "With the `/` of a Cloud DNS zone as `%2F`"), RecordParams),
    responses((status = OK, body = List<Record>)),
)]
pub async fn list(
    State(api): State<Shared>,
    Id(id): Id,
    Params(params): Params<RecordParams>,
) -> Answer<List<Record>> {
    api.list(api.records(&id, params)).await
}

impl Api {
    async fn records(&self, zone: &str, params: RecordParams) -> Result<Page<Record>, Problem> {
        let after: Option<RecordKey> =
            position(&params.cursor, |text| serde_json::from_str(text).ok())?;
        let (store, zone) = (self.store()?, self.zone(zone).await?);
        let mut statuses = store.source_statuses().await?;
        let all_states_read = statuses.iter().all(|status| {
            !status.id.kind.holds_states()
                || (status.condition.current_since.is_some() && !status.doubted)
        });
        statuses.retain(|status| {
            status.id.name == zone.source || zone.states.contains(&status.id.name)
        });
        let mut snapshots = self.browsed.lock().await;
        let inventory = snapshots.inventory(store, &statuses).await?;
        let page = tokio::task::block_in_place(|| page(&inventory, &zone, &params, after))?;
        drop(snapshots);

        let titles = Vec::from_iter(page.items.iter().map(|record| record.key().to_string()));
        let filter = FindingFilter {
            status: vec![Status::Pending, Status::Open],
            zone: vec![zone.id.clone()],
            title: titles,
            ..FindingFilter::default()
        };
        let mut findings: HashMap<String, Vec<FindingReference>> = HashMap::new();
        for StoredFinding { finding, status, .. } in
            store.findings(&filter, Sort::Severity, None, i32::MAX as usize).await?.items
        {
            let (title, Finding { id, kind, severity, .. }) = (finding.title(), finding);
            findings.entry(title).or_default().push(FindingReference {
                id,
                kind,
                severity,
                status,
            });
        }
        let query = FactQuery { id_prefix: &ignored_in_zone(&zone.id), ..FactQuery::ALL };
        let ignored = store.facts::<Ignored>(Topic::Ignored, &query).await?.items;
        let ignored: HashSet<_> = ignored.iter().map(|each| each.finding.title()).collect();

        Ok(page.filter_map(|overview| {
            let title = overview.key().to_string();
            let findings = findings.remove(&title).unwrap_or_default();
            let is_read = |state: &str| inventory.covers(&Part::State(state.to_owned()));
            let verdict = match &overview.owners[..] {
                _ if overview.presence == Presence::Unknown => Verdict::Unknown,
                [] if findings.iter().any(|each| each.kind == Kind::Unmanaged) => {
                    Verdict::Unmanaged
                }
                [_, ..] if !findings.is_empty() => Verdict::Drifted,
                _ if ignored.contains(&title) => Verdict::Ignored,
                [] if all_states_read => Verdict::OwnedElsewhere,
                owners @ [_, ..]
                    if overview.presence == Presence::Found
                        && owners.iter().all(|owner| is_read(&owner.state)) =>
                {
                    Verdict::Matches
                }
                _ => Verdict::Unknown,
            };
            Some(Record { overview, verdict, findings })
        }))
    }
}

fn page(
    inventory: &Inventory,
    zone: &ZoneOverview,
    params: &RecordParams,
    after: Option<RecordKey>,
) -> Result<Page<RecordOverview>, Problem> {
    let estate = Estate::new(inventory);
    let (id, mut keys) = estate.record_keys(&zone.id).ok_or_else(no_such_zone)?;
    if let Some(text) = params.q.as_deref().map(str::to_lowercase) {
        keys.retain(|key| key.name.as_str().contains(&text));
    }
    let start = after.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
    let wanted = keys.range::<RecordKey, _>((start, Bound::Unbounded)).take(params.limit.0 + 1);
    let page = Page::cut(wanted.collect(), params.limit.0, keys.len() as i64, |last| {
        serde_json::json!(last).to_string()
    });
    Ok(page.filter_map(|key| Some(estate.record_overview(id, key))))
}
