//! Finds an installed Postgres that suits the data folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::folder::Folder;
use super::{EmbeddedError, Result};

const OLDEST_SUPPORTED: u32 = 13;

/// Where packages install Postgres outside the `PATH`: a parent folder, and the prefix of its
/// per-version subfolders.
const PACKAGE_FOLDERS: &[(&str, &str)] = &[
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
];

/// Finds the folder with `initdb` and `postgres`. An existing database needs its own major version;
/// a new one gets the newest.
pub fn find(folder: &Folder, only: Option<&Path>) -> Result<PathBuf> {
    let candidates = only.map_or_else(candidates, |only| Vec::from_iter(std::path::absolute(only)));
    let mut installed = candidates
        .into_iter()
        .filter_map(|bin| Some((major_version(folder, &bin)?, bin)));
    let data = folder.path("data");
    let found = match fs::read_to_string(data.join("PG_VERSION")) {
        Ok(version) => {
            let version = version.trim().to_owned();
            let same = installed.find(|(major, _)| major.to_string() == version);
            same.ok_or(EmbeddedError::OtherVersion {
                path: data,
                version,
            })
        }
        Err(_) => installed
            .filter(|(major, _)| *major >= OLDEST_SUPPORTED)
            .max()
            .ok_or(EmbeddedError::NotInstalled),
    };
    found.map(|(_, bin)| bin)
}

fn candidates() -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if let Ok(output) = Command::new("pg_config").arg("--bindir").output() {
        folders.push(String::from_utf8_lossy(&output.stdout).trim().into());
    }
    for (parent, prefix) in PACKAGE_FOLDERS {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let versions =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        folders.extend(versions.map(|entry| entry.path().join("bin")));
    }
    folders
}

/// Runs `postgres --version` as the server's user, which rules out installations that this user
/// cannot run.
fn major_version(folder: &Folder, bin: &Path) -> Option<u32> {
    bin.join("initdb").is_file().then_some(())?;
    let output = folder
        .command(&bin.join("postgres"))
        .arg("--version")
        .output()
        .ok()?;
    // "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"
    let text = String::from_utf8_lossy(&output.stdout);
    text.split(|character: char| !character.is_ascii_digit())
        .find_map(|number| number.parse().ok())
}
