use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use zonedrift_model::{DnsName, ObjectId, Part, Provider, RecordKey, RecordType, ZoneId};

use super::Declarer;
use crate::compare::Fields;
use crate::estate::Seen;
use crate::secrecy::conceal;
use crate::{Estate, Evaluation};

/// Whether the cloud has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Found,
    Gone,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ZoneOverview {
    /// `Z123` in Route 53, `project/name` in Cloud DNS.
    pub id: String,
    pub name: Option<DnsName>,
    pub provider: Provider,
    pub private: Option<bool>,
    pub presence: Presence,
    /// Its id among the sources.
    pub source: String,
    /// Empty for a shared zone, in which states only hold records.
    pub owners: Vec<Declarer>,
    /// The states that manage it, or hold a record in it.
    pub states: Vec<String>,
    pub declared_records: usize,
    pub live_records: Option<usize>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct RecordOverview {
    pub name: DnsName,
    #[serde(rename = "type")]
    pub record_type: RecordType,
    pub set_identifier: Option<String>,
    pub presence: Presence,
    pub owners: Vec<Declarer>,
    /// Its Terraform attributes: the live ones or, where it is not found, the declared ones.
    pub fields: BTreeMap<String, Value>,
}

impl RecordOverview {
    pub fn key(&self) -> RecordKey {
        RecordKey::new(
            self.name.clone(),
            self.record_type.as_str(),
            self.set_identifier.as_deref(),
        )
    }
}

impl<'a> Estate<'a> {
    pub fn zone_overviews(&self, evaluation: &Evaluation) -> Vec<ZoneOverview> {
        let overviews = self.zones.iter().map(|(&id, scope)| {
            let records = self.records(id);
            let claims = self
                .objects
                .get(&ObjectId::Zone(id.clone()))
                .into_iter()
                .flatten();
            ZoneOverview {
                id: id.to_string(),
                name: scope.name.clone(),
                provider: id.provider(),
                private: self
                    .zone(id)
                    .found()
                    .or(scope.declared)
                    .map(|zone| zone.private),
                presence: presence(&records),
                source: Part::Records(id.clone()).source().name,
                owners: claims.map(|claim| claim.owner.into()).collect(),
                states: scope
                    .whereabouts
                    .states
                    .iter()
                    .map(|&state| state.to_owned())
                    .collect(),
                declared_records: evaluation.declared_records.get(id).copied().unwrap_or(0),
                live_records: records.found().map(|records| records.iter().len()),
            }
        });
        overviews.collect()
    }

    /// The zone with this [`ZoneOverview::id`], and every key that is live or declared in it.
    pub fn record_keys(&self, zone: &str) -> Option<(&'a ZoneId, BTreeSet<&RecordKey>)> {
        let (&id, scope) = self.zones.iter().find(|(id, _)| id.to_string() == zone)?;
        let live = self
            .records(id)
            .found()
            .into_iter()
            .flat_map(|records| records.iter());
        Some((
            id,
            live.map(|set| &set.key)
                .chain(scope.claims.keys())
                .collect(),
        ))
    }

    pub fn record_overview(&self, zone: &ZoneId, key: &RecordKey) -> RecordOverview {
        let claims = self.claims(zone, key);
        let live = match self.records(zone) {
            Seen::Found(records) => records.get(key).map_or(Seen::Gone, Seen::Found),
            Seen::Gone => Seen::Gone,
            Seen::Unknown => Seen::Unknown,
        };
        let presence = presence(&live);
        let data = live
            .found()
            .map(|set| &set.data)
            .or(claims.first().map(|claim| claim.value));
        let fields = data.map(|data| Fields::of_record(zone.provider(), key, data).into_values());
        let mut fields = fields.unwrap_or_default();
        for (field, value) in &mut fields {
            if self.hides(key, &claims, field) {
                conceal(value);
            }
        }
        RecordOverview {
            name: key.name.clone(),
            record_type: key.record_type.clone(),
            set_identifier: key.set_identifier.as_deref().map(str::to_owned),
            presence,
            owners: claims.iter().map(|claim| claim.owner.into()).collect(),
            fields: fields.into_iter().collect(),
        }
    }
}

pub(super) fn presence<T>(seen: &Seen<T>) -> Presence {
    match seen {
        Seen::Found(_) => Presence::Found,
        Seen::Gone => Presence::Gone,
        Seen::Unknown => Presence::Unknown,
    }
}
