//! The fields of driftctl's JSON format, which `--output json://` adds to the report.

use std::collections::HashSet;

use serde::Serialize;
use zonedrift_engine::ignore::driftctl_ids;
use zonedrift_engine::{Evaluation, Selection};
use zonedrift_model::{Declared, Inventory, Kind, Subject, ZoneId};

#[derive(Serialize)]
pub struct DriftctlView {
    managed: Vec<ResourceId>,
    unmanaged: Vec<ResourceId>,
    missing: Vec<ResourceId>,
    /// In percent.
    coverage: usize,
}

#[derive(Serialize)]
struct ResourceId {
    id: String,
    r#type: &'static str,
}

#[derive(Serialize)]
pub struct Totals {
    total_resources: usize,
    total_managed: usize,
    total_unmanaged: usize,
    total_missing: usize,
}

impl DriftctlView {
    pub fn new(
        inventory: &Inventory,
        selection: Option<&Selection>,
        evaluation: &Evaluation,
    ) -> Self {
        let of_kind = |kind| {
            evaluation
                .detections
                .iter()
                .filter(move |each| each.finding.kind == kind)
        };
        let listed =
            |kind| Vec::from_iter(of_kind(kind).map(|each| identify(&each.evidence.subject)));
        let absent: HashSet<_> = of_kind(Kind::Missing)
            .map(|each| &each.evidence.subject)
            .collect();
        // A missing resource does not count as managed, even if its finding is ignored.
        let ignored_missing: HashSet<_> = evaluation
            .ignored
            .iter()
            .map(|each| &each.finding)
            .filter(|finding| finding.kind == Kind::Missing)
            .filter_map(|finding| finding.state.as_deref().zip(finding.address.as_deref()))
            .collect();
        let states = inventory
            .states()
            .filter(|(name, _)| selection.is_none_or(|selection| selection.includes(name)));
        let resources = states.flat_map(|(name, state)| {
            let resources = state
                .declared()
                .into_iter()
                .flat_map(|state| &state.resources);
            resources.map(move |resource| (name, resource))
        });
        let declared = resources
            .filter(|(state, resource)| !ignored_missing.contains(&(state, &resource.address)))
            .flat_map(|(_, resource)| subjects(&resource.declared));
        let managed = declared.filter(|subject| !absent.contains(subject));
        let mut view = Self {
            managed: managed.map(|subject| identify(&subject)).collect(),
            unmanaged: [
                Kind::Unmanaged,
                Kind::UnmanagedZone,
                Kind::UnmanagedCertificate,
            ]
            .into_iter()
            .flat_map(listed)
            .collect(),
            missing: listed(Kind::Missing),
            coverage: 0,
        };
        let total = view.totals().total_resources;
        view.coverage = (view.managed.len() * 100).checked_div(total).unwrap_or(0);
        view
    }

    pub fn totals(&self) -> Totals {
        Totals {
            total_resources: self.managed.len() + self.unmanaged.len() + self.missing.len(),
            total_managed: self.managed.len(),
            total_unmanaged: self.unmanaged.len(),
            total_missing: self.missing.len(),
        }
    }
}

fn subjects(declared: &Declared) -> Vec<Subject> {
    match declared {
        Declared::Record { zone, set, .. } => {
            vec![Subject::Record(ZoneId::clone(zone), set.key.clone())]
        }
        Declared::ExclusiveRecords { zone, sets } => sets
            .iter()
            .map(|set| Subject::Record(ZoneId::clone(zone), set.key.clone()))
            .collect(),
        Declared::VpcAssociation { zone, vpc_id } => {
            vec![Subject::VpcAssociation(
                ZoneId::clone(zone),
                vpc_id.to_string(),
            )]
        }
        Declared::Object(object) => vec![Subject::Object(object.id.clone())],
    }
}

fn identify(subject: &Subject) -> ResourceId {
    let (r#type, ids) = driftctl_ids(subject);
    ResourceId {
        id: ids.into_iter().next().unwrap_or_default(),
        r#type,
    }
}
