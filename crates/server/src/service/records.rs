//! A zone's records. They are computed from its snapshot on request, since storing a row for each
//! would slow every poll.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::Estate;
use zonedrift_engine::display::rows;
use zonedrift_engine::overview::{RecordFacts, RecordOverview, Verdict};
use zonedrift_model::overview::{Declarer, ZoneOverview};
use zonedrift_model::{
    CloudListing, DnsName, Finding, FindingId, Kind, LabelSets, Listable, Part, RecordKey, Search,
    Severity, SourceKind, Status, ZoneId,
};
use zonedrift_store::{FindingFilter, Page, Sort, Store, StoreError, StoredFinding};

use super::list::{Cursor, Limit, List, MAX_LIMIT, position};
use super::scope::VisibleStates;
use super::zones::no_such_zone;
use super::{Problem, ScopedService};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RecordParams {
    /// A finding's id, or text in a record's name, type, values or owner, in any case. Exact matches come first.
    pub q: Option<String>,
    /// Only the records of exactly this name.
    pub name: Option<String>,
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

#[derive(Clone, Serialize, ToSchema)]
pub struct FindingReference {
    pub id: FindingId,
    pub kind: Kind,
    pub severity: Severity,
    pub status: Status,
}

impl ScopedService {
    /// A zone's live and declared records, by name.
    pub async fn records(
        &self,
        zone: &str,
        params: &RecordParams,
    ) -> Result<List<Record>, Problem> {
        self.list(self.record_page(zone, params)).await
    }

    /// The live and declared records of a name, in every watched zone.
    pub async fn records_named(
        &self,
        name: &DnsName,
    ) -> Result<Vec<(ZoneOverview, Record)>, Problem> {
        let params = RecordParams {
            name: Some(name.to_string()),
            limit: Limit(MAX_LIMIT),
            ..RecordParams::default()
        };
        let mut found = Vec::new();
        for zone in self.zones_containing(name).await? {
            let records = self.record_page(&zone.id.to_string(), &params).await?.items;
            found.extend(records.into_iter().map(|record| (zone.clone(), record)));
        }
        Ok(found)
    }

    pub async fn zones_containing(&self, name: &DnsName) -> Result<Vec<ZoneOverview>, Problem> {
        let mut zones = self
            .store()?
            .zones(self.labels(), None, i32::MAX as usize)
            .await?
            .items;
        zones.retain(|zone| zone.name.as_ref().is_some_and(|apex| name.is_within(apex)));
        Ok(zones)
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
        // A discovered zone is in scope only through the listing that has it.
        let listing = CloudListing::new(
            zone.provider,
            zone.account.as_deref(),
            None,
            Listable::Zones,
        )
        .source();
        statuses.retain(|status| {
            status.id.name == zone.source
                || zone.states.contains(&status.id.name)
                || zone.states.is_empty() && status.id == listing
        });
        let mut searched_finding = None;
        if let Some(id) = &params.q
            && let Some(stored) = store
                .finding(&id.trim().to_lowercase(), self.labels())
                .await?
        {
            searched_finding = stored
                .finding
                .record()
                .filter(|(own, _)| **own == zone.id)
                .map(|(_, key)| key);
        }
        let query = RecordQuery {
            search: params.q.as_deref().map(Search::new),
            name: params.name.as_deref().map(Search::name),
            searched_finding,
            states: self.visible_states().await?,
            after,
            limit: params.limit.0,
        };
        let mut snapshots = self.zone_snapshots.lock().await;
        let inventory = snapshots.inventory(store, &statuses).await?;
        let (page, declared_keys) = tokio::task::block_in_place(|| {
            let estate = Estate::new(&inventory);
            Ok::<_, Problem>((
                query.page(&estate, &zone)?,
                estate.declared_keys(&zone.id, &self.settings().options.rules),
            ))
        })?;
        drop(snapshots);

        let declared_key = |overview: &RecordOverview| {
            declared_keys
                .get(&overview.key())
                .cloned()
                .unwrap_or_else(|| overview.key())
        };
        // A finding's title has no record id, and one about a whole set has none at all.
        let titled = |key: RecordKey| {
            if zone.provider.has_record_ids() {
                key.name_and_type()
            } else {
                key
            }
        };
        let keys = Vec::from_iter(page.items.iter().map(declared_key).map(titled));
        let ignored = store.ignored_in_zone(&zone.id, &keys).await?;
        let ignored = Vec::from_iter(
            ignored
                .iter()
                .filter_map(|each| Some((each.finding.record()?.1, each.finding.kind))),
        );
        let findings = findings_by_record(store, &zone.id, &keys).await?;
        Ok(page.filter_map(|mut overview| {
            let key = declared_key(&overview);
            let is_declared = !overview.owners.is_empty() || key != overview.key();
            let keys = BTreeSet::from([titled(key.clone()), key]);
            let applies = |kind: Kind| {
                kind != Kind::Unmanaged || !is_declared || !zone.provider.has_record_ids()
            };
            let findings = keys.iter().filter_map(|key| findings.get(key)).flatten();
            let findings = Vec::from_iter(
                findings
                    .filter(|(finding, _)| applies(finding.kind))
                    .cloned(),
            );
            let is_read = |owner: &Declarer| inventory.covers(&Part::State(owner.state.clone()));
            let facts = RecordFacts {
                presence: overview.presence,
                is_declared,
                findings: findings.iter().map(|(finding, _)| finding.kind).collect(),
                is_ignored: ignored
                    .iter()
                    .any(|(key, kind)| keys.contains(key) && applies(*kind)),
                is_in_discovered_zone: zone.states.is_empty(),
                states_are_read: if is_declared {
                    all_modules_read && overview.owners.iter().all(is_read)
                } else {
                    all_states_read
                },
            };
            // The verdict counts other teams' findings too, or a drifted record would seem to match.
            let is_visible =
                |labels: &LabelSets| labels.iter().any(|labels| self.labels().selects(labels));
            let findings = findings
                .into_iter()
                .filter(|(_, labels)| is_visible(labels))
                .map(|(finding, _)| finding)
                .collect();
            overview
                .owners
                .retain(|owner| query.states.contains(&owner.state));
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
) -> Result<HashMap<RecordKey, Vec<(FindingReference, LabelSets)>>, StoreError> {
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
        let labels = finding.label_sets();
        let Finding {
            id, kind, severity, ..
        } = finding;
        let findings = by_record.entry(key).or_default();
        findings.push((
            FindingReference {
                id,
                kind,
                severity,
                status,
            },
            labels,
        ));
        findings.sort_by_key(|(finding, _)| Reverse(finding.severity));
    }
    Ok(by_record)
}

/// Selects a page of one zone's records.
struct RecordQuery {
    /// `Some(None)` for text that is no name.
    name: Option<Option<DnsName>>,
    search: Option<Search>,
    /// The record of the finding whose id was searched for.
    searched_finding: Option<RecordKey>,
    states: VisibleStates,
    after: Option<RecordKey>,
    limit: usize,
}

impl RecordQuery {
    fn page(
        &self,
        estate: &Estate<'_>,
        zone: &ZoneOverview,
    ) -> Result<Page<RecordOverview>, Problem> {
        let keys = estate
            .record_keys(&zone.id, |state| self.states.contains(state))
            .ok_or_else(no_such_zone)?;
        let matches = |key: &&RecordKey| {
            self.search.as_ref().is_none_or(|search| {
                self.is_exact(key)
                    || search.is_in(&self.search_text(&estate.record_overview(&zone.id, key)))
            })
        };
        let mut keys = Vec::from_iter(
            keys.into_iter()
                .filter(|key| {
                    self.name
                        .as_ref()
                        .is_none_or(|name| name.as_ref() == Some(&key.name))
                })
                .filter(matches),
        );
        keys.sort_by_cached_key(|key| !self.is_exact(key));

        let position = |key| (!self.is_exact(key), key);
        let start = self.after.as_ref().map_or(0, |after| {
            keys.partition_point(|key| position(*key) <= position(after))
        });
        let wanted = keys[start..].iter().take(self.limit + 1).collect();
        let page = Page::from_lookahead(wanted, self.limit, keys.len() as i64, |last| {
            serde_json::json!(last).to_string()
        });
        Ok(page.filter_map(|key| Some(estate.record_overview(&zone.id, key))))
    }

    fn is_exact(&self, key: &RecordKey) -> bool {
        self.searched_finding.as_ref() == Some(key)
            || self
                .search
                .as_ref()
                .is_some_and(|search| search.is_exactly(key.name.as_str()))
    }

    /// Only what the caller is shown, so that a search cannot be used to guess a sensitive value.
    fn search_text(&self, record: &RecordOverview) -> String {
        let mut words = vec![record.key().to_string(), Search::text_of(&record.name)];
        words.extend(
            record
                .fields
                .iter()
                .flat_map(|(field, value)| rows::lines(field, value)),
        );
        let owners = record
            .owners
            .iter()
            .filter(|owner| self.states.contains(&owner.state));
        words.extend(owners.map(|owner| format!("{} {}", owner.address, owner.state)));
        words.join(" ")
    }
}
