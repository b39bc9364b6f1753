//! The folder in which Terraform runs, and what `terraform init` leaves in it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zonedrift_model::Tool;

use super::files::{is_absent, read_text};
use super::{ConfigurationError, Files, Result, terragrunt};

pub struct Folder<'a> {
    pub files: &'a dyn Files,
    /// Where the root module is. For a Terragrunt unit, that is in its cache.
    pub root: PathBuf,
}

impl<'a> Folder<'a> {
    /// `folder` is the one that the user named.
    pub fn of(files: &'a dyn Files, folder: &Path) -> Result<Self> {
        let root = if terragrunt::is_unit(files, folder) {
            terragrunt::root_module(files, folder)?
        } else {
            folder.to_owned()
        };
        Ok(Self { files, root })
    }

    pub fn data_dir(&self) -> PathBuf {
        self.root.join(data_dir_name(self.files))
    }

    /// A file in the data folder; `None` if it is absent or blank.
    pub fn data_text(&self, name: &str) -> Result<Option<String>> {
        match read_text(self.files, &self.data_dir().join(name)) {
            Err(error) if is_absent(&error) => Ok(None),
            text => Ok(Some(text?.trim().to_owned()).filter(|text| !text.is_empty())),
        }
    }

    /// Parses a file in the data folder as JSON. An absent file gives null.
    pub fn data_json(&self, name: &str) -> Result<Value> {
        let Some(text) = self.data_text(name)? else {
            return Ok(Value::Null);
        };
        serde_json::from_str(&text).map_err(|_| ConfigurationError::DamagedWorkingFile {
            path: self.data_dir().join(name),
        })
    }
}

pub fn data_dir_name(files: &dyn Files) -> String {
    files.data_dir().unwrap_or_else(|| ".terraform".to_owned())
}

/// Detects whether `folder` is used with Terraform, OpenTofu or Terragrunt, from the files in it.
pub fn detect_tool(files: &dyn Files, folder: &Path) -> Tool {
    let is_tofu_file = |name: &String| {
        name.ends_with(".tofu") || name.ends_with(".tofu.json") || name == ".opentofu-version"
    };
    // Each program writes its own command into the lock file's first line.
    let locked_by_tofu = || {
        let lock = read_text(files, &folder.join(".terraform.lock.hcl"));
        lock.is_ok_and(|lock| lock.contains("\"tofu init\"") || lock.contains("opentofu.org/"))
    };
    if terragrunt::is_unit(files, folder) {
        Tool::Terragrunt
    } else if files
        .list(folder)
        .is_ok_and(|names| names.iter().any(is_tofu_file))
        || locked_by_tofu()
    {
        Tool::Tofu
    } else {
        Tool::Terraform
    }
}
