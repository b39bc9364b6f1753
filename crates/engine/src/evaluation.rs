//! The result of running the checks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use zonedrift_model::overview::Declarer;
use zonedrift_model::{
    Detection, DnsName, Equivalence, FindingId, Ignored, Kind, Managed, Part, Placement, SourceId,
    Target, Wanted, ZoneId,
};
use zonedrift_model::{RecordKey, zone_as_text};

/// Every part that has to be read besides the states, with the account that it is in.
pub type Scope = BTreeMap<Part, Placement>;

/// The findings of one run of the checks, and what could not be checked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evaluation {
    /// Most severe first.
    pub detections: Vec<Arc<Detection>>,
    pub equivalences: Vec<Arc<Equivalence>>,
    /// A finding with only some fields ignored is here as well as among the detections.
    pub ignored: Vec<Arc<Ignored>>,
    /// The records that several states declare with the same values.
    pub shared: Vec<Arc<SharedRecord>>,
    /// Empty exactly when everything in scope was read.
    pub suspended: Vec<Suspension>,
    /// Notes about checks that were skipped without an error.
    pub notes: Vec<String>,
    /// The number of DNS and certificate resources in the states, for each unsupported type.
    pub unwatched: BTreeMap<String, usize>,
    /// Possible findings that were not reported because they depend on something unreadable.
    pub(crate) withheld: HashSet<FindingId>,
    /// For the findings that a lookup led to.
    pub(crate) fault_locations: HashMap<FindingId, FaultLocation>,
    /// The finding that stands for each deleted zone.
    pub(crate) deleted_zones: HashMap<ZoneId, FindingId>,
    pub(crate) scope: Scope,
    /// How many record sets the states declare in each zone.
    pub(crate) declared_records: BTreeMap<ZoneId, usize>,
    pub(crate) coverage: BTreeMap<ZoneId, Managed>,
}

/// The place in DNS whose content, or absence, made a check fail.
#[derive(Clone, Debug, PartialEq)]
pub enum FaultLocation {
    /// The records of these types at a name. With no types, all of them.
    Records {
        zone: ZoneId,
        name: DnsName,
        types: &'static [&'static str],
    },
    Zone(ZoneId),
}

impl FaultLocation {
    pub fn records(zone: &ZoneId, name: &DnsName, types: &'static [&'static str]) -> Self {
        Self::Records {
            zone: zone.clone(),
            name: name.clone(),
            types,
        }
    }

    pub fn zone(&self) -> &ZoneId {
        let (Self::Records { zone, .. } | Self::Zone(zone)) = self;
        zone
    }
}

/// A record that several states declare alike. It is no drift, but whichever state destroys it takes
/// it from the others. This is public JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SharedRecord {
    #[serde(with = "zone_as_text")]
    pub zone: ZoneId,
    #[serde(flatten)]
    pub key: RecordKey,
    pub owners: Vec<Declarer>,
}

/// The kinds of finding that an unread source keeps from being opened or resolved.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspension {
    pub source: String,
    pub checks: BTreeSet<Kind>,
}

impl Evaluation {
    /// The sources to read for the next evaluation.
    pub fn targets(&self) -> Vec<Target> {
        targets(&self.scope)
    }

    /// The account that the zone is in.
    pub fn placement(&self, zone: &ZoneId) -> Placement {
        self.scope
            .get(&Part::Records(zone.clone()))
            .cloned()
            .unwrap_or_default()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.detections.extend(other.detections);
        self.equivalences.extend(other.equivalences);
        self.ignored.extend(other.ignored);
        self.shared.extend(other.shared);
        self.withheld.extend(other.withheld);
        self.fault_locations.extend(other.fault_locations);
        self.declared_records.extend(other.declared_records);
        self.coverage.extend(other.coverage);
    }
}

/// Groups the parts by the source that they are read from.
pub fn targets(scope: &Scope) -> Vec<Target> {
    let mut sources: BTreeMap<SourceId, Vec<Wanted>> = BTreeMap::new();
    for (part, placement) in scope {
        let wanted = Wanted {
            part: part.clone(),
            placement: placement.clone(),
        };
        sources.entry(part.source()).or_default().push(wanted);
    }
    sources
        .into_iter()
        .map(|(source, wanted)| Target { source, wanted })
        .collect()
}
