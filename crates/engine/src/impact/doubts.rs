//! Which findings depend on a value that is not known until the apply. Those are neither introduced
//! nor resolved.

use std::collections::{HashMap, HashSet};

use zonedrift_model::{Declared, Detection, Kind, Need, Part, Subject, ZoneId};

use super::change::{Assumption, Change};
use super::cloud::is_too_unknown_to_write;

#[derive(Default)]
pub struct Doubts<'c> {
    findings: HashSet<(Subject, Kind)>,
    /// For records whose values are known, the arguments that are not.
    unknown_settings: HashMap<Subject, &'c [String]>,
    /// New zones that may get any further record.
    incomplete_zones: HashSet<&'c ZoneId>,
    /// New zones that may get further validation records.
    zones_awaiting_validation: HashSet<&'c ZoneId>,
    deleted_zones: HashSet<&'c ZoneId>,
    replaced_objects: HashSet<Subject>,
}

impl<'c> Doubts<'c> {
    pub fn about(changes: &'c [Change<'_>]) -> Self {
        let mut doubts = Self::default();
        changes.iter().for_each(|change| doubts.add_change(change));
        changes
            .chunk_by(|a, b| a.plan == b.plan)
            .for_each(|plan| doubts.add_new_zones(plan));
        doubts
    }

    fn add_change(&mut self, change: &'c Change<'_>) {
        use Kind::*;
        self.deleted_zones
            .extend(change.deleted_zone().map(|(id, _)| id));
        self.replaced_objects.extend(
            change
                .old
                .as_ref()
                .filter(|_| change.action.creates())
                .and_then(subject),
        );
        let mut doubt = |subject: Subject, kinds: &[Kind]| {
            self.findings
                .extend(kinds.iter().map(|kind| (subject.clone(), *kind)));
        };
        match (change.assumption, &change.new) {
            (Some(Assumption::Unchanged | Assumption::Recreated), _) => {
                for subject in [&change.effect.saved, &change.old]
                    .into_iter()
                    .flatten()
                    .filter_map(subject)
                {
                    doubt(subject, &[Changed, Conflict, Dangling, Missing, Unmanaged]);
                }
            }
            (Some(Assumption::SameValues), Some(new)) => {
                let assumed: HashSet<_> = change.assumed_values.iter().collect();
                for (zone, set) in new
                    .zone()
                    .into_iter()
                    .flat_map(|zone| new.sets().iter().map(move |set| (zone, set)))
                {
                    let kinds: &[Kind] = match set {
                        _ if is_too_unknown_to_write(set) => {
                            &[Changed, Conflict, Dangling, Missing]
                        }
                        _ if assumed.contains(&set.key) => &[Changed, Conflict, Dangling],
                        _ => &[],
                    };
                    doubt(Subject::Record(zone.clone(), set.key.clone()), kinds);
                }
            }
            (Some(Assumption::SameSettings), Some(new))
                if change.is_zone_guessed && change.old.is_none() =>
            {
                subject(new)
                    .into_iter()
                    .for_each(|subject| doubt(subject, &[Changed, Conflict]));
            }
            (Some(Assumption::SameSettings), Some(new)) => {
                self.unknown_settings
                    .extend(subject(new).map(|subject| (subject, &change.effect.unknown[..])));
            }
            _ => {}
        }
    }

    /// A record of one plan whose place is unknown may be in any zone that the plan creates.
    fn add_new_zones(&mut self, plan: &'c [Change<'_>]) {
        let requests_certificate = plan
            .iter()
            .any(|change| change.requested_certificate().is_some());
        let is_validation =
            |change: &&Change<'_>| requests_certificate && change.effect.after.is_none();
        let (validations, others): (Vec<_>, Vec<_>) = plan
            .iter()
            .filter(|change| change.is_unplaced_record())
            .partition(is_validation);
        let is_delegation = |change: &&Change<'_>| {
            let planned = change
                .effect
                .after
                .as_ref()
                .map(|after| after.declared.sets());
            planned.is_none_or(|sets| sets.iter().any(|set| set.key.is("NS")))
        };
        let is_placed_delegation = |change: &&Change<'_>| {
            change.new_record().is_some_and(|(_, set)| set.key.is("NS")) && change.action.writes()
        };
        let may_delegate = others
            .iter()
            .any(|change| is_delegation(change) && !is_placed_delegation(change));
        let may_fill_zone = others.iter().any(|change| !is_placed_delegation(change));
        for (id, zone) in plan.iter().filter_map(Change::created_zone) {
            self.zones_awaiting_validation
                .extend((!validations.is_empty()).then_some(id));
            self.incomplete_zones.extend(may_fill_zone.then_some(id));
            self.findings.extend(
                may_delegate.then(|| (Subject::Delegation(zone.name.clone()), Kind::Delegation)),
            );
        }
    }

    /// Whether more records than are known may be created in this new zone.
    pub fn may_get_records(&self, zone: &ZoneId) -> bool {
        self.incomplete_zones.contains(zone)
    }

    pub fn may_get_validation_records(&self, zone: &ZoneId) -> bool {
        self.may_get_records(zone) || self.zones_awaiting_validation.contains(zone)
    }

    pub fn cover(&self, each: &Detection) -> bool {
        let (finding, subject) = (&each.finding, &each.evidence.subject);
        let is_about_unknowns = match finding.kind {
            Kind::Dangling | Kind::CertCaa => {
                zones_read(each).any(|zone| self.may_get_records(zone))
            }
            Kind::CertValidation => {
                zones_read(each).any(|zone| self.may_get_validation_records(zone))
            }
            Kind::Changed | Kind::Conflict => {
                self.unknown_settings.get(subject).is_some_and(|unknown| {
                    let claimed = finding.claims.iter().flat_map(|claim| claim.fields.keys());
                    finding
                        .fields
                        .iter()
                        .map(|diff| &diff.field)
                        .chain(claimed)
                        .all(|field| unknown.contains(field))
                })
            }
            _ => false,
        };
        is_about_unknowns || self.findings.contains(&(subject.clone(), finding.kind))
    }

    /// Whether the finding may go away only because it can no longer be checked.
    pub fn may_hide(&self, each: &Detection) -> bool {
        let is_deleted = |zone: &ZoneId| self.deleted_zones.contains(zone);
        // A certificate outlives the zone that its finding names.
        let is_of_certificate = each.finding.domain.is_some();
        let goes_with_its_zone =
            !is_of_certificate && each.finding.zone.as_ref().is_some_and(is_deleted);
        let looks_into_deleted_zone = !goes_with_its_zone && zones_read(each).any(is_deleted);
        looks_into_deleted_zone
            || each.finding.kind == Kind::CertValidation
                && self.replaced_objects.contains(&each.evidence.subject)
    }
}

/// The zones whose records a finding depends on.
pub fn zones_read(detection: &Detection) -> impl Iterator<Item = &ZoneId> {
    detection
        .evidence
        .needs
        .iter()
        .filter_map(|need| match need {
            Need::Part(Part::Records(zone)) => Some(zone),
            _ => None,
        })
}

/// `None` for an exclusive list, which is about many records.
pub fn subject(declared: &Declared) -> Option<Subject> {
    Some(match declared {
        Declared::Record { zone, set, .. } => Subject::Record(ZoneId::clone(zone), set.key.clone()),
        Declared::VpcAssociation { zone, vpc_id } => {
            Subject::VpcAssociation(ZoneId::clone(zone), vpc_id.to_string())
        }
        Declared::Object(object) => Subject::Object(object.id.clone()),
        Declared::ExclusiveRecords { .. } => return None,
    })
}
