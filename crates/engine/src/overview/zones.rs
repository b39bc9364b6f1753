use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;
use zonedrift_model::overview::{Declarer, ZoneOverview};
use zonedrift_model::{DnsName, ObjectId, Presence, Reading, RecordKey, RecordType, ZoneId};

use crate::compare::Fields;
use crate::estate::Estate;
use crate::evaluation::Evaluation;
use crate::redact::redact;
use crate::rules::RuleSet;

/// One live or declared record set.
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

impl Estate<'_> {
    pub fn zone_overviews(&self, evaluation: &Evaluation) -> Vec<ZoneOverview> {
        let overviews = self.zones.iter().map(|(&id, scope)| {
            let records = self.records(id);
            let claims = self
                .objects
                .get(&ObjectId::Zone(id.clone()))
                .into_iter()
                .flatten();
            ZoneOverview {
                id: id.clone(),
                name: scope.name.clone(),
                provider: id.provider(),
                private: self
                    .zone(id)
                    .found()
                    .or(scope.declared)
                    .map(|zone| zone.private),
                presence: records.presence(),
                source: id.source().name,
                owners: claims.map(|claim| claim.owner.into()).collect(),
                states: scope
                    .references
                    .states
                    .iter()
                    .map(|&state| state.to_owned())
                    .collect(),
                declared_records: evaluation.declared_records.get(id).copied().unwrap_or(0),
                live_records: records.found().map(|records| records.iter().len()),
                account: self.account_of(&ObjectId::Zone(id.clone())),
                coverage: evaluation.coverage.get(id).copied(),
            }
        });
        overviews.collect()
    }

    /// The name and type of each record set whose values some state marks as sensitive.
    pub fn sensitive_records(&self) -> Vec<RecordKey> {
        self.sensitive_sets().iter().cloned().collect()
    }

    /// The keys that are live or declared in a zone, and that belong to a state that `includes` accepts.
    /// An undeclared record belongs to the zone's state. `None` if the zone is not in scope.
    pub fn record_keys(
        &self,
        id: &ZoneId,
        includes: impl Fn(&str) -> bool,
    ) -> Option<BTreeSet<&RecordKey>> {
        let scope = self.zones.get(id)?;
        let live = self
            .records(id)
            .found()
            .into_iter()
            .flat_map(|records| records.iter());
        let mut keys: BTreeSet<_> = live
            .map(|set| &set.key)
            .chain(scope.claims.keys())
            .collect();
        if !scope.references.states.iter().all(|state| includes(state)) {
            let includes_undeclared = self.responsible_for(id).is_some_and(&includes);
            keys.retain(|key| match &scope.claims.of(key)[..] {
                [] => includes_undeclared,
                claims => claims.iter().any(|claim| includes(claim.owner.state)),
            });
        }
        Some(keys)
    }

    /// For each live record that was renamed or made again under a new id, the key that its state gives it.
    pub fn declared_keys(&self, zone: &ZoneId, rules: &RuleSet) -> HashMap<RecordKey, RecordKey> {
        let mut keys = HashMap::new();
        if let Some(scope) = self
            .zones
            .get(zone)
            .filter(|_| zone.provider().has_record_ids())
        {
            scope.pair(zone, self.records(zone).found(), rules, |pairing| {
                let live = pairing.live.filter(|live| live.key != *pairing.key);
                keys.extend(live.map(|live| (live.key.clone(), pairing.key.clone())));
            });
        }
        keys
    }

    pub fn record_overview(&self, zone: &ZoneId, key: &RecordKey) -> RecordOverview {
        let claims = self.claims(zone, key);
        let live = self
            .records(zone)
            .and_then(|records| records.get(key).map_or(Reading::Gone, Reading::Found));
        let presence = live.presence();
        let data = live
            .found()
            .map(|set| &set.data)
            .or(claims.first().map(|claim| claim.value));
        let fields = data.map(|data| Fields::of_record(zone.provider(), key, data).into_values());
        let mut fields = fields.unwrap_or_default();
        for (field, value) in &mut fields {
            if self.must_redact(key, &claims, field) {
                redact(value);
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
