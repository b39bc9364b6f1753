//! Which records may be put back, and to what.

mod deletion;
mod limits;
mod siblings;
mod undo;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;

pub use deletion::Deletions;
pub(crate) use deletion::may_validate;
pub use limits::{Candidate, Decision, Obstacle, ReconcileLimits};
pub use undo::{Standing, reverse, standing};
use zonedrift_model::{
    Detection, DnsName, FieldDiff, Finding, Kind, Reading, RecordData, RecordKey, RecordSet,
    Records, Repair, SourceId, Subject, Swap, ZoneId, listed_briefly,
};

use crate::compare::{Fields, agree};
use crate::conceal::conceal_both;
use crate::estate::Estate;
use crate::estate::{Secrecy, ZoneScope};
use crate::evaluation::Evaluation;
use crate::options::Options;

#[derive(Debug, Default)]
pub struct Proposal<'a> {
    /// In the order in which to make them.
    pub repairs: Vec<Repair>,
    pub refusals: Vec<(&'a Finding, Refusal)>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("only records that are changed, missing or unmanaged are reconciled")]
    NotARecord,
    #[error("{0} is locked, so a Terraform run may be changing the record")]
    Locked(String),
    #[error("its owners disagree on what it should be; keep one of them")]
    Conflict,
    #[error("restoring it would change something that is ignored")]
    Ignored,
    #[error("its module cannot be read, so ignore_changes may cover the change")]
    UnknownIgnoreChanges,
    #[error(
        "it would name the health check {0}, which no longer exists; `terraform apply` creates both"
    )]
    HealthCheckGone(String),
    #[error("the cloud would reject it beside {sibling}, which stays and has {clash}")]
    Sibling {
        sibling: RecordKey,
        clash: &'static str,
    },
    #[error(
        "it delegates a name that may be in use, and every record below that would stop resolving; if you mean it, add --force"
    )]
    LiveDelegation,
    #[error("a certificate may need it in order to renew; if you mean it, add --force")]
    ValidationRecord,
    #[error("a zone's own NS and SOA records are never written")]
    Apex,
    #[error("its zone no longer exists; `terraform apply` creates both")]
    ZoneGone,
    #[error(
        "a traffic policy owns it, or it has a routing policy that zonedrift cannot write back"
    )]
    Foreign,
    #[error("{0} is in its place; delete that with it")]
    Displaced(RecordKey),
    #[error(
        "the record that was to take its place is refused, which would leave the name without one"
    )]
    Irreplaceable,
}

/// Whose locks stop a record from being restored. Any state's lock stops a deletion.
#[derive(Clone, Copy, PartialEq)]
pub enum Locks {
    /// Those of every state in its zone, since one of them may be taking the record over.
    OfZone,
    /// Only those of its owners, for a record that a person has picked out.
    OfOwners,
}

/// How far a chain of aliases is followed, which also ends a loop.
const LONGEST_ALIAS_CHAIN: usize = 16;

/// The ignored findings of each record.
type Ignoring<'a> = HashMap<(&'a ZoneId, RecordKey), Vec<&'a Finding>>;

impl Estate<'_> {
    /// An `unmanaged` finding that is wanted has its record deleted.
    pub fn propose<'e>(
        &self,
        evaluation: &'e Evaluation,
        options: &Options,
        (deletions, locks): (Deletions, Locks),
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Proposal<'e> {
        let mut ignoring = Ignoring::new();
        for finding in evaluation.ignored.iter().map(|each| &each.finding) {
            if matches!(finding.kind, Kind::Changed | Kind::Missing)
                && let Some(record) = finding.record()
            {
                ignoring.entry(record).or_default().push(finding);
            }
        }
        let mut proposal = Proposal::default();
        let mut by_name: BTreeMap<(&ZoneId, &DnsName), Vec<(&Finding, Swap)>> = BTreeMap::new();
        let mut unrestored = BTreeSet::new();
        for detection in evaluation
            .detections
            .iter()
            .filter(|each| is_wanted(&each.finding))
        {
            let Detection { finding, evidence } = &**detection;
            let ignored = finding
                .record()
                .and_then(|record| ignoring.get(&record))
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
                    self.swap(finding, (zone, key), ignored, options, locks)
                        .map(|swap| {
                            let swaps = by_name.entry((zone, &key.name)).or_default();
                            // Owners that agree have a finding each, about one record.
                            if swaps.iter().all(|(_, other)| other.key != swap.key) {
                                swaps.push((finding, swap));
                            }
                        })
                }
                _ => Err(Refusal::NotARecord),
            };
            if let (Err(_), Kind::Missing, Subject::Record(zone, key)) =
                (&outcome, finding.kind, &evidence.subject)
            {
                unrestored.insert((zone, &key.name));
            }
            proposal
                .refusals
                .extend(outcome.err().map(|refusal| (finding, refusal)));
        }
        for ((zone, name), mut swaps) in by_name {
            let neighbours = self
                .records(zone)
                .found()
                .map_or(&[][..], |records| records.at(name));
            let is_unrestored = unrestored.contains(&(zone, name));
            proposal.refusals.extend(siblings::remove_blocked(
                &mut swaps,
                neighbours,
                is_unrestored,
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

    /// The states that a repair rests on, any of which could be changing its records.
    pub fn states_behind(&self, repair: &Repair, locks: Locks) -> BTreeSet<&str> {
        let keys = repair.swaps.iter().map(|swap| &swap.key);
        keys.flat_map(|key| self.states_behind_record(&repair.zone, key, locks))
            .collect()
    }

    /// Those that manage the zone, or a record in it.
    pub fn states_in(&self, zone: &ZoneId) -> Vec<&str> {
        let scope = self.zones.get(zone);
        scope
            .into_iter()
            .flat_map(|scope| &scope.references.states)
            .copied()
            .collect()
    }

    fn states_behind_record(&self, zone: &ZoneId, key: &RecordKey, locks: Locks) -> Vec<&str> {
        let owners = self.claims(zone, key);
        match locks {
            _ if owners.is_empty() => self.inventory.states().map(|(name, _)| name).collect(),
            Locks::OfZone => self.states_in(zone),
            Locks::OfOwners => owners.iter().map(|claim| claim.owner.state).collect(),
        }
    }

    /// A state behind a repair whose `ignore_changes` are unknown, and might cover what it overwrites.
    pub fn unknown_ignores(&self, repair: &Repair) -> Option<&str> {
        let overwritten = repair.swaps.iter().filter(|swap| swap.before.is_some());
        let claims = overwritten.flat_map(|swap| self.claims(&repair.zone, &swap.key));
        claims.map(|claim| claim.owner.state).find(|state| {
            self.inventory
                .settings(state)
                .is_none_or(|each| each.terraform_dir.is_none())
        })
    }

    /// What keeps a daemon from making a repair by itself.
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
            .unknown_ignores(repair)
            .filter(|_| !assume_no_ignore_changes)?;
        Some(Obstacle::UnknownIgnoreChanges(state.to_owned()))
    }

    fn swap(
        &self,
        finding: &Finding,
        (zone, key): (&ZoneId, &RecordKey),
        ignored: &[&Finding],
        options: &Options,
        locks: Locks,
    ) -> Result<Swap, Refusal> {
        let claims = self.claims(zone, key);
        let fields = |data| Fields::of_record(zone.provider(), key, data);
        let differ = |a, b| !agree(&fields(a), &fields(b), &options.rules);
        let omitted = |scope: &ZoneScope<'_>| !scope.lists_omitting(key, &claims).is_empty();
        if claims
            .windows(2)
            .any(|pair| differ(pair[0].value, pair[1].value))
            || !claims.is_empty() && self.zones.get(zone).is_some_and(omitted)
        {
            return Err(Refusal::Conflict);
        }
        if !matches!(
            finding.kind,
            Kind::Changed | Kind::Missing | Kind::Unmanaged
        ) {
            return Err(Refusal::NotARecord);
        }
        let records = self.records(zone).found().ok_or(Refusal::ZoneGone)?;
        let live = records.get(key);
        let declared = claims.first().map(|claim| claim.value);
        if is_apex(key, records) {
            return Err(Refusal::Apex);
        }
        if live.is_some_and(is_foreign) {
            return Err(Refusal::Foreign);
        }
        let is_locked = |state: &&str| {
            self.inventory
                .get(&SourceId::state(state))
                .is_some_and(|each| each.condition.lock.is_some())
        };
        if let Some(state) = self
            .states_behind_record(zone, key, locks)
            .into_iter()
            .find(is_locked)
        {
            return Err(Refusal::Locked(state.to_owned()));
        }
        let before = live.map(|set| set.data.clone());
        let after = match (declared, &before) {
            (Some(declared), Some(live)) => {
                Some(sparing(declared, live, finding, ignored).ok_or(Refusal::Ignored)?)
            }
            (Some(_), None) if !ignored.is_empty() => return Err(Refusal::Ignored),
            (declared, _) => declared.cloned(),
        };
        let is_gone = |id: &&String| {
            zone.health_check(id)
                .is_some_and(|check| matches!(self.object(&check), Reading::Gone))
        };
        if let Some(id) = after
            .as_ref()
            .and_then(|data| data.health_check_id.as_deref())
            .filter(is_gone)
        {
            return Err(Refusal::HealthCheckGone(id.clone()));
        }
        let sensitive = self.secrecy(&key.name, key.record_type.as_str()) == Secrecy::Sensitive
            || claims
                .iter()
                .any(|claim| !claim.owner.resource.sensitive.is_empty());
        Ok(Swap {
            finding: finding.id.clone(),
            key: key.clone(),
            before,
            after,
            sensitive,
        })
    }
}

fn is_apex(key: &RecordKey, records: &Records) -> bool {
    key.is("SOA") || key.is("NS") && records.apex().is_none_or(|apex| *apex == key.name)
}

fn is_foreign(set: &RecordSet) -> bool {
    set.from_traffic_policy || set.key.set_identifier.is_some() && set.data.routing.is_none()
}

/// An alias to a record of its own zone can be made only once that record is there.
fn put_aliases_after_their_targets(repairs: &mut [Repair]) {
    let link = |swap: &Swap| {
        let target: DnsName = swap.after.as_ref()?.alias.as_ref()?.name.parse().ok()?;
        Some((swap.key.name.clone(), target))
    };
    let targets: HashMap<_, _> = repairs
        .iter()
        .flat_map(|each| &each.swaps)
        .filter_map(link)
        .collect();
    repairs.sort_by_cached_key(|repair| {
        let name = repair.swaps.first().map(|swap| &swap.key.name);
        successors(name, |name| targets.get(*name))
            .take(LONGEST_ALIAS_CHAIN)
            .count()
    });
}

/// What is declared, but with each ignored field as it is live; `None` if they cannot be parted.
fn sparing(
    declared: &RecordData,
    live: &RecordData,
    finding: &Finding,
    ignored: &[&Finding],
) -> Option<RecordData> {
    let mut spared = declared.clone();
    for FieldDiff { field, .. } in ignored.iter().flat_map(|each| &each.fields) {
        let is_entangled = finding.fields.iter().any(|diff| diff.field == *field)
            || declared.alias.is_some() != live.alias.is_some()
            || declared.values.is_empty() != live.values.is_empty();
        match field.as_str() {
            _ if is_entangled => return None,
            "ttl" => spared.ttl = live.ttl,
            values if values == finding.provider.dialect().records.values_field => {
                spared.values.clone_from(&live.values);
            }
            "alias" => spared.alias.clone_from(&live.alias),
            "health_check_id" => spared.health_check_id.clone_from(&live.health_check_id),
            policy if policy.ends_with("routing_policy") => {
                spared.routing.clone_from(&live.routing);
            }
            _ => return None,
        }
    }
    Some(spared)
}

/// What a swap changes, with what is live as `expected` and what it writes as `actual`.
pub fn changed_fields(zone: &ZoneId, swap: &Swap) -> Vec<FieldDiff> {
    let [before, after] = [&swap.before, &swap.after].map(|data| {
        Fields::of_record(
            zone.provider(),
            &swap.key,
            data.as_ref().unwrap_or(&RecordData::default()),
        )
    });
    let diff = |field: &str| {
        let [expected, actual] = [&before, &after].map(|side| side.get(field).clone());
        FieldDiff {
            field: field.to_owned(),
            expected,
            actual,
        }
    };
    let mut changed = Vec::from_iter(before.differing(&after).map(diff));
    if swap.sensitive {
        changed.iter_mut().for_each(conceal_both);
    }
    changed
}
