//! Which state Terraform would use in a folder. One folder often serves several states, through
//! `-backend-config`, so a command is safe to paste only once this is known.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use zonedrift_sources::state::{Access, BackendSettings, Choice, Location};
use zonedrift_terraform::read_backend;

use zonedrift_sources::Disk;

/// A daemon asks at every evaluation, and its folders can change under it.
const REMEMBER_FOR: Duration = Duration::from_secs(5 * 60);

/// The name of a state, if there is one, and when that was found out.
type Answer = (Option<String>, Instant);

pub struct FolderBackends {
    /// Local states are named by their path from here.
    config_folder: PathBuf,
    access: Access,
    /// By folder and workspace.
    answers: Mutex<HashMap<(String, String), Answer>>,
}

impl FolderBackends {
    pub fn new(config_folder: &Path, access: &Access) -> Self {
        let (config_folder, access) = (config_folder.to_owned(), access.clone());
        Self {
            config_folder,
            access,
            answers: Mutex::default(),
        }
    }

    /// `state` is the name that the state's location gives it.
    pub fn lead_to(&self, folder: &str, workspace: &str, state: &str) -> bool {
        let look = || (self.state_of(Path::new(folder), workspace), Instant::now());
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = answers
            .entry((folder.to_owned(), workspace.to_owned()))
            .or_insert_with(look);
        if answer.1.elapsed() > REMEMBER_FOR {
            *answer = look();
        }
        answer.0.as_deref() == Some(state)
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
        let choice = Choice {
            workspaces: Some(workspace.to_owned()),
            ..Choice::default()
        };
        let location = Location::of_block(&block.kind, &settings, &choice, &self.access).ok()?;
        Some(location.name().to_owned())
    }
}
