//! Finds which state Terraform would use in a folder. One folder often serves several states
//! through `-backend-config`, so a suggested command is safe to run only if this is known.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use zonedrift_sources::state::{Access, BackendSettings, Location, StateSelection};
use zonedrift_terraform::read_backend;

use zonedrift_sources::Disk;

/// Cached because a daemon asks at every evaluation, but only briefly because folders can change.
const CACHE_TTL: Duration = Duration::from_secs(5 * 60);

/// The folder's state, if it has one, and when it was looked up.
type CachedState = (Option<String>, Instant);

pub struct FolderBackends {
    /// Local states are named by their path relative to this folder.
    config_folder: PathBuf,
    access: Access,
    /// By folder and workspace.
    cache: Mutex<HashMap<(String, String), CachedState>>,
}

impl FolderBackends {
    pub fn new(config_folder: &Path, access: &Access) -> Self {
        let config_folder = config_folder.to_owned();
        let access = access.clone();
        Self {
            config_folder,
            access,
            cache: Mutex::default(),
        }
    }

    /// Whether running Terraform in `folder` and `workspace` would use `state`, given by its
    /// backend's name for it.
    pub fn uses_state(&self, folder: &str, workspace: &str, state: &str) -> bool {
        let look_up = || (self.state_of(Path::new(folder), workspace), Instant::now());
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = cache
            .entry((folder.to_owned(), workspace.to_owned()))
            .or_insert_with(look_up);
        if cached.1.elapsed() > CACHE_TTL {
            *cached = look_up();
        }
        cached.0.as_deref() == Some(state)
    }

    fn state_of(&self, folder: &Path, workspace: &str) -> Option<String> {
        let mut block = read_backend(&Disk, folder).ok()?;
        let root = block
            .root_module
            .strip_prefix(&self.config_folder)
            .unwrap_or(&block.root_module);
        block.settings.insert(
            BackendSettings::ROOT_MODULE.into(),
            root.display().to_string(),
        );
        let settings = BackendSettings {
            values: block.settings,
            folder: self.config_folder.clone(),
        };
        let choice = StateSelection {
            workspaces: Some(workspace.to_owned()),
            ..StateSelection::default()
        };
        let location = Location::of_block(&block.kind, &settings, &choice, &self.access).ok()?;
        Some(location.name().to_owned())
    }
}
