//! One state or pattern in the config: how its states are named, and whether it overlaps another.

use std::path::Path;

use zonedrift_config::{StateEntry, StateLocation, check_name};
use zonedrift_model::{Labels, StateSettings};
use zonedrift_sources::state::{Access, DEFAULT_WORKSPACE, Location};

use super::folder_backends::FolderBackends;
use super::placeholders;

/// The backend settings that select a server but do not appear in a state's name.
const SERVER_SETTINGS: [&str; 9] = [
    "endpoints.s3",
    "storage_custom_endpoint",
    "blob_endpoint",
    "environment",
    "config_path",
    "config_paths.0",
    "config_context_cluster",
    "in_cluster_config",
    "namespace",
];

/// Names are database keys, and indexes limit their length. This leaves room for any S3 key.
const MAX_NAME_BYTES: usize = 1200;

pub struct Entry {
    pub location: Location,
    given: StateEntry,
    folders: FolderBackends,
}

impl Entry {
    pub fn new(given: &StateEntry, access: &Access) -> anyhow::Result<Self> {
        let location = match &given.place {
            StateLocation::Url(url) => Location::at(url, &given.backend, &given.choice, access)?,
            StateLocation::Block(kind) => {
                Location::of_block(kind, &given.backend, &given.choice, access)?
            }
            StateLocation::UnknownUnit { folder, cause } => Location::unknown(folder, cause),
        };
        let folders = FolderBackends::new(&given.backend.folder, access);
        let entry = Self {
            location,
            given: given.clone(),
            folders,
        };
        check_name(entry.name())?;
        check_length(entry.name())?;
        Ok(entry)
    }

    pub fn name(&self) -> &str {
        self.given.name.as_deref().unwrap_or(self.location.name())
    }

    pub fn labels(&self) -> &Labels {
        &self.given.settings.labels
    }

    pub fn origin(&self) -> &str {
        &self.given.origin
    }

    /// The states that the pattern matches now. With a `name`, each is called `NAME/KEY`.
    pub async fn list(&self) -> anyhow::Result<Vec<String>> {
        let places = self.location.list().await?;
        let states = match &self.given.name {
            Some(name) => {
                let keys = places
                    .iter()
                    .filter_map(|place| self.location.key_of(place));
                keys.map(|key| format!("{name}/{key}")).collect()
            }
            None => places,
        };
        states.iter().try_for_each(|state| check_length(state))?;
        Ok(states)
    }

    /// The key of a state that [`Self::list`] could name.
    pub fn key_of_match<'a>(&self, state: &'a str) -> Option<&'a str> {
        let Some(name) = &self.given.name else {
            return self.location.key_of(state);
        };
        let key = state.strip_prefix(name)?.strip_prefix('/')?;
        self.location
            .key_of(&self.backend_name_of(key))
            .map(|_| key)
    }

    /// The backend's own name for the state under this key, ignoring any configured `name`.
    pub fn backend_name_of(&self, key: &str) -> String {
        self.location.backend().prefix() + key
    }

    pub fn settings_of(&self, key: &str) -> StateSettings {
        let mut settings = self.given.settings.clone();
        let workspace_prefix = self.given.backend.values.get("workspace_key_prefix");
        let workspace = self.location.workspace_of(key);
        let expand = |template: &str| {
            placeholders::expand(
                template,
                key,
                workspace_prefix.map_or("env:", String::as_str),
                workspace,
            )
        };
        settings.terraform_dir = settings.terraform_dir.map(|template| {
            // Expand before joining, so that an absolute result is not prefixed with the config's
            // folder.
            let config_folder = &self.given.backend.folder;
            match Path::new(&template).strip_prefix(config_folder) {
                Ok(below) if template.contains('{') => config_folder
                    .join(expand(&below.to_string_lossy()))
                    .display()
                    .to_string(),
                _ => expand(&template),
            }
        });
        let place = self.backend_name_of(key);
        let uses_this_state = |workspace: &&str| {
            let folder = settings.terraform_dir.as_deref();
            folder.is_some_and(|folder| self.folders.uses_state(folder, workspace, &place))
        };
        let confirmed = workspace
            .into_iter()
            .chain([DEFAULT_WORKSPACE])
            .find(uses_this_state);
        settings.backend_matches = confirmed.is_some();
        settings.workspace = workspace.or(confirmed).map(str::to_owned);
        settings
    }

    pub fn shares_server_with(&self, other: &Self) -> bool {
        let ours = &self.given.backend.values;
        let theirs = &other.given.backend.values;
        self.backend_name_of("") == other.backend_name_of("")
            && SERVER_SETTINGS
                .iter()
                .all(|key| ours.get(*key) == theirs.get(*key))
    }

    /// Compares all settings, since any of them (a header, a user, a tag) can decide which state is
    /// read.
    pub fn reads_the_same_as(&self, other: &Self) -> bool {
        self.location.name() == other.location.name()
            && self.shares_server_with(other)
            && self.url_with_secrets() == other.url_with_secrets()
            && self.given.backend.values == other.given.backend.values
            && self.given.choice.exclude == other.given.choice.exclude
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.reads_the_same_as(other) && self.given.settings == other.given.settings
    }

    /// Whether a pattern could match a state that has the same name as a state on another server.
    pub fn could_be_confused_with(&self, other: &Self) -> bool {
        let ours = &self.location;
        let theirs = &other.location;
        let may_overlap = || {
            ours.is_pattern() && theirs.is_pattern()
                || ours
                    .key_of(theirs.name())
                    .or(theirs.key_of(ours.name()))
                    .is_some()
        };
        self.given.name.is_none()
            && other.given.name.is_none()
            && may_overlap()
            && self.backend_name_of("") == other.backend_name_of("")
            && !self.shares_server_with(other)
    }

    /// The URL, if it has a user or a query, which the name leaves out.
    fn url_with_secrets(&self) -> Option<&str> {
        let StateLocation::Url(url) = &self.given.place else {
            return None;
        };
        url.split_once("://")
            .map(|(_, rest)| rest)
            .filter(|rest| rest.contains(['?', '@']))
    }
}

fn check_length(name: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        name.len() <= MAX_NAME_BYTES,
        "the name of the state `{name:.100}…` is longer than {MAX_NAME_BYTES} bytes; give it a `name`, or `exclude` it"
    );
    Ok(())
}
