//! Finds the planned changes behind a finding, and the states that it concerns.

use std::collections::{BTreeSet, HashMap};

use zonedrift_model::plan_effects::Action;
use zonedrift_model::{
    Declared, Detection, DnsName, Finding, Kind, Need, ObjectId, Part, RecordKey, Role, Subject,
    ZoneId,
};

use super::doubts::{subject, zones_read};
use super::overlay::Overlay;
use super::result::{AffectedState, Cause};
use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns};

/// Bounds the search through CNAMEs.
const MAX_NAMES: usize = 32;

/// An index of the changes by what they touch. Each is given by its position in the overlay.
pub struct Causes<'o> {
    overlay: &'o Overlay<'o>,
    by_subject: HashMap<Subject, Vec<usize>>,
    records_by_name: HashMap<DnsName, Vec<(ZoneId, RecordKey, usize)>>,
    /// The zones that are created or deleted.
    zones_by_name: HashMap<&'o DnsName, Vec<usize>>,
    lists_by_zone: HashMap<&'o ZoneId, usize>,
    /// The certificates and authorizations, by the names of their validation records.
    by_validation_record: HashMap<&'o DnsName, Vec<usize>>,
}

impl<'o> Causes<'o> {
    pub fn new(overlay: &'o Overlay<'o>) -> Self {
        let mut causes = Self {
            overlay,
            by_subject: HashMap::new(),
            records_by_name: HashMap::new(),
            zones_by_name: HashMap::new(),
            lists_by_zone: HashMap::new(),
            by_validation_record: HashMap::new(),
        };
        for (index, change) in overlay.changes.iter().enumerate() {
            for declared in [&change.effect.saved, &change.old, &change.new]
                .into_iter()
                .flatten()
            {
                if let Declared::ExclusiveRecords { zone, .. } = declared {
                    causes.lists_by_zone.insert(zone, index);
                }
                for name in declared
                    .object()
                    .into_iter()
                    .flat_map(|object| &object.validation_records)
                {
                    causes
                        .by_validation_record
                        .entry(name)
                        .or_default()
                        .push(index);
                }
                if let Some((zone, set)) = declared
                    .record()
                    .filter(|(zone, _)| zone.provider().has_record_ids())
                {
                    causes
                        .by_subject
                        .entry(Subject::Record(zone.clone(), set.key.name_and_type()))
                        .or_default()
                        .push(index);
                }
                if let Some(subject) = subject(declared) {
                    causes.by_subject.entry(subject).or_default().push(index);
                }
            }
            for (_, zone) in change
                .deleted_zone()
                .into_iter()
                .chain(change.created_zone())
            {
                causes
                    .zones_by_name
                    .entry(&zone.name)
                    .or_default()
                    .push(index);
            }
        }
        for (zone, key) in &overlay.touched {
            let own = causes
                .by_subject
                .get(&Subject::Record(zone.clone(), key.clone()))
                .cloned();
            for index in
                own.unwrap_or_else(|| Vec::from_iter(causes.lists_by_zone.get(zone).copied()))
            {
                causes
                    .records_by_name
                    .entry(key.name.clone())
                    .or_default()
                    .push((zone.clone(), key.clone(), index));
            }
        }
        causes
    }

    /// `estate` is the one that has the finding. `dns` are the views before and after.
    pub fn of(
        &self,
        detection: &Detection,
        estate: &Estate<'_>,
        dns: [&PublicDns<'_>; 2],
    ) -> Vec<Cause> {
        let finding = &detection.finding;
        let of_subject =
            |subject: &Subject| self.by_subject.get(subject).cloned().unwrap_or_default();
        let of_object = |id: &ObjectId| of_subject(&Subject::Object(id.clone()));
        let mut found = of_subject(&detection.evidence.subject);
        if matches!(
            finding.kind,
            Kind::Dangling | Kind::Delegation | Kind::CertValidation | Kind::CertCaa
        ) {
            let names = names_looked_up(detection, estate, dns);
            found.extend(
                names
                    .iter()
                    .flat_map(|name| self.affecting_lookup(name, detection)),
            );
            if found.is_empty() && finding.kind == Kind::Dangling {
                found.extend(
                    names
                        .iter()
                        .flat_map(|name| self.blocking_wildcard(name, detection)),
                );
            }
            for need in detection.evidence.needs.iter() {
                if let Need::Part(Part::Object(id)) = need
                    && !matches!(id, ObjectId::Zone(_))
                {
                    found.extend(of_object(id));
                }
            }
        }
        if found.is_empty()
            && let Some(zone) = &finding.zone
        {
            found.extend(self.lists_by_zone.get(zone));
            found.extend(of_object(&ObjectId::Zone(zone.clone())));
            found.extend(
                finding
                    .name
                    .iter()
                    .filter_map(|name| self.by_validation_record.get(name))
                    .flatten(),
            );
        }
        // A refresh or a move changes nothing in the cloud, so it is named only if nothing else is.
        let changes_cloud = |index: &usize| self.overlay.changes[*index].action != Action::Keep;
        if found.iter().any(changes_cloud) {
            found.retain(changes_cloud);
        }
        let causes = BTreeSet::from_iter(
            found
                .into_iter()
                .map(|index| self.overlay.changes[index].cause()),
        );
        Vec::from_iter(causes)
    }

    /// A wildcard does not cover a name once there is a record below it, or below its parents.
    fn blocking_wildcard(&self, name: &DnsName, detection: &Detection) -> Vec<usize> {
        let below = |above: DnsName| {
            let records = self.records_by_name.values().flatten();
            let records = records.filter(|(zone, key, _)| {
                key.name.is_within(&above) && zones_read(detection).any(|read| read == zone)
            });
            Vec::from_iter(records.map(|(.., index)| *index))
        };
        name.self_and_ancestors()
            .map(below)
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// The changes to the name itself, and to the wildcards, delegations and zones above it.
    fn affecting_lookup(&self, name: &DnsName, detection: &Detection) -> Vec<usize> {
        let kind = detection.finding.kind;
        let records_at = |name: &DnsName| {
            let all = self.records_by_name.get(name).into_iter().flatten();
            all.filter(|(zone, ..)| zones_read(detection).any(|read| read == zone))
        };
        let is_one_of = |key: &RecordKey, types: &[&str]| types.iter().any(|each| key.is(each));
        let answers = |key: &RecordKey| match kind {
            Kind::Delegation => is_one_of(key, &["NS", "DS"]),
            Kind::CertCaa => is_one_of(key, &["CAA", "CNAME"]),
            Kind::CertValidation => is_one_of(key, &["CNAME", "A", "AAAA"]),
            _ => true,
        };
        let mut found = Vec::from_iter(records_at(name).filter(|(_, key, _)| answers(key)));
        let is_answered_here = !found.is_empty();
        let mut zones = Vec::new();
        for above in name.self_and_ancestors() {
            found.extend(
                records_at(&above)
                    .filter(|(_, key, _)| key.is("NS") || kind == Kind::CertCaa && answers(key)),
            );
            if above != *name && !is_answered_here {
                found.extend(records_at(&above.wildcard()).filter(|(_, key, _)| answers(key)));
            }
            zones.extend(self.zones_by_name.get(&above).into_iter().flatten());
        }
        found
            .into_iter()
            .map(|(.., index)| *index)
            .chain(zones)
            .collect()
    }
}

/// The names that a check asked for, with those that their CNAMEs lead to.
fn names_looked_up(
    detection: &Detection,
    estate: &Estate<'_>,
    dns: [&PublicDns<'_>; 2],
) -> Vec<DnsName> {
    let finding = &detection.finding;
    let mut names = match &detection.evidence.subject {
        Subject::Record(zone, key) if !key.is("NS") => {
            let set = estate
                .records(zone)
                .found()
                .and_then(|records| records.get(key));
            Vec::from_iter(
                set.into_iter()
                    .flat_map(|set| crate::lookup::hosts(zone, set)),
            )
        }
        Subject::Object(id) if finding.kind == Kind::CertValidation => {
            let validations = match estate.object(id).found().map(|live| &live.role) {
                Some(Role::Certificate(certificate)) => &certificate.validations[..],
                _ => &[],
            };
            let own = validations
                .iter()
                .find(|each| Some(&each.domain) == finding.domain.as_ref());
            let shown = finding
                .validation_record
                .as_ref()
                .map(|record| &record.name);
            Vec::from_iter(
                own.map(|each| &each.record.name)
                    .or(shown)
                    .or(finding.domain.as_ref())
                    .cloned(),
            )
        }
        _ => Vec::from_iter(
            finding
                .domain
                .as_ref()
                .or(finding.name.as_ref())
                .map(DnsName::without_wildcard),
        ),
    };
    let mut next = 0;
    while let Some(name) = names.get(next).cloned().filter(|_| next < MAX_NAMES) {
        for view in dns {
            view.lookup(&name, &mut Needs::new(), |node, _| {
                let mut targets = node.hosts("CNAME");
                targets.retain(|host| !names.contains(host));
                names.extend(targets);
                CheckResult::<()>::Pass
            });
        }
        next += 1;
    }
    names
}

/// The states whose resources a finding is about. `planned` are left out if there is another.
pub fn affected_states(
    estate: &Estate<'_>,
    finding: &Finding,
    planned: &[&str],
) -> Vec<AffectedState> {
    let claimants = finding.claims.iter().map(|claim| claim.state.as_str());
    let mut states = BTreeSet::from_iter(finding.state.as_deref().into_iter().chain(claimants));
    if states.is_empty() {
        states.extend(
            finding
                .zone
                .as_ref()
                .and_then(|zone| estate.manager_of(zone)),
        );
    }
    if states.iter().any(|state| !planned.contains(state)) {
        states.retain(|state| !planned.contains(state));
    }
    let affected = |state: &str| AffectedState {
        state: state.to_owned(),
        labels: estate.labels(Some(state), None),
    };
    states.into_iter().map(affected).collect()
}
