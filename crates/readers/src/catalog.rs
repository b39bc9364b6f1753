//! The states that the config names, and those that its patterns turn up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use zonedrift_config::StateEntry;
use zonedrift_model::{
    Content, Inventory, ObjectId, Observation, Part, Placement, Reading, SourceKind, StateSettings,
    Target, Wanted,
};
use zonedrift_sources::state::{Access, Backend};

use super::entry::Entry;

#[derive(Default)]
pub struct Catalog {
    /// By stable name, which is part of every finding's id.
    singles: BTreeMap<String, Entry>,
    /// The first that matches a state gives it its name and settings, unless it is among `singles`.
    patterns: Vec<Entry>,
}

pub struct Located<'a> {
    entry: &'a Entry,
    pub key: &'a str,
}

impl Located<'_> {
    pub fn backend(&self) -> &dyn Backend {
        self.entry.location.backend()
    }

    /// Whether a pattern found it, so that nobody has said that it must exist.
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

    pub fn locate<'a>(&'a self, state: &'a str) -> Option<Located<'a>> {
        if let Some(entry) = self.singles.get(state) {
            return Some(Located {
                entry,
                key: entry.location.key_of(entry.location.name())?,
            });
        }
        self.patterns.iter().enumerate().find_map(|(index, entry)| {
            let key = entry.key_of_match(state)?;
            let place = entry.place_of(key);
            let has_it = |other: &Entry| {
                let location = &other.location;
                (location.is_pattern() || location.name() == place)
                    && location.key_of(&place).is_some()
                    && other.shares_server_with(entry)
            };
            let mut before = self.singles.values().chain(&self.patterns[..index]);
            (!before.any(has_it)).then_some(Located { entry, key })
        })
    }

    /// Makes the inventory's states and listings those of this config, and returns them.
    ///
    /// A state that has dropped out of its listing stays for as long as it is taken to declare anything.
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
        let declaring = inventory.states().filter_map(|(name, state)| {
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
            .chain(declaring);
        let states: BTreeMap<String, StateSettings> = names
            .filter_map(|name| Some((name.to_owned(), self.locate(name)?.settings())))
            .collect();
        let mut users = BTreeMap::<_, usize>::new();
        for folder in states
            .values()
            .filter_map(|settings| settings.terraform_dir.clone())
        {
            *users.entry(folder).or_default() += 1;
        }
        for (name, mut settings) in states {
            settings.shares_folder = settings
                .terraform_dir
                .as_ref()
                .is_some_and(|own| users[own] > 1);
            inventory.configure(&name, settings);
            parts.insert(Part::State(name));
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

    /// Sources of one lane share a backend or a rate limit.
    pub fn lane(&self, target: &Target) -> String {
        let name = &target.source.name;
        let backend = match target.source.kind {
            SourceKind::State => self.locate(name).map(|place| place.backend().prefix()),
            SourceKind::StateListing => self.pattern(name).map(|entry| entry.place_of("")),
            _ => None,
        };
        backend.unwrap_or_else(|| cloud_lane(target))
    }
}

/// A source's name starts with its account or project, unless its id does not show that.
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
            Placement::Unclear | Placement::Unstated { .. } => format!("{owner}/"),
        },
        _ => owner.to_owned(),
    }
}
