use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{Labels, Part, Reading, Snapshot, SourceId, SourceKind, State};

/// The latest that is known of one source.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The last snapshot that was taken, however old.
    pub snapshot: Option<Arc<Snapshot>>,
    /// What a state held before it vanished, emptied or changed lineage. It stands in for the
    /// snapshot, as one that is out of date, until the change is accepted.
    pub former: Option<Arc<Snapshot>>,
    pub condition: Condition,
}

/// How the reading of a source is going.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub attempted: bool,
    /// When the read that gave the snapshot began, if that read was the latest and is recent.
    /// Without it the snapshot proves nothing about today.
    pub current_since: Option<Timestamp>,
    /// A Terraform run holds the state's lock.
    pub lock: Option<Ongoing>,
    /// Some or all of the source cannot be read.
    pub outage: Option<Ongoing>,
    /// The outage comes from a read that failed, and not from one that is only late.
    pub failing: bool,
    /// When the source was added or first read, until its existing findings have been announced.
    pub new_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ongoing {
    pub since: Timestamp,
    /// Who holds the lock, or why the source cannot be read.
    pub detail: String,
}

impl Observation {
    pub fn current(snapshot: Snapshot, read_began: Timestamp) -> Self {
        let condition = Condition {
            attempted: true,
            current_since: Some(read_began),
            ..Condition::default()
        };
        Self {
            snapshot: Some(Arc::new(snapshot)),
            former: None,
            condition,
        }
    }

    /// What the state is taken to declare, whether or not it could be read today.
    pub fn declared(&self) -> Option<&State> {
        self.former.as_ref().or(self.snapshot.as_ref())?.state()
    }
}

/// What the config and a state's location say about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StateSettings {
    /// The root module whose `ignore_changes` apply.
    pub terraform_dir: Option<String>,
    /// The account of the resources whose ids do not show one, in place of what the state suggests.
    pub account: Option<String>,
    pub labels: Labels,
    /// `None` if neither the state's location nor its folder shows it.
    pub workspace: Option<String>,
    /// The `TF_DATA_DIR` through which the folder is read.
    pub data_dir: Option<String>,
    /// The backend of `terraform_dir` leads to this state.
    pub backend_matches: bool,
    /// Another state has the same `terraform_dir`.
    pub shares_folder: bool,
}

/// Everything that one evaluation may look at. It holds every configured state and every listing
/// of states, read or not.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    sources: BTreeMap<SourceId, Observation>,
    settings: BTreeMap<String, StateSettings>,
}

impl Inventory {
    pub fn insert(&mut self, source: SourceId, observation: Observation) {
        self.sources.insert(source, observation);
    }

    pub fn configure(&mut self, state: &str, settings: StateSettings) {
        self.settings.insert(state.to_owned(), settings);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&SourceId) -> bool) {
        self.sources.retain(|source, _| keep(source));
    }

    pub fn get(&self, source: &SourceId) -> Option<&Observation> {
        self.sources.get(source)
    }

    pub fn settings(&self, state: &str) -> Option<&StateSettings> {
        self.settings.get(state)
    }

    pub fn sources(&self) -> impl Iterator<Item = (&SourceId, &Observation)> {
        self.sources.iter()
    }

    pub fn states(&self) -> impl Iterator<Item = (&str, &Observation)> {
        let states = self
            .sources()
            .filter(|(source, _)| source.kind == SourceKind::State);
        states.map(|(source, observation)| (source.name.as_str(), observation))
    }

    /// The states, and the listings that could name more of them.
    pub fn state_parts(&self) -> impl Iterator<Item = Part> {
        self.sources.keys().filter_map(|source| match source.kind {
            SourceKind::State => Some(Part::State(source.name.clone())),
            SourceKind::StateListing => Some(Part::Listing(source.name.clone())),
            _ => None,
        })
    }

    /// The part's reading, unless it is out of date or was never taken.
    pub fn current(&self, part: &Part) -> Option<&Reading> {
        let observation = self
            .get(&part.source())
            .filter(|each| each.former.is_none())?;
        observation.condition.current_since?;
        observation.snapshot.as_ref()?.get(part)
    }

    /// Whether the part is known today, as found or as gone.
    pub fn covers(&self, part: &Part) -> bool {
        matches!(self.current(part), Some(Reading::Found(_) | Reading::Gone))
    }

    /// Whether the part has yet to be tried for the first time.
    pub fn awaits(&self, part: &Part) -> bool {
        self.get(&part.source())
            .is_none_or(|observation| match &observation.snapshot {
                Some(snapshot) => snapshot.get(part).is_none(),
                None => !observation.condition.attempted,
            })
    }

    /// The same, with every state taken as it is now.
    pub fn without_former_states(&self) -> Self {
        let mut successor = self.clone();
        successor
            .sources
            .values_mut()
            .for_each(|observation| observation.former = None);
        successor
    }
}
