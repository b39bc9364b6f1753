//! Reads and saves the file that holds what was replaced.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use tempfile::NamedTempFile;
use zonedrift_config::read_text;
use zonedrift_model::UndoFile;

const MAX_MIB: u64 = 1024;

pub fn read(path: &Path) -> anyhow::Result<UndoFile> {
    let place = path.display();
    let text = read_text(path, MAX_MIB).with_context(|| format!("cannot read {place}"))?;
    // The parser's own message could quote a value.
    let undo: UndoFile = serde_json::from_str(&text).map_err(|error| {
        anyhow!(
            "{place}, line {}: not a file that `zonedrift reconcile --apply` saved",
            error.line()
        )
    })?;
    ensure!(
        undo.has_known_version(),
        "{place} is from a newer zonedrift; undo it with that one"
    );
    Ok(undo)
}

/// What [`save`] does if the file already exists.
#[derive(Clone, Copy)]
pub enum IfExists {
    Fail,
    Replace,
}

/// Writes the file atomically, syncs it to disk, and makes it readable only by its owner.
pub fn save(undo: &UndoFile, path: &Path, if_exists: IfExists) -> anyhow::Result<()> {
    let save = || {
        let folder = path
            .parent()
            .filter(|folder| *folder != "")
            .unwrap_or(Path::new("."));
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all((serde_json::to_string_pretty(undo)? + "\n").as_bytes())?;
        file.as_file().sync_all()?;
        let persist = match if_exists {
            IfExists::Replace => NamedTempFile::persist,
            IfExists::Fail => NamedTempFile::persist_noclobber,
        };
        persist(file, path).map_err(|failure| failure.error)?;
        std::fs::File::open(folder)?.sync_all()
    };
    save().map_err(|error| {
        anyhow!(
            "cannot save {} ({error}); name a new file with --save",
            path.display()
        )
    })
}
