//! Terragrunt units. Only Terragrunt can evaluate a unit's backend and module source, so both are
//! read from the files that it generated in the unit's cache.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::folder::data_dir_name;
use super::module::has_terraform_files;
use super::{ConfigurationError, Files, Result};

const UNIT_FILES: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];
const CACHE: &str = ".terragrunt-cache";
/// Where `terragrunt stack generate` puts its units.
const GENERATED_STACK: &str = ".terragrunt-stack";

pub fn is_unit(files: &dyn Files, folder: &Path) -> bool {
    files
        .list(folder)
        .is_ok_and(|names| names.iter().any(|name| UNIT_FILES.contains(&&**name)))
}

/// The units below `folder`, relative to it. Empty if it is a root module or a unit itself.
pub fn find_units(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>> {
    let can_run = |unit: &Path| root_module(files, unit).is_ok();
    if has_terraform_files(files, folder) || is_unit(files, folder) && can_run(folder) {
        return Ok(Vec::new());
    }
    let mut found = walk(files, folder)?;
    found.retain(|each| each != folder && is_unit(files, each));
    // Older trees keep their shared settings in a `terragrunt.hcl` above the units.
    let is_above_others = |unit: &PathBuf| {
        found
            .iter()
            .any(|other| other != unit && other.starts_with(unit))
    };
    let units = found
        .iter()
        .filter(|unit| !is_above_others(unit) || can_run(unit));
    let mut units =
        Vec::from_iter(units.filter_map(|unit| Some(unit.strip_prefix(folder).ok()?.to_owned())));
    units.sort();
    Ok(units)
}

/// The folder in which Terragrunt last ran Terraform for this unit.
pub fn root_module(files: &dyn Files, unit: &Path) -> Result<PathBuf> {
    // The cache has a copy of each source that the unit has had, and each can hold many modules.
    let mut modules = walk(files, &unit.join(CACHE))?;
    modules.insert(0, unit.to_owned());
    modules.retain(|folder| has_terraform_files(files, folder));
    let last_run = |folder: &PathBuf| {
        let data_dir = folder.join(data_dir_name(files));
        let backend_record = files.modified(&data_dir.join("terraform.tfstate"));
        // Terragrunt copies the unit's file into the cache at each run.
        let copy = files
            .modified(&folder.join(UNIT_FILES[0]))
            .filter(|_| folder != unit);
        (
            files.list(&data_dir).is_ok(),
            backend_record.max(copy),
            folder != unit,
        )
    };
    // `max_by_key` picks the last of equals, so reversing makes it prefer the shallowest folder.
    let latest = modules.into_iter().rev().max_by_key(last_run);
    latest.ok_or_else(|| ConfigurationError::UnitNotInitialized {
        unit: unit.to_owned(),
    })
}

/// `folder` and the folders below it that are not hidden, level by level. Empty if it is absent.
fn walk(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([folder.to_owned()]);
    while let Some(path) = queue.pop_front() {
        let mut names = match files.folders(&path) {
            Ok(names) => names,
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => continue,
            Err(cause) => return Err(ConfigurationError::Read { path, cause }),
        };
        names.retain(|name| !name.starts_with('.') || name == GENERATED_STACK);
        names.sort();
        queue.extend(names.iter().map(|name| path.join(name)));
        found.push(path);
    }
    Ok(found)
}
