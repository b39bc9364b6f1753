//! The results of checks, kept for as long as nothing that they read has changed.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_model::{
    DnsName, Module, Observation, Part, RecordKey, ServiceRecord, Snapshot, SourceId,
    StateSettings, ZoneId,
};

use crate::estate::Estate;
use crate::estate::ZoneScope;
use crate::evaluation::Evaluation;
use crate::options::Options;

/// What one evaluation leaves for the next, which must have the same [`Options`].
#[derive(Default)]
pub struct EvaluationCache {
    /// By zone; under `None`, of the checks that look across zones.
    results: HashMap<Option<ZoneId>, (Inputs, Evaluation)>,
    /// How many zones the last evaluation had to compare.
    pub zones_compared: usize,
}

impl EvaluationCache {
    /// Moves the result over from `earlier` if it still holds, and otherwise has `check` make it.
    pub(crate) fn recall(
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

/// All that some checks can see, besides the options.
#[derive(PartialEq)]
pub struct Inputs {
    reads: Vec<Read>,
    all_states_read: bool,
    /// Any state's certificate may account for a record.
    service_records: Vec<ServiceRecord>,
    /// Any state may mark a record's values as sensitive.
    sensitive_sets: Vec<RecordKey>,
    expired_ignore_rules: usize,
}

#[derive(PartialEq)]
struct Read {
    source: SourceId,
    snapshots: [Option<Same>; 2],
    is_current: bool,
    settings: Option<StateSettings>,
}

/// Snapshots are never looked into: one that has not changed must be given as the very same one.
struct Same(Arc<Snapshot>);

impl PartialEq for Same {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Estate<'_> {
    /// For the checks within a zone, or with `None` for those that may look anywhere.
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
        let is_near = |name: &DnsName| apex.is_none_or(|apex| name.is_within(apex));
        let service_records = self
            .service_records
            .iter()
            .filter(|each| is_near(each.name()));
        let sensitive_sets = self
            .sensitive_sets()
            .iter()
            .filter(|key| is_near(&key.name));
        Inputs {
            reads: sources
                .into_iter()
                .filter_map(|source| self.read(source))
                .collect(),
            all_states_read: zone.map_or(!self.unread_states.any, |(id, _)| {
                self.knows_all_owners_in(id)
            }),
            service_records: service_records.cloned().collect(),
            sensitive_sets: sensitive_sets.cloned().collect(),
            expired_ignore_rules: options.ignore.count_expired(now),
        }
    }

    fn sources_of(&self, zone: &ZoneId, scope: &ZoneScope<'_>) -> Vec<SourceId> {
        let spellings = self.possible_spellings(zone).into_iter().chain([zone]);
        let mut sources = Vec::from_iter(spellings.map(|id| Part::Records(id.clone()).source()));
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

    fn read(&self, source: SourceId) -> Option<Read> {
        let Observation {
            snapshot,
            former,
            condition,
        } = self.inventory.get(&source)?;
        Some(Read {
            snapshots: [snapshot, former].map(|each| each.clone().map(Same)),
            is_current: condition.current_since.is_some(),
            settings: self.inventory.settings(&source.name).cloned(),
            source,
        })
    }
}
