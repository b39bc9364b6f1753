use std::collections::BTreeMap;
use std::path::PathBuf;

use super::error::{Result, error};

/// A backend's settings, named as in Terraform's `backend` block, with dots for nesting. Some are
/// secrets, so this has no `Debug`.
#[derive(Clone, Default)]
pub struct BackendSettings {
    pub values: BTreeMap<String, String>,
    /// Paths are relative to this.
    pub folder: PathBuf,
}

impl BackendSettings {
    /// For settings from a `backend` block, the value under this key is the root module's folder.
    pub const ROOT_MODULE: &str = "(root module)";

    /// The setting, or else the first of the environment variables that is set. Empty counts as
    /// unset.
    pub(super) fn get(&self, key: &str, variables: &[&str]) -> Option<String> {
        let from_environment = variables.iter().filter_map(|name| std::env::var(name).ok());
        let mut values = self
            .values
            .get(key)
            .cloned()
            .into_iter()
            .chain(from_environment);
        values
            .find(|value| !value.trim().is_empty())
            .map(|value| value.trim().to_owned())
    }

    pub(super) fn required(&self, key: &str, variables: &[&str]) -> Result<String> {
        self.get(key, variables).ok_or_else(|| {
            error(format!(
                "the backend has no `{key}`; run `terraform init`, or pass --from"
            ))
        })
    }

    /// The first of several alternatives that is set. Explicit settings take precedence over all
    /// variables.
    pub(super) fn first<'a>(&self, choices: &[(&'a str, &[&str])]) -> Option<(&'a str, String)> {
        let explicit = choices
            .iter()
            .find_map(|&(key, _)| Some((key, self.get(key, &[])?)));
        explicit.or_else(|| {
            choices
                .iter()
                .find_map(|&(key, variables)| Some((key, self.get(key, variables)?)))
        })
    }

    pub(super) fn is_on(&self, key: &str, variables: &[&str]) -> bool {
        self.get(key, variables)
            .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    /// The entries of a map, or the items of a list under their indexes.
    pub(super) fn entries(&self, key: &str) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().filter_map(move |(name, value)| {
            Some((name.strip_prefix(key)?.strip_prefix('.')?, value.as_str()))
        })
    }

    /// Resolves a path as Terraform does: relative to the root module, or to the home folder with
    /// `~/`.
    pub(super) fn path(&self, written: &str) -> PathBuf {
        match written.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((below, home)) => home.join(below),
            None => self
                .folder
                .join(self.get(Self::ROOT_MODULE, &[]).unwrap_or_default())
                .join(written),
        }
    }

    /// The content of the file that a setting names.
    pub(super) fn file(&self, key: &str, variables: &[&str]) -> Result<Option<String>> {
        self.get(key, variables)
            .map(|path| self.read(key, &path))
            .transpose()
    }

    /// The error omits the path, in case the user gave the secret itself instead of a path.
    pub(super) fn read(&self, key: &str, path: &str) -> Result<String> {
        std::fs::read_to_string(self.path(path)).map_err(|cause| {
            error(format!(
                "cannot read the file that `{key}` names ({}); check the path",
                cause.kind()
            ))
        })
    }
}
