//! Decides which records can be restored or deleted, and what to write.

mod deletion;
mod limits;
mod refusal;
mod siblings;
mod swap;
mod undo;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;

pub use deletion::Deletions;
pub(crate) use deletion::looks_like_validation_record;
pub use limits::{Candidate, Decision, Obstacle, ReconcileLimits};
pub use refusal::Refusal;
pub use swap::changed_fields;
pub(crate) use swap::changes_identity;
pub use undo::{RepairStatus, repair_status, reverse};
use zonedrift_model::{
    Detection, DnsName, Finding, Kind, RecordKey, Repair, Subject, Swap, ZoneId, listed_briefly,
};

use crate::estate::Estate;
use crate::evaluation::Evaluation;
use crate::options::Options;

/// The repairs that can be applied, and the findings that cannot be repaired.
#[derive(Debug, Default)]
pub struct Proposal<'a> {
    /// In the order in which they must be applied.
    pub repairs: Vec<Repair>,
    pub refusals: Vec<(&'a Finding, Refusal)>,
}

/// Which states' locks block restoring a record. A lock on any state blocks a deletion.
#[derive(Clone, Copy, PartialEq)]
pub enum Locks {
    /// Every state that uses the zone, since one of them may be taking over the record.
    OfZone,
    /// Only the states that declare the record. Used when the user has selected it explicitly.
    OfOwners,
}

/// How far a chain of aliases is followed, which also ends a loop.
const LONGEST_ALIAS_CHAIN: usize = 16;

/// The ignored findings, by record.
type IgnoredByRecord<'a> = HashMap<(&'a ZoneId, RecordKey), Vec<&'a Finding>>;

impl Estate<'_> {
    /// Proposes repairs for the findings that `is_wanted` selects. For an `unmanaged` finding, the
    /// repair deletes the record.
    pub fn propose<'e>(
        &self,
        evaluation: &'e Evaluation,
        options: &Options,
        (deletions, locks): (Deletions, Locks),
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Proposal<'e> {
        let mut ignored_by_record = IgnoredByRecord::new();
        for finding in evaluation.ignored.iter().map(|each| &each.finding) {
            if matches!(finding.kind, Kind::Changed | Kind::Missing)
                && let Some(record) = finding.record()
            {
                ignored_by_record.entry(record).or_default().push(finding);
            }
        }
        let mut proposal = Proposal::default();
        let mut by_name: BTreeMap<(&ZoneId, &DnsName), Vec<(&Finding, Swap)>> = BTreeMap::new();
        let mut refused_restores = BTreeSet::new();
        for detection in evaluation
            .detections
            .iter()
            .filter(|each| is_wanted(&each.finding))
        {
            let Detection { finding, evidence } = &**detection;
            let ignored = finding
                .record()
                .and_then(|record| ignored_by_record.get(&record))
                .map_or(&[][..], Vec::as_slice);
            let outcome = match &evidence.subject {
                _ if finding.ignore_changes_unknown => Err(Refusal::UnknownIgnoreChanges),
                Subject::Record(zone, key)
                    if (finding.kind, deletions) == (Kind::Unmanaged, Deletions::Careful)
                        && let Some(refusal) = self.risk_of_deleting(evaluation, zone, key) =>
                {
                    Err(refusal)
                }
                Subject::Record(zone, key) => {
                    let keys = self.records_of(finding, zone, key, options);
                    let planned = keys
                        .iter()
                        .map(|key| self.swap(finding, (zone, key), ignored, options, locks));
                    planned.collect::<Result<Vec<_>, _>>().map(|planned| {
                        let swaps = by_name.entry((zone, &key.name)).or_default();
                        for swap in planned {
                            // Several owners that agree each have a finding, but the record needs only one swap.
                            if swaps.iter().all(|(_, other)| other.key != swap.key) {
                                swaps.push((finding, swap));
                            }
                        }
                    })
                }
                _ => Err(Refusal::NotARecord),
            };
            if let (Err(_), Kind::Missing, Subject::Record(zone, key)) =
                (&outcome, finding.kind, &evidence.subject)
            {
                refused_restores.insert((zone, &key.name));
            }
            proposal
                .refusals
                .extend(outcome.err().map(|refusal| (finding, refusal)));
        }
        for ((zone, name), mut swaps) in by_name {
            let live_sets = self
                .records(zone)
                .found()
                .map_or(&[][..], |records| records.at(name));
            let has_refused_restore = refused_restores.contains(&(zone, name));
            proposal.refusals.extend(siblings::remove_blocked(
                &mut swaps,
                live_sets,
                has_refused_restore,
            ));
            let placement = evaluation.placement(zone);
            let swaps = Vec::from_iter(swaps.into_iter().map(|(_, swap)| swap));
            proposal.repairs.extend((!swaps.is_empty()).then(|| Repair {
                zone: zone.clone(),
                placement,
                swaps,
            }));
        }
        put_aliases_after_their_targets(&mut proposal.repairs);
        proposal
    }

    /// Where records have ids, an `unmanaged` finding is about all the unclaimed ones of its name and type.
    fn records_of(
        &self,
        finding: &Finding,
        zone: &ZoneId,
        key: &RecordKey,
        options: &Options,
    ) -> Vec<RecordKey> {
        let listed = self.zones.get(zone).zip(self.records(zone).found());
        let Some((scope, records)) =
            listed.filter(|_| finding.kind == Kind::Unmanaged && zone.provider().has_record_ids())
        else {
            return vec![key.clone()];
        };
        let unclaimed = scope.unclaimed(zone, records, &options.rules).into_iter();
        let own =
            unclaimed.filter(|set| set.key.name_and_type() == *key && !set.is_owned_by_service());
        own.map(|set| set.key.clone()).collect()
    }

    /// The states whose Terraform runs could be changing the repair's records.
    pub fn states_affecting(&self, repair: &Repair, locks: Locks) -> BTreeSet<&str> {
        let keys = repair.swaps.iter().map(|swap| &swap.key);
        keys.flat_map(|key| self.states_affecting_record(&repair.zone, key, locks))
            .collect()
    }

    /// The states that manage the zone, or a record in it.
    pub fn states_in(&self, zone: &ZoneId) -> Vec<&str> {
        let scope = self.zones.get(zone);
        scope
            .into_iter()
            .flat_map(|scope| &scope.references.states)
            .copied()
            .collect()
    }

    fn states_affecting_record(&self, zone: &ZoneId, key: &RecordKey, locks: Locks) -> Vec<&str> {
        let owners = self.claims(zone, key);
        match locks {
            _ if owners.is_empty() => self.inventory.states().map(|(name, _)| name).collect(),
            Locks::OfZone => self.states_in(zone),
            Locks::OfOwners => owners.iter().map(|claim| claim.owner.state).collect(),
        }
    }

    /// A state that declares a record which the repair overwrites, and whose `ignore_changes` are
    /// unknown.
    pub fn state_with_unknown_ignore_changes(&self, repair: &Repair) -> Option<&str> {
        let overwritten = repair.swaps.iter().filter(|swap| swap.before.is_some());
        let claims = overwritten.flat_map(|swap| self.claims(&repair.zone, &swap.key));
        claims.map(|claim| claim.owner.state).find(|state| {
            self.inventory
                .settings(state)
                .is_none_or(|each| each.terraform_dir.is_none())
        })
    }

    /// Why the daemon cannot apply this repair automatically, if there is a reason.
    pub fn obstacle(&self, repair: &Repair, assume_no_ignore_changes: bool) -> Option<Obstacle> {
        if !self.knows_all_owners_in(&repair.zone) {
            let unread = self
                .inventory
                .state_parts()
                .filter(|part| !self.inventory.covers(part));
            return Some(Obstacle::UnreadStates(listed_briefly(
                unread.map(|part| part.source()),
            )));
        }
        let state = self
            .state_with_unknown_ignore_changes(repair)
            .filter(|_| !assume_no_ignore_changes)?;
        Some(Obstacle::UnknownIgnoreChanges(state.to_owned()))
    }
}

/// Sorts the repairs so that an alias is created after its target, which the cloud requires.
fn put_aliases_after_their_targets(repairs: &mut [Repair]) {
    let swaps = || {
        repairs
            .iter()
            .flat_map(|repair| repair.swaps.iter().map(|swap| (&repair.zone, swap)))
    };
    let names_by_id: HashMap<_, _> = swaps()
        .map(|(zone, swap)| {
            (
                zone.record_import_id(&swap.key).to_lowercase(),
                &swap.key.name,
            )
        })
        .collect();
    let link = |(_, swap): (&ZoneId, &Swap)| {
        let after = swap.after.as_ref()?;
        let target: DnsName = match after.target_resource() {
            Some(id) => (*names_by_id.get(&id.to_lowercase())?).clone(),
            None => after.alias.as_ref()?.name.parse().ok()?,
        };
        Some((swap.key.name.clone(), target))
    };
    let targets: HashMap<_, _> = swaps().filter_map(link).collect();
    repairs.sort_by_cached_key(|repair| {
        let name = repair.swaps.first().map(|swap| &swap.key.name);
        successors(name, |name| targets.get(*name))
            .take(LONGEST_ALIAS_CHAIN)
            .count()
    });
}
