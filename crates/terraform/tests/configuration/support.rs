use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use zonedrift_model::IgnoreChanges;
use zonedrift_terraform::{Configuration, ConfigurationError, Files};

pub const ROOT: &str = "infra";

/// Files in memory, given by their paths from `ROOT`.
pub struct Folder(BTreeMap<PathBuf, (u64, Vec<u8>)>);

impl Folder {
    pub fn of(files: &[(&str, impl AsRef<[u8]>)]) -> Self {
        let files = files
            .iter()
            .zip(0..)
            .map(|((path, text), age)| (Path::new(ROOT).join(path), (age, text.as_ref().into())));
        Self(files.collect())
    }

    pub fn read(&self, module: &[&str]) -> Result<IgnoreChanges, ConfigurationError> {
        let module: Vec<_> = module.iter().map(|name| name.to_string()).collect();
        Configuration::open(self, Path::new(ROOT))?.ignore_changes(&module)
    }

    /// The fields ignored for `t.r`, with `|` between steps and nothing for `all`.
    pub fn ignored(&self, module: &[&str]) -> Vec<String> {
        let mut found = self.read(module).expect("a readable configuration");
        let fields = found.resources.remove("t.r").unwrap_or_default();
        fields.iter().map(|field| field.0.join("|")).collect()
    }

    pub fn error(&self, module: &[&str]) -> String {
        self.read(module)
            .expect_err("an unreadable configuration")
            .to_string()
    }
}

impl Files for Folder {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let paths = self
            .0
            .keys()
            .rev()
            .filter(|path| path.parent() == Some(folder));
        let names: Vec<_> = paths
            .filter_map(|path| Some(path.file_name()?.to_str()?.into()))
            .collect();
        if names.is_empty() {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok(names)
        }
    }

    fn folders(&self, folder: &Path) -> io::Result<Vec<String>> {
        let below = self
            .0
            .keys()
            .filter_map(|path| path.parent()?.strip_prefix(folder).ok());
        let names = below.filter_map(|path| Some(path.iter().next()?.to_str()?.to_owned()));
        Ok(Vec::from_iter(BTreeSet::from_iter(names)))
    }

    /// A file that was given later is newer.
    fn modified(&self, path: &Path) -> Option<SystemTime> {
        Some(SystemTime::UNIX_EPOCH + Duration::from_secs(self.0.get(path)?.0))
    }

    fn data_dir(&self) -> Option<String> {
        None
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(Cursor::new(
            self.0.get(path).ok_or(ErrorKind::NotFound)?.1.clone(),
        )))
    }
}

/// The resource `t.r`, with `ignore_changes` on its third line.
pub fn ignoring(setting: &str) -> String {
    format!("resource \"t\" \"r\" {{\n  lifecycle {{\n    ignore_changes = {setting}\n  }}\n}}\n")
}

pub fn ignoring_in_json(setting: &str) -> String {
    format!(r#"{{"resource": {{"t": {{"r": {{"lifecycle": {{"ignore_changes": {setting}}}}}}}}}}}"#)
}
