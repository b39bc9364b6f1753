//! The states that the config names, and those that its patterns match.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use zonedrift_config::StateEntry;
use zonedrift_model::{
    Content, Inventory, ObjectId, Observation, Part, Placement, Reading, SourceId, SourceKind,
    StateSettings, Target, Wanted,
};
use zonedrift_sources::state::{Access, Backend};

use super::entry::Entry;

/// Maps each state's name to its backend and its settings.
#[derive(Default)]
pub struct Catalog {
    /// The states that are named individually, by the stable name that is part of every finding's
    /// id.
    singles: BTreeMap<String, Entry>,
    /// A state that is not in `singles` gets its name and settings from the first pattern that
    /// matches it.
    patterns: Vec<Entry>,
}

/// A state's config entry, and its key in that entry's backend.
pub struct LocatedState<'a> {
    entry: &'a Entry,
    pub key: &'a str,
}

impl LocatedState<'_> {
    pub fn backend(&self) -> &dyn Backend {
        self.entry.location.backend()
    }

    /// Whether a pattern matched it. Such a state may disappear without that being an error.
    pub fn is_from_pattern(&self) -> bool {
        self.entry.location.is_pattern()
    }

    fn settings(&self) -> StateSettings {
        self.entry.settings_of(self.key)
    }
}

impl Catalog {
    pub fn new(entries: &[StateEntry], access: &Access) -> anyhow::Result<Self> {
        let mut catalog = Self::default();
        for given in entries {
            let added = Entry::new(given, access).and_then(|entry| catalog.add(entry));
            added.with_context(|| given.origin.clone())?;
        }
        Ok(catalog)
    }

    fn add(&mut self, entry: Entry) -> anyhow::Result<()> {
        let name = entry.name();
        for other in self.singles.values().chain(&self.patterns) {
            let origin = other.origin();
            if other.name() == name {
                ensure!(
                    entry.repeats(other),
                    "`{name}` is also the name of another entry ({origin}); if they are different states, \
                     give each a [[state]] table with its own `name`, and otherwise remove one"
                );
                return Ok(());
            }
            ensure!(
                !entry.reads_the_same_as(other),
                "this is given twice, under different names (see {origin}); remove one"
            );
            ensure!(
                !entry.could_be_confused_with(other),
                "its states could get the same names as those on another server ({origin}); give one of the two a `name`"
            );
        }
        if entry.location.is_pattern() {
            self.patterns.push(entry);
        } else {
            self.singles.insert(name.to_owned(), entry);
        }
        Ok(())
    }

    pub(super) fn pattern(&self, name: &str) -> Option<&Entry> {
        self.patterns.iter().find(|entry| entry.name() == name)
    }

    /// Finds the entry and the key for a state's name. `None` if this config does not include it.
    pub fn locate<'a>(&'a self, state: &'a str) -> Option<LocatedState<'a>> {
        if let Some(entry) = self.singles.get(state) {
            return Some(LocatedState {
                entry,
                key: entry.location.key_of(entry.location.name())?,
            });
        }
        self.patterns.iter().enumerate().find_map(|(index, entry)| {
            let key = entry.key_of_match(state)?;
            let place = entry.backend_name_of(key);
            let includes_state = |other: &Entry| {
                let location = &other.location;
                (location.is_pattern() || location.name() == place)
                    && location.key_of(&place).is_some()
                    && other.shares_server_with(entry)
            };
            let mut before = self.singles.values().chain(&self.patterns[..index]);
            (!before.any(includes_state)).then_some(LocatedState { entry, key })
        })
    }

    /// Updates the inventory's states and listings to match this config, and returns them as
    /// targets.
    ///
    /// A state that is no longer listed is kept for as long as the inventory has resources for it.
    pub fn align(&self, inventory: &mut Inventory) -> Vec<Target> {
        let listings = self
            .patterns
            .iter()
            .map(|entry| Part::Listing(entry.name().into()));
        let mut parts: BTreeSet<Part> = listings.clone().collect();
        let listed = listings.flat_map(|listing| {
            let snapshot = inventory
                .get(&listing.source())
                .and_then(|each| each.snapshot.as_ref());
            match snapshot.and_then(|snapshot| snapshot.get(&listing)) {
                Some(Reading::Found(Content::States(names))) => &names[..],
                _ => &[],
            }
        });
        let with_resources = inventory.states().filter_map(|(name, state)| {
            state
                .declared()
                .filter(|state| !state.resources.is_empty())
                .map(|_| name)
        });
        let names = self
            .singles
            .keys()
            .chain(listed)
            .map(String::as_str)
            .chain(with_resources);
        let states: BTreeMap<String, StateSettings> = names
            .filter_map(|name| Some((name.to_owned(), self.locate(name)?.settings())))
            .collect();
        let mut states_per_folder = BTreeMap::<_, usize>::new();
        for folder in states
            .values()
            .filter_map(|settings| settings.terraform_dir.clone())
        {
            *states_per_folder.entry(folder).or_default() += 1;
        }
        for (name, mut settings) in states {
            settings.shares_folder = settings
                .terraform_dir
                .as_ref()
                .is_some_and(|own| states_per_folder[own] > 1);
            inventory.configure(&name, settings);
            parts.insert(Part::State(name));
        }

        for pattern in &self.patterns {
            inventory.configure(
                pattern.name(),
                StateSettings {
                    labels: pattern.labels().clone(),
                    ..StateSettings::default()
                },
            );
        }
        let sources: BTreeSet<_> = parts.iter().map(Part::source).collect();
        inventory.retain(|source| !source.kind.holds_states() || sources.contains(source));
        for source in sources {
            if inventory.get(&source).is_none() {
                inventory.insert(source, Observation::default());
            }
        }
        parts.into_iter().map(Target::of).collect()
    }

    /// Where a state is, as events name it. For a pattern, the prefix of its states.
    pub fn location(&self, source: &SourceId) -> Option<String> {
        match source.kind {
            SourceKind::State => self
                .locate(&source.name)
                .map(|place| place.entry.backend_name_of(place.key)),
            SourceKind::StateListing => self
                .pattern(&source.name)
                .map(|entry| entry.backend_name_of("")),
            _ => None,
        }
    }

    /// The name of the target's lane: a group of sources that share a backend or a rate limit.
    pub fn lane(&self, target: &Target) -> String {
        let name = &target.source.name;
        let backend = match target.source.kind {
            SourceKind::State => self.locate(name).map(|place| place.backend().prefix()),
            SourceKind::StateListing => self.pattern(name).map(|entry| entry.backend_name_of("")),
            _ => None,
        };
        backend.unwrap_or_else(|| cloud_lane(target))
    }
}

/// Groups by account or project. That is the start of the source's name, unless the id does not
/// include it.
fn cloud_lane(target: &Target) -> String {
    let name = target.source.name.as_str();
    let owner = name.rsplit_once('/').map_or(name, |(owner, _)| owner);
    match target.wanted.first() {
        Some(Wanted {
            part: Part::Object(ObjectId::Zone(zone)),
            placement,
        }) if zone.needs_account_hint() => match placement {
            Placement::Accounts(accounts) => {
                format!("{owner}/{}/", accounts.first().map_or("", String::as_str))
            }
            Placement::Unclear | Placement::Unstated { .. } | Placement::Hosts(_) => {
                format!("{owner}/")
            }
        },
        _ => owner.to_owned(),
    }
}
