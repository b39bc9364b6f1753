use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{Part, Reading, Snapshot, SourceId, SourceKind};

/// The latest that is known of one source.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The last snapshot that was taken, however old.
    pub snapshot: Option<Arc<Snapshot>>,
    /// When the read that gave the snapshot began, if that read was the latest and is recent.
    /// Without it the snapshot proves nothing about today.
    pub current_since: Option<Timestamp>,
    /// A Terraform run held the state's lock.
    pub locked: bool,
}

impl Observation {
    pub fn current(snapshot: Snapshot, read_began: Timestamp) -> Self {
        Self { snapshot: Some(Arc::new(snapshot)), current_since: Some(read_began), locked: false }
    }
}

/// Everything that one evaluation may look at. It holds every configured state, read or not.
#[derive(Clone, Debug, Default)]
pub struct Inventory(BTreeMap<SourceId, Observation>);

impl Inventory {
    pub fn insert(&mut self, source: SourceId, observation: Observation) {
        self.0.insert(source, observation);
    }

    pub fn get(&self, source: &SourceId) -> Option<&Observation> {
        self.0.get(source)
    }

    pub fn states(&self) -> impl Iterator<Item = (&str, &Observation)> {
        let states = self.0.iter().filter(|(source, _)| source.kind == SourceKind::State);
        states.map(|(source, observation)| (source.name.as_str(), observation))
    }

    /// The part's reading, unless it is out of date or was never taken.
    pub fn current(&self, part: &Part) -> Option<&Reading> {
        let observation = self.get(&part.source())?;
        observation.current_since?;
        observation.snapshot.as_ref()?.get(part)
    }

    /// Whether the part is known today, as found or as gone.
    pub fn covers(&self, part: &Part) -> bool {
        matches!(self.current(part), Some(Reading::Found(_) | Reading::Gone))
    }
}
