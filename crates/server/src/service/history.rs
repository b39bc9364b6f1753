//! A name's records in every zone, now or at any time, and the changes to records.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use axum::http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use zonedrift_engine::history::fields;
use zonedrift_model::history::{PastRecord, RecordChange, ZoneHistory};
use zonedrift_model::overview::Declarer;
use zonedrift_model::{
    Attribution, DnsName, Provider, RecordKey, RecordType, Search, Time, ZoneId,
};
use zonedrift_store::{ChangeQuery, Page};

use super::list::{Cursor, Limit, MAX_LIMIT, position_in};
use super::{List, Problem, ScopedService};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NameParams {
    /// In any case, with or without the final dot.
    pub name: String,
    #[serde(rename = "type")]
    pub record_type: Option<String>,
    /// A time in the past. Default: now.
    #[param(inline)]
    pub at: Option<Time>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TargetParams {
    /// The host name that the records point at.
    pub target: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangeParams {
    /// A record's name, in any case, with or without the final dot.
    pub name: Option<String>,
    /// A zone's id or name.
    pub zone: Option<String>,
    /// Seen at this time or later.
    #[param(inline)]
    pub since: Option<Time>,
    /// Seen before this time.
    #[param(inline)]
    pub until: Option<Time>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

/// Which record set it is.
#[derive(Serialize, ToSchema)]
pub struct RecordPlace {
    pub zone: String,
    pub zone_name: DnsName,
    /// Null if the zone's details were never read.
    pub private: Option<bool>,
    pub provider: Provider,
    pub name: DnsName,
    #[serde(rename = "type")]
    pub record_type: RecordType,
    pub set_identifier: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct LiveRecord {
    #[serde(flatten)]
    pub place: RecordPlace,
    /// Its Terraform attributes.
    pub fields: BTreeMap<String, Value>,
    /// It changed at about that time, or its zone cannot be read now, so it may have had other values.
    pub uncertain: bool,
}

#[derive(Serialize, ToSchema)]
pub struct LiveRecords {
    #[serde(flatten)]
    pub list: List<LiveRecord>,
    /// The zones that may have had other record sets of the name: they were not being read at that time, or
    /// the next read found a new one.
    pub unknown_zones: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = RecordChange)]
pub struct Change {
    pub id: i64,
    #[serde(flatten)]
    pub place: RecordPlace,
    /// Its Terraform attributes. Null if it was created.
    pub before: Option<BTreeMap<String, Value>>,
    /// Null if it was deleted.
    pub after: Option<BTreeMap<String, Value>>,
    /// It happened after this time, when a read still showed `before`.
    pub not_before: Timestamp,
    /// It had happened by this time.
    pub seen_at: Timestamp,
    /// More than 1 if it stands for several changes of one hour.
    pub changes: i32,
    /// Whether a state changed to the same values at about the same time.
    pub state_changed: bool,
    /// The resource that did.
    pub changed_with: Option<Declarer>,
    /// Who did it, if an event said so or it was looked up for a finding.
    pub attribution: Option<Attribution>,
    /// Events are on for its provider, and none has announced it.
    pub unannounced: bool,
}

/// A zone that is or was watched.
#[derive(Serialize, ToSchema)]
pub struct RecordedZone {
    pub id: String,
    pub name: DnsName,
    /// Nothing is known of the time before this.
    pub since: Timestamp,
    /// When its records were last read, if they cannot be read now or it is no longer watched.
    pub until: Option<Timestamp>,
    pub watched: bool,
    /// When it was first seen to be gone.
    pub deleted_at: Option<Timestamp>,
}

/// The part of the history that a caller may see.
#[derive(Default)]
struct Visible {
    zones: Vec<ZoneHistory>,
    /// In a zone that other teams use too, the caller's own record sets.
    only: Vec<(String, RecordKey)>,
}

impl Visible {
    fn ids(&self) -> Vec<String> {
        self.zones.iter().map(|zone| zone.id.to_string()).collect()
    }

    fn includes(&self, zone: &ZoneId, key: &RecordKey) -> bool {
        let zone = zone.to_string();
        let mut own = self.only.iter().filter(|(own, _)| *own == zone).peekable();
        own.peek().is_none() || own.any(|(_, own)| own == key)
    }

    fn zone(&self, id: &ZoneId) -> Option<&ZoneHistory> {
        self.zones.iter().find(|zone| zone.id == *id)
    }

    fn live_record(&self, record: PastRecord, is_now: bool) -> Option<LiveRecord> {
        let zone = self
            .zone(&record.zone)
            .filter(|_| self.includes(&record.zone, &record.key))?;
        Some(LiveRecord {
            fields: fields(zone.id.provider(), &record.key, &record.version),
            uncertain: record.uncertain || is_now && zone.until.is_some(),
            place: place(zone, record.key),
        })
    }

    fn change(&self, change: RecordChange) -> Option<Change> {
        let zone = self.zone(&change.zone)?;
        let shown = |version| fields(zone.id.provider(), &change.key, &version);
        Some(Change {
            id: change.id,
            before: change.before.map(shown),
            after: change.after.map(shown),
            not_before: change.not_before,
            seen_at: change.seen_at,
            changes: change.changes,
            state_changed: change.changed_with.is_some(),
            changed_with: change.changed_with,
            attribution: change.attribution,
            unannounced: change.unannounced,
            place: place(zone, change.key),
        })
    }
}

fn place(zone: &ZoneHistory, key: RecordKey) -> RecordPlace {
    RecordPlace {
        zone: zone.id.to_string(),
        zone_name: zone.name.clone(),
        private: zone.details.is_private(),
        provider: zone.id.provider(),
        name: key.name,
        record_type: key.record_type,
        set_identifier: key.set_identifier.map(Into::into),
    }
}

impl ScopedService {
    pub async fn records_of_name(&self, params: &NameParams) -> Result<LiveRecords, Problem> {
        let (name, at) = (
            Search::name(&params.name),
            params.at.map(in_the_past).transpose()?,
        );
        let mut visible = match &name {
            Some(name) => self.visible_history(Some(name)).await?,
            None => Visible::default(),
        };
        visible.zones.retain(|zone| at.is_some() || zone.is_watched);
        let unknown = visible
            .zones
            .extract_if(.., |zone| at.is_some_and(|at| !zone.covers(at)));
        let mut unknown_zones = Vec::from_iter(unknown.map(|zone| zone.id.to_string()));
        if let Some(at) = at {
            let created = self
                .store()?
                .maybe_created_by(&visible.ids(), name.as_ref(), at)
                .await?;
            let created = created
                .iter()
                .filter(|(zone, key)| visible.includes(zone, key));
            unknown_zones.extend(BTreeSet::from_iter(
                created.map(|(zone, _)| zone.to_string()),
            ));
        }
        let records = async {
            let mut records = self
                .store()?
                .records_at(&visible.ids(), name.as_ref(), at)
                .await?;
            records.retain(|record| {
                params
                    .record_type
                    .as_ref()
                    .is_none_or(|wanted| record.key.record_type == RecordType::new(wanted))
            });
            Ok::<_, Problem>(Vec::from_iter(
                records
                    .into_iter()
                    .filter_map(|record| visible.live_record(record, at.is_none())),
            ))
        };
        let mut list = self.list_unpaged(records).await?;
        if at.is_some() {
            list.coverage.complete = unknown_zones.is_empty() && !visible.zones.is_empty();
        }
        Ok(LiveRecords {
            list,
            unknown_zones,
        })
    }

    /// The first thousand live records that point at a name.
    pub async fn pointers(&self, target: &str) -> Result<List<LiveRecord>, Problem> {
        if target.trim().parse::<IpAddr>().is_ok() {
            return Err(Problem::bad(
                "target",
                "is an address, and only host names are indexed; search a zone's records for it",
            ));
        }
        self.list_unpaged(async {
            let Some(target) = Search::name(target) else {
                return Ok::<_, Problem>(Vec::new());
            };
            let mut visible = self.visible_history(None).await?;
            visible.zones.retain(|zone| zone.is_watched);
            let records = self
                .store()?
                .records_pointing_at(&visible.ids(), &target, MAX_LIMIT)
                .await?;
            Ok(records
                .into_iter()
                .filter_map(|record| visible.live_record(record, true))
                .collect())
        })
        .await
    }

    /// The newest first.
    pub async fn record_changes(&self, params: &ChangeParams) -> Result<List<Change>, Problem> {
        let before = position_in("changes", &params.cursor)?;
        let name = params.name.as_deref().map(Search::name);
        let mut visible = match &name {
            Some(None) => Visible::default(),
            name => {
                self.visible_history(name.as_ref().and_then(Option::as_ref))
                    .await?
            }
        };
        if let Some(zone) = &params.zone {
            visible.zones.retain(|each| is_called(each, zone));
            if visible.zones.is_empty() && name.is_none() {
                return Err(self.no_history_of(zone).await);
            }
        }
        let query = ChangeQuery {
            zones: visible.ids(),
            only: visible.only.clone(),
            name: name.as_ref().and_then(Option::as_ref),
            since: params.since.map(|time| time.0),
            until: params.until.map(|time| time.0),
            before,
            limit: params.limit.0,
        };
        let page = async {
            let states = self.visible_states().await?;
            let mut page: Page<Change> = self
                .store()?
                .record_changes(&query)
                .await?
                .filter_map(|change| visible.change(change));
            for change in &mut page.items {
                change
                    .changed_with
                    .take_if(|declarer| !states.contains(&declarer.state));
            }
            Ok::<_, Problem>(page)
        };
        self.list_named("changes", page).await
    }

    /// By name.
    pub async fn recorded_zones(&self) -> Result<List<RecordedZone>, Problem> {
        let shown = |zone: ZoneHistory| RecordedZone {
            id: zone.id.to_string(),
            name: zone.name,
            since: zone.since,
            until: zone.until,
            watched: zone.is_watched,
            deleted_at: zone.deleted_at,
        };
        self.list_unpaged(async {
            Ok::<_, Problem>(
                self.visible_history(None)
                    .await?
                    .zones
                    .into_iter()
                    .map(shown)
                    .collect(),
            )
        })
        .await
    }

    /// The history of one whole zone, given by its id or its name.
    pub(super) async fn zone_history(&self, given: &str) -> Result<ZoneHistory, Problem> {
        let mut zones = self.visible_history(None).await?.zones;
        zones.retain(|zone| is_called(zone, given));
        // After a rebuild, the name means the new zone.
        let is_live = |zone: &ZoneHistory| zone.is_watched && zone.deleted_at.is_none();
        if zones.iter().any(is_live) {
            zones.retain(is_live);
        }
        if zones.len() > 1 {
            let describe = |zone: &ZoneHistory| {
                format!(
                    "{}{}",
                    zone.id,
                    if zone.details.is_private() == Some(true) {
                        " (private)"
                    } else {
                        ""
                    }
                )
            };
            let ids = zonedrift_model::listed_briefly(zones.iter().map(describe));
            return Err(Problem::new(
                StatusCode::CONFLICT,
                format!("Several zones have this name. Give one of the ids {ids}."),
            ));
        }
        match zones.pop() {
            Some(zone) => Ok(zone),
            None => Err(self.no_history_of(given).await),
        }
    }

    /// Whether the caller may see all that is in a watched zone.
    pub async fn sees_all_of(&self, zone: &str) -> Result<bool, Problem> {
        Ok(!self.is_limited()
            || self
                .store()?
                .zones_used_only_by(self.labels())
                .await?
                .iter()
                .any(|own| own == zone))
    }

    async fn no_history_of(&self, zone: &str) -> Problem {
        if self.zone_overview(zone).await.is_ok()
            && matches!(self.sees_all_of(zone).await, Ok(false))
        {
            return Problem::new(
                StatusCode::FORBIDDEN,
                "Other teams use this zone too, so your token shows only the history of your own names in it.",
            );
        }
        Problem::not_found("No zone with this id or name has a history.")
    }

    /// A limited caller sees the zones that only its states use. Of other zones it sees its own records, and
    /// only by name.
    async fn visible_history(&self, name: Option<&DnsName>) -> Result<Visible, Problem> {
        let mut visible = Visible {
            zones: self.store()?.zone_histories(name).await?,
            only: Vec::new(),
        };
        if !self.is_limited() {
            return Ok(visible);
        }
        let whole = self.store()?.zones_used_only_by(self.labels()).await?;
        if let Some(name) = name {
            let records = self.records_named(name).await?.into_iter();
            visible.only = records
                .map(|(zone, record)| (zone.id.to_string(), record.overview.key()))
                .filter(|(zone, _)| !whole.contains(zone))
                .collect();
        }
        let allowed = Vec::from_iter(
            whole
                .iter()
                .chain(visible.only.iter().map(|(zone, _)| zone)),
        );
        visible
            .zones
            .retain(|zone| allowed.contains(&&zone.id.to_string()));
        Ok(visible)
    }
}

/// A time ahead, beyond what two clocks may differ by, is a typing mistake.
pub(super) fn in_the_past(Time(at): Time) -> Result<Timestamp, Problem> {
    let is_past = at.duration_since(Timestamp::now()) < SignedDuration::from_mins(5);
    is_past
        .then_some(at)
        .ok_or_else(|| Problem::bad("at", "is in the future"))
}

fn is_called(zone: &ZoneHistory, given: &str) -> bool {
    ZoneId::parse(given).as_ref() == Some(&zone.id)
        || Search::name(given).as_ref() == Some(&zone.name)
}
