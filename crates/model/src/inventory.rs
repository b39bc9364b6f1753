//! The input to an evaluation: the latest snapshot and the read status of every source.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{DnsName, Resource};
use crate::{Labels, Part, Reading, Snapshot, SourceId, SourceKind, State};

/// The latest snapshot and the read status of one source.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The last snapshot that was taken, however old.
    pub snapshot: Option<Arc<Snapshot>>,
    /// A state's snapshot from before it vanished, was emptied or changed lineage. Until that
    /// change is accepted, this is used instead of `snapshot` and is treated as stale.
    pub former: Option<Arc<Snapshot>>,
    pub condition: Condition,
}

/// The read status of a source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    /// At least one read has been attempted.
    pub attempted: bool,
    /// When the read that produced the snapshot began. `None` means that the snapshot is stale: a
    /// later read failed, or it is too old.
    pub current_since: Option<Timestamp>,
    /// The names of a zone that have been read on their own since then, each with when that read began.
    pub names_read: BTreeMap<DnsName, Timestamp>,
    /// A Terraform run holds the state's lock.
    pub lock: Option<Ongoing>,
    /// Some or all of the source cannot be read.
    pub outage: Option<Ongoing>,
    /// The outage is caused by a failed read, not just an overdue one.
    pub failing: bool,
    /// When the source was added or first read, until its existing findings have been announced.
    pub new_since: Option<Timestamp>,
}

impl Condition {
    /// When the read began that the snapshot has one name from or, without a name, its oldest read.
    pub fn read_began(&self, name: Option<&DnsName>) -> Option<Timestamp> {
        let own = name.and_then(|name| self.names_read.get(name)).copied();
        self.current_since
            .map(|whole| whole.max(own.unwrap_or(whole)))
    }
}

/// A lock or an outage that has not ended yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Ongoing {
    pub since: Timestamp,
    /// Who holds the lock, or why the source cannot be read.
    pub detail: String,
}

impl Observation {
    /// An observation of a snapshot that has just been read.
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

    /// The state's last accepted contents, even if its latest read failed.
    pub fn declared(&self) -> Option<&State> {
        self.former.as_ref().or(self.snapshot.as_ref())?.state()
    }
}

/// Per-state settings, from the config and from the state's location.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StateSettings {
    /// The root module whose `ignore_changes` apply.
    pub terraform_dir: Option<String>,
    /// The account for resources whose ids do not include one. Overrides what is inferred from the
    /// state.
    pub account: Option<String>,
    pub labels: Labels,
    /// `None` if it cannot be determined from the state's location or folder.
    pub workspace: Option<String>,
    /// The `TF_DATA_DIR` that is used to read the folder.
    pub data_dir: Option<String>,
    /// The backend configured in `terraform_dir` points at this state.
    pub backend_matches: bool,
    /// Another state has the same `terraform_dir`.
    pub shares_folder: bool,
}

/// Everything that one evaluation can use. It includes every configured state and state listing,
/// even those that have not been read.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    sources: BTreeMap<SourceId, Observation>,
    settings: BTreeMap<String, StateSettings>,
    mentions: Vec<(String, Resource)>,
}

impl Inventory {
    /// The labels of a state or a state listing.
    pub fn labels(&self, state: &str) -> Labels {
        self.settings(state)
            .map(|settings| settings.labels.clone())
            .unwrap_or_default()
    }

    pub fn insert(&mut self, source: SourceId, observation: Observation) {
        self.sources.insert(source, observation);
    }

    pub fn configure(&mut self, state: &str, settings: StateSettings) {
        self.settings.insert(state.to_owned(), settings);
    }

    /// Keeps the zone of a state's resource in scope, even if the state does not have the resource.
    pub fn mention(&mut self, state: &str, resource: Resource) {
        self.mentions.push((state.to_owned(), resource));
    }

    pub fn mentions(&self) -> impl Iterator<Item = (&str, &Resource)> {
        self.mentions
            .iter()
            .map(|(state, resource)| (state.as_str(), resource))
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

    /// One part for each state and each state listing.
    pub fn state_parts(&self) -> impl Iterator<Item = Part> {
        self.sources.keys().filter_map(|source| match source.kind {
            SourceKind::State => Some(Part::State(source.name.clone())),
            SourceKind::StateListing => Some(Part::Listing(source.name.clone())),
            _ => None,
        })
    }

    /// The part's latest reading, or `None` if it is stale or has never been read.
    pub fn current(&self, part: &Part) -> Option<&Reading> {
        let observation = self
            .get(&part.source())
            .filter(|each| each.former.is_none())?;
        observation.condition.current_since?;
        observation.snapshot.as_ref()?.get(part)
    }

    /// Whether the part has an up-to-date reading, either found or gone.
    pub fn covers(&self, part: &Part) -> bool {
        matches!(self.current(part), Some(Reading::Found(_) | Reading::Gone))
    }

    /// Whether the first read of the part has not been attempted yet.
    pub fn awaits_first_read(&self, part: &Part) -> bool {
        self.get(&part.source())
            .is_none_or(|observation| match &observation.snapshot {
                Some(snapshot) => snapshot.get(part).is_none(),
                None => !observation.condition.attempted,
            })
    }

    /// A copy in which every state's latest snapshot is accepted.
    pub fn without_former_states(&self) -> Self {
        let mut accepted = self.clone();
        accepted
            .sources
            .values_mut()
            .for_each(|observation| observation.former = None);
        accepted
    }
}
