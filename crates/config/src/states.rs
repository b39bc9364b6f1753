//! Works out which states to read from the flags, the config file or the current folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use secrecy::ExposeSecret;
use zonedrift_model::{StateSettings, glob_matches};
use zonedrift_sources::Disk;
use zonedrift_sources::config::{ConfigFile, Secret, variable};
use zonedrift_sources::state::{BackendSettings, StateSelection, scheme_of};
use zonedrift_terraform::{ConfigurationError, Files, find_units, read_backend};

use crate::document::Document;
use crate::file::StateTable;
use crate::overrides::{BackendDefaults, ConfigOverrides};
use crate::{from_list, providers};

const LOCAL_STATE: &str = "terraform.tfstate";

/// One configured state or pattern of states, before its backend is connected.
#[derive(Clone, Default)]
pub struct StateEntry {
    /// Where it was configured, for error messages. It holds no secret.
    pub origin: String,
    pub place: StateLocation,
    pub backend: BackendSettings,
    pub choice: StateSelection,
    pub name: Option<String>,
    pub settings: StateSettings,
}

/// How a state's location was given.
#[derive(Clone)]
pub enum StateLocation {
    Url(String),
    /// The type of a `backend` block.
    Block(String),
    /// A Terragrunt unit whose backend could not be determined. The other units are still read.
    UnknownUnit {
        folder: String,
        cause: String,
    },
}

impl StateLocation {
    /// The URL's scheme, or the block's type.
    pub fn kind(&self) -> &str {
        match self {
            Self::Url(url) => scheme_of(url),
            Self::Block(block) => block,
            Self::UnknownUnit { .. } => "terragrunt",
        }
    }
}

impl Default for StateLocation {
    fn default() -> Self {
        Self::Block("local".into())
    }
}

/// The states to read. States on the command line replace those in the file instead of adding to
/// them.
pub fn entries(
    overrides: &ConfigOverrides,
    document: &Document<'_>,
) -> anyhow::Result<Vec<StateEntry>> {
    let from = given_locations(overrides);
    let given = StateEntry {
        choice: StateSelection {
            workspaces: overrides.workspaces.clone(),
            exclude: Vec::new(),
        },
        settings: StateSettings {
            terraform_dir: overrides.terraform_dir.clone(),
            ..Default::default()
        },
        ..StateEntry::default()
    };
    let file = &document.file;
    let mut entries = match &overrides.terraform_dir {
        _ if !from.is_empty() => from
            .iter()
            .map(|url| entry_for_url(url, given.clone()))
            .collect(),
        Some(folder) => of_folder(folder, given)?,
        None if !file.has_states() => of_current_folder(given)?,
        None => {
            let backend = BackendSettings {
                folder: document.folder.clone(),
                ..BackendSettings::default()
            };
            let plain = StateEntry { backend, ..given };
            let by_table = document.each(&file.states, |table, place| {
                let entries = of_table(table, &overrides.workspaces, document)?.into_iter();
                Ok(Vec::from_iter(entries.map(|entry| StateEntry {
                    origin: place.to_owned(),
                    ..entry
                })))
            })?;
            let mut entries = by_table.concat();
            entries.extend(
                file.from
                    .0
                    .iter()
                    .map(|url| entry_for_url(url, plain.clone())),
            );
            entries
        }
    };
    entries
        .iter_mut()
        .try_for_each(|entry| apply_defaults(&overrides.backends, entry))?;
    for entry in entries
        .iter_mut()
        .filter(|entry| entry.settings.terraform_dir.is_some())
    {
        entry.settings.data_dir = Disk.data_dir();
    }
    Ok(entries)
}

/// The locations of `--from`, or of driftctl's variable for it.
pub fn given_locations(overrides: &ConfigOverrides) -> Vec<String> {
    let lists = match &overrides.from[..] {
        [] => Vec::from_iter(variable("DCTL_FROM")),
        given => given.to_vec(),
    };
    let exists = |path: &str| Path::new(path).exists();
    lists
        .iter()
        .flat_map(|list| from_list::split(list, exists))
        .map(|url| url.trim().to_owned())
        .collect()
}

/// Removes a URL's user, password and query, which can be secrets.
fn without_secrets(url: &str) -> String {
    url.split_once("://")
        .map_or(url.to_owned(), |(scheme, rest)| {
            let start = rest.rfind('@').map_or(0, |at| at + 1);
            let plain = rest.get(start..rest.find('?').unwrap_or(rest.len()));
            format!("{scheme}://{}", plain.unwrap_or("…"))
        })
}

fn entry_for_url(url: &str, entry: StateEntry) -> StateEntry {
    let url = url.trim();
    let origin = format!("`{}`", without_secrets(url));
    StateEntry {
        origin,
        place: StateLocation::Url(url.to_owned()),
        ..entry
    }
}

fn of_current_folder(entry: StateEntry) -> anyhow::Result<Vec<StateEntry>> {
    // Search subfolders only if there is a Terragrunt file here, since the current folder may be
    // `/`.
    let is_tree = ["root.hcl", "terragrunt.hcl", "terragrunt.stack.hcl"]
        .iter()
        .any(|name| Path::new(name).exists());
    let found = if is_tree {
        of_folder(".", entry.clone())
    } else {
        of_root_module(".", entry.clone()).map(|one| vec![one])
    };
    match found {
        Err(error)
            if matches!(
                error.downcast_ref(),
                Some(ConfigurationError::NoFiles { .. })
            ) =>
        {
            ensure!(
                Path::new(LOCAL_STATE).exists(),
                "no state to read; pass --from with a path or a backend's URL, or run this in a Terraform folder"
            );
            Ok(vec![entry_for_url(LOCAL_STATE, entry)])
        }
        found => found,
    }
}

/// The states of a root module, a Terragrunt unit or a tree of units. `folder` is relative to the
/// entry's folder.
fn of_folder(folder: &str, entry: StateEntry) -> anyhow::Result<Vec<StateEntry>> {
    let units = find_units(&Disk, &entry.backend.folder.join(folder))?;
    if units.is_empty() {
        return Ok(vec![of_root_module(folder, entry)?]);
    }
    let is_excluded = |unit: &&PathBuf| {
        entry
            .choice
            .exclude
            .iter()
            .any(|pattern| glob_matches(pattern, unit.to_str()))
    };
    let of_unit = |unit: &PathBuf| {
        let name = entry
            .name
            .as_ref()
            .map(|name| format!("{name}/{}", unit.display()));
        let path = if folder == "." {
            unit.clone()
        } else {
            Path::new(folder).join(unit)
        };
        let folder = path.display().to_string();
        let entry = StateEntry {
            name,
            ..entry.clone()
        };
        of_root_module(&folder, entry.clone()).unwrap_or_else(|error| StateEntry {
            origin: format!("the unit {folder}"),
            place: StateLocation::UnknownUnit {
                folder,
                cause: format!("{error:#}"),
            },
            ..entry
        })
    };
    let entries = Vec::from_iter(units.iter().filter(|unit| !is_excluded(unit)).map(of_unit));
    ensure!(
        !entries.is_empty(),
        "`exclude` leaves out every Terragrunt unit in {folder}"
    );
    Ok(entries)
}

/// The state of one root module. The entry's own settings override those of the `backend` block.
fn of_root_module(folder: &str, mut entry: StateEntry) -> anyhow::Result<StateEntry> {
    let path = entry.backend.folder.join(folder);
    let mut block = read_backend(&Disk, &path)?;
    let in_cache = block
        .root_module
        .strip_prefix(&path)
        .ok()
        .filter(|below| *below != "");
    let root = in_cache.map_or(folder.into(), |below| Path::new(folder).join(below));
    block.settings.append(&mut entry.backend.values);
    block.settings.insert(
        BackendSettings::ROOT_MODULE.into(),
        root.display().to_string(),
    );
    entry.backend.values = block.settings;
    entry
        .choice
        .workspaces
        .get_or_insert(variable("TF_WORKSPACE").unwrap_or(block.workspace));
    entry.settings.terraform_dir = Some(path.display().to_string());
    let origin = format!("the backend of {}", path.display());
    Ok(StateEntry {
        origin,
        place: StateLocation::Block(block.kind),
        ..entry
    })
}

fn of_table(
    table: &StateTable,
    default_workspaces: &Option<String>,
    document: &Document<'_>,
) -> anyhow::Result<Vec<StateEntry>> {
    let mut values = BTreeMap::new();
    for (key, value) in table.backend.iter().flatten() {
        flatten(key.clone(), value, document, &mut values)?;
    }
    let relative_to_config = |folder: &String| document.folder.join(folder).display().to_string();
    let entry = StateEntry {
        backend: BackendSettings {
            values,
            folder: PathBuf::from(&document.folder),
        },
        choice: StateSelection {
            workspaces: table
                .workspaces
                .clone()
                .or_else(|| default_workspaces.clone()),
            exclude: table.exclude.clone().unwrap_or_default().0,
        },
        name: table.name.clone(),
        settings: StateSettings {
            terraform_dir: table.terraform_dir.as_ref().map(relative_to_config),
            account: providers::pinned_account(table),
            labels: table.labels.clone().unwrap_or_default(),
            ..StateSettings::default()
        },
        ..StateEntry::default()
    };
    match (&table.from, &table.terraform_dir) {
        (Some(url), _) => Ok(vec![entry_for_url(url, entry)]),
        (None, Some(root)) => of_folder(root, entry),
        (None, None) => bail!("a state needs `from` or `terraform_dir`"),
    }
}

fn flatten(
    key: String,
    value: &toml::Value,
    document: &Document<'_>,
    into: &mut BTreeMap<String, String>,
) -> anyhow::Result<()> {
    let text = match (Secret::try_from(value.clone()), value) {
        (Ok(secret), _) => document.secret(&secret)?.expose_secret().to_owned(),
        (_, toml::Value::Table(fields)) => {
            let field = |(name, value)| flatten(format!("{key}.{name}"), value, document, into);
            return fields.iter().try_for_each(field);
        }
        (_, toml::Value::Array(items)) => {
            let item = |(index, value)| flatten(format!("{key}.{index}"), value, document, into);
            return items.iter().enumerate().try_for_each(item);
        }
        (_, toml::Value::String(text)) => text.clone(),
        (_, other) => other.to_string(),
    };
    into.insert(key, text);
    Ok(())
}

/// A state's own settings take precedence, so that one server's token is never sent to a server
/// that has its own.
fn apply_defaults(defaults: &BackendDefaults, entry: &mut StateEntry) -> anyhow::Result<()> {
    let set = |key: &str, value: &Option<String>| Some((key.to_owned(), value.clone()?));
    let settings = match entry.place.kind() {
        "http" | "https" => headers(&defaults.headers)?.into_iter().map(Some).collect(),
        "tfcloud" | "cloud" | "remote" => {
            vec![
                set("token", &defaults.tfc_token),
                set("endpoint", &defaults.tfc_endpoint),
            ]
        }
        "azurerm" => vec![
            set("storage_account_name", &defaults.azurerm_storage_account),
            set("access_key", &defaults.azurerm_account_key),
        ],
        _ => Vec::new(),
    };
    let own = std::mem::take(&mut entry.backend.values);
    entry.backend.values = settings.into_iter().flatten().chain(own).collect();
    Ok(())
}

/// Parses `--headers`. An argument with one `=` is one pair; any other is a CSV row of pairs.
fn headers(arguments: &[String]) -> anyhow::Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
        let mut row = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(argument.as_bytes());
        match argument.matches('=').count() {
            1 => pairs.push(argument.trim_matches('"').to_owned()),
            _ => pairs.extend(
                row.records()
                    .flatten()
                    .flat_map(|row| row.deserialize::<Vec<_>>(None))
                    .flatten(),
            ),
        }
    }
    let setting = |pair: &String| {
        let (name, value) = pair
            .split_once('=')
            .context("--headers takes NAME=VALUE pairs")?;
        Ok((format!("headers.{}", name.trim()), value.to_owned()))
    };
    pairs.iter().map(setting).collect()
}
