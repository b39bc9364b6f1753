//! A zone's records. They are computed from its snapshot on request, since storing a row for each
//! would slow every poll.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::Estate;
use zonedrift_engine::overview::{RecordFacts, RecordOverview, Verdict};
use zonedrift_model::overview::{Declarer, ZoneOverview};
use zonedrift_model::{
    Finding, FindingId, Inventory, Kind, Part, RecordKey, Severity, SourceKind, Status, ZoneId,
};
use zonedrift_store::{FindingFilter, Page, Sort, Store, StoreError, StoredFinding};

use super::list::{Cursor, Limit, List, position};
use super::zones::no_such_zone;
use super::{Problem, Service};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RecordParams {
    /// Return only records whose name contains this text.
    pub q: Option<String>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

#[derive(Serialize, ToSchema)]
pub struct Record {
    #[serde(flatten)]
    pub overview: RecordOverview,
    pub verdict: Verdict,
    /// The record's pending and open findings, most severe first.
    pub findings: Vec<FindingReference>,
}

#[derive(Serialize, ToSchema)]
pub struct FindingReference {
    pub id: FindingId,
    pub kind: Kind,
    pub severity: Severity,
    pub status: Status,
}

impl Service {
    /// A zone's live and declared records, by name.
    pub async fn records(
        &self,
        zone: &str,
        params: &RecordParams,
    ) -> Result<List<Record>, Problem> {
        self.list(self.record_page(zone, params)).await
    }

    async fn record_page(
        &self,
        zone: &str,
        params: &RecordParams,
    ) -> Result<Page<Record>, Problem> {
        let after: Option<RecordKey> =
            position(&params.cursor, |text| serde_json::from_str(text).ok())?;
        let store = self.store()?;
        let zone = self.zone_overview(zone).await?;
        let mut statuses = store.source_statuses().await?;
        let all_states_read = statuses.iter().all(|status| {
            !status.id.kind.holds_states()
                || (status.condition.current_since.is_some() && !status.doubted)
        });
        // An unread module hides its `ignore_changes`, so a verdict on a declared record is in doubt.
        let all_modules_read = statuses.iter().all(|status| {
            status.id.kind != SourceKind::TerraformDir
                || (status.condition.current_since.is_some() && status.condition.outage.is_none())
        });
        statuses.retain(|status| {
            status.id.name == zone.source || zone.states.contains(&status.id.name)
        });
        let mut snapshots = self.zone_snapshots.lock().await;
        let inventory = snapshots.inventory(store, &statuses).await?;
        let page = tokio::task::block_in_place(|| page(&inventory, &zone, params, after))?;
        drop(snapshots);

        let keys = Vec::from_iter(page.items.iter().map(RecordOverview::key));
        let ignored = store.ignored_in_zone(&zone.id, &keys).await?;
        let ignored: HashSet<_> = ignored
            .iter()
            .filter_map(|each| Some(each.finding.record()?.1))
            .collect();
        let mut findings = findings_by_record(store, &zone.id, &keys).await?;
        Ok(page.filter_map(|overview| {
            let key = overview.key();
            let findings = findings.remove(&key).unwrap_or_default();
            let is_read = |owner: &Declarer| inventory.covers(&Part::State(owner.state.clone()));
            let is_declared = !overview.owners.is_empty();
            let facts = RecordFacts {
                presence: overview.presence,
                is_declared,
                findings: findings.iter().map(|finding| finding.kind).collect(),
                is_ignored: ignored.contains(&key),
                states_are_read: if is_declared {
                    all_modules_read && overview.owners.iter().all(is_read)
                } else {
                    all_states_read
                },
            };
            Some(Record {
                overview,
                verdict: facts.verdict(),
                findings,
            })
        }))
    }
}

async fn findings_by_record(
    store: &Store,
    zone: &ZoneId,
    keys: &[RecordKey],
) -> Result<HashMap<RecordKey, Vec<FindingReference>>, StoreError> {
    let mut by_record: HashMap<_, Vec<_>> = HashMap::new();
    // A filter with no values would pass every finding.
    if keys.is_empty() {
        return Ok(by_record);
    }
    let filter = FindingFilter {
        status: vec![Status::Pending, Status::Open],
        zone: vec![zone.to_string()],
        title: keys.iter().map(ToString::to_string).collect(),
        ..FindingFilter::default()
    };
    // Sort by name, so that the query uses the index on titles.
    let found = store
        .findings(&filter, Sort::Name, None, i32::MAX as usize)
        .await?;
    for StoredFinding {
        finding, status, ..
    } in found.items
    {
        let Some((_, key)) = finding.record() else {
            continue;
        };
        let Finding {
            id, kind, severity, ..
        } = finding;
        let findings = by_record.entry(key).or_default();
        findings.push(FindingReference {
            id,
            kind,
            severity,
            status,
        });
        findings.sort_by_key(|finding| Reverse(finding.severity));
    }
    Ok(by_record)
}

fn page(
    inventory: &Inventory,
    zone: &ZoneOverview,
    params: &RecordParams,
    after: Option<RecordKey>,
) -> Result<Page<RecordOverview>, Problem> {
    let estate = Estate::new(inventory);
    let mut keys = estate.record_keys(&zone.id).ok_or_else(no_such_zone)?;
    if let Some(text) = params.q.as_deref().map(str::to_lowercase) {
        keys.retain(|key| key.name.as_str().contains(&text));
    }
    let start = after.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
    let wanted = keys
        .range::<RecordKey, _>((start, Bound::Unbounded))
        .take(params.limit.0 + 1);
    let page = Page::from_lookahead(
        wanted.collect(),
        params.limit.0,
        keys.len() as i64,
        |last| serde_json::json!(last).to_string(),
    );
    Ok(page.filter_map(|key| Some(estate.record_overview(&zone.id, key))))
}
