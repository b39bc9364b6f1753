//! The states that the config names, and those that its patterns turn up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use zonedrift_model::{
    Content, Inventory, Observation, Part, Placement, Reading, SourceKind, StateSettings, Target,
};
use zonedrift_sources::state::{Access, Backend, Location};

use crate::config::{Place, StateEntry, check_name};

pub struct Catalog {
    /// By stable name, which is part of every finding's id.
    singles: BTreeMap<String, Entry>,
    /// The locations of those, which a pattern must not bring in a second time.
    taken: BTreeSet<String>,
    /// The first that matches a state gives it its settings.
    patterns: Vec<Entry>,
}

struct Entry {
    location: Location,
    settings: StateSettings,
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
    pub fn is_match(&self) -> bool {
        self.entry.location.is_pattern()
    }

    fn settings(&self) -> StateSettings {
        let folder = self.key.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let mut settings = self.entry.settings.clone();
        settings.terraform_dir = settings.terraform_dir.map(|root| root.replace("{dir}", folder));
        settings
    }
}

impl Catalog {
    pub fn new(entries: &[StateEntry], access: &Access) -> anyhow::Result<Self> {
        let (singles, taken, patterns) = Default::default();
        let mut catalog = Self { singles, taken, patterns };
        for entry in entries {
            catalog.add(entry, access).with_context(|| entry.origin.clone())?;
        }
        Ok(catalog)
    }

    fn add(&mut self, given: &StateEntry, access: &Access) -> anyhow::Result<()> {
        let location = match &given.place {
            Place::Url(url) => Location::at(url, &given.backend, &given.choice, access)?,
            Place::Block(kind) => Location::of_block(kind, &given.backend, &given.choice, access)?,
        };
        let place = location.name().to_owned();
        let name = given.name.clone().unwrap_or_else(|| place.clone());
        check_name(&name)?;
        let entry = Entry { location, settings: given.settings.clone() };
        if let Some(other) = self.singles.get(&name).or_else(|| self.pattern_entry(&name)) {
            let is_repeat = other.location.name() == place && other.settings == entry.settings;
            ensure!(
                is_repeat,
                "`{name}` is given twice with different settings; give each state one entry, and its own `name`"
            );
        } else if entry.location.is_pattern() {
            ensure!(
                given.name.is_none(),
                "a pattern's states are named by their locations; remove `name`"
            );
            self.patterns.push(entry);
        } else {
            ensure!(self.taken.insert(place), "this state is given twice, under different names");
            self.singles.insert(name, entry);
        }
        Ok(())
    }

    fn pattern_entry(&self, name: &str) -> Option<&Entry> {
        self.patterns.iter().find(|entry| entry.location.name() == name)
    }

    pub fn pattern(&self, name: &str) -> Option<&Location> {
        self.pattern_entry(name).map(|entry| &entry.location)
    }

    pub fn locate<'a>(&'a self, state: &'a str) -> Option<Located<'a>> {
        let within =
            |entry: &'a Entry, name| Some(Located { entry, key: entry.location.key_of(name)? });
        match self.singles.get(state) {
            Some(entry) => within(entry, entry.location.name()),
            None if self.taken.contains(state) => None,
            None => self.patterns.iter().find_map(|entry| within(entry, state)),
        }
    }

    /// Makes the inventory's states and listings those of this config, and returns them.
    ///
    /// A state that has dropped out of its listing stays for as long as it is taken to declare anything.
    pub fn survey(&self, inventory: &mut Inventory) -> Vec<Target> {
        let listings =
            self.patterns.iter().map(|entry| Part::Listing(entry.location.name().into()));
        let mut parts: BTreeSet<Part> = listings.clone().collect();
        let listed = listings.flat_map(|listing| {
            let snapshot = inventory.get(&listing.source()).and_then(|each| each.snapshot.as_ref());
            match snapshot.and_then(|snapshot| snapshot.get(&listing)) {
                Some(Reading::Found(Content::States(names))) => &names[..],
                _ => &[],
            }
        });
        let declaring = inventory.states().filter_map(|(name, state)| {
            state.declared().filter(|state| !state.resources.is_empty()).map(|_| name)
        });
        let names = self.singles.keys().chain(listed).map(String::as_str).chain(declaring);
        let states: BTreeMap<String, StateSettings> = names
            .filter_map(|name| Some((name.to_owned(), self.locate(name)?.settings())))
            .collect();
        for (name, settings) in states {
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
            SourceKind::StateListing => self.pattern(name).map(|place| place.backend().prefix()),
            _ => None,
        };
        backend.unwrap_or_else(|| match target.wanted.first().map(|wanted| &wanted.placement) {
            Some(Placement::Accounts(accounts))
                if target.source.kind == SourceKind::Route53Zone =>
            {
                format!("route53://{}/", accounts.first().map_or("", String::as_str))
            }
            _ if target.source.kind == SourceKind::Route53Zone => "route53://".to_owned(),
            _ => name.rsplit_once('/').map_or(name.as_str(), |(owner, _)| owner).to_owned(),
        })
    }
}
