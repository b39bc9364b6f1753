//! Caches the results of checks until one of their inputs changes.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_model::{
    DnsName, Module, ObjectId, Observation, Part, RecordKey, ServiceRecord, Snapshot, SourceId,
    StateSettings, ZoneId,
};

use crate::estate::Estate;
use crate::estate::ZoneScope;
use crate::evaluation::Evaluation;
use crate::options::Options;

/// Results to reuse in the next evaluation, which must use the same [`Options`].
#[derive(Default)]
pub struct EvaluationCache {
    /// Keyed by zone. The `None` entry is for the checks that span zones.
    results: HashMap<Option<ZoneId>, (Inputs, Evaluation)>,
    /// How many zones the last evaluation had to compare.
    pub zones_compared: usize,
}

impl EvaluationCache {
    /// Reuses the result from `earlier` if its inputs are unchanged, and otherwise runs `check`.
    pub(crate) fn get_or_run(
        &mut self,
        earlier: &mut Self,
        zone: Option<ZoneId>,
        inputs: Inputs,
        check: impl FnOnce() -> Evaluation,
    ) -> Evaluation {
        let result = match earlier.results.remove(&zone) {
            Some((known, result)) if known == inputs => result,
            _ => {
                self.zones_compared += usize::from(zone.is_some());
                check()
            }
        };
        self.results.insert(zone, (inputs, result.clone()));
        result
    }
}

/// Everything that a group of checks depends on, apart from the options.
#[derive(PartialEq)]
pub struct Inputs {
    reads: Vec<SourceInput>,
    all_states_read: bool,
    /// Included because a certificate in any state may own a record in the zone.
    service_records: Vec<ServiceRecord>,
    /// Any state may mark a record's values as sensitive.
    sensitive_sets: Vec<RecordKey>,
    expired_ignore_rules: usize,
    /// A state can mention a zone without having a record in it.
    is_mentioned: bool,
}

#[derive(PartialEq)]
struct SourceInput {
    source: SourceId,
    snapshots: [Option<ByPointer>; 2],
    is_current: bool,
    settings: Option<StateSettings>,
}

/// Compares snapshots by pointer, so callers must pass the same `Arc` for an unchanged snapshot.
struct ByPointer(Arc<Snapshot>);

impl PartialEq for ByPointer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Estate<'_> {
    /// The inputs of one zone's checks or, for `None`, of the checks that span zones.
    pub(crate) fn inputs(
        &self,
        zone: Option<(&ZoneId, &ZoneScope<'_>)>,
        options: &Options,
        now: Timestamp,
    ) -> Inputs {
        let sources = match zone {
            Some((id, scope)) => self.sources_of(id, scope),
            None => self
                .inventory
                .sources()
                .map(|(source, _)| source.clone())
                .collect(),
        };
        let apex = zone.and_then(|(id, _)| Some(&self.zone(id).found()?.name));
        let is_in_zone = |name: &DnsName| apex.is_none_or(|apex| name.is_within(apex));
        let service_records = self
            .service_records
            .iter()
            .filter(|each| is_in_zone(each.name()));
        let sensitive_sets = self
            .sensitive_sets()
            .iter()
            .filter(|key| is_in_zone(&key.name));
        Inputs {
            reads: sources
                .into_iter()
                .filter_map(|source| self.read(source))
                .collect(),
            all_states_read: zone
                .filter(|(_, scope)| !scope.is_discovered())
                .map_or(!self.unread_states.any, |(id, _)| {
                    self.knows_all_owners_in(id)
                }),
            service_records: service_records.cloned().collect(),
            sensitive_sets: sensitive_sets.cloned().collect(),
            expired_ignore_rules: options.ignore.count_expired(now),
            is_mentioned: zone
                .is_some_and(|(id, _)| self.is_mentioned(&ObjectId::Zone(id.clone()))),
        }
    }

    fn sources_of(&self, zone: &ZoneId, scope: &ZoneScope<'_>) -> Vec<SourceId> {
        let ids = self.possible_other_ids(zone).into_iter().chain([zone]);
        let mut sources = Vec::from_iter(ids.map(|id| Part::Records(id.clone()).source()));
        for state in &scope.references.states {
            let root = self
                .inventory
                .settings(state)
                .and_then(|each| each.terraform_dir.clone());
            sources.push(SourceId::state(state));
            sources.extend(root.map(|root| {
                Part::Module(Module {
                    root,
                    calls: Vec::new(),
                })
                .source()
            }));
        }
        sources
    }

    fn read(&self, source: SourceId) -> Option<SourceInput> {
        let Observation {
            snapshot,
            former,
            condition,
        } = self.inventory.get(&source)?;
        Some(SourceInput {
            snapshots: [snapshot, former].map(|each| each.clone().map(ByPointer)),
            is_current: condition.current_since.is_some(),
            settings: self.inventory.settings(&source.name).cloned(),
            source,
        })
    }
}
