//! Loads a module's files, and finds the folders of the modules that it calls.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use super::files::{Files, read_text};
use super::folder::Folder;
use super::tree::{Node, Strings};
use super::{ConfigurationError, Result, hcl};

pub struct Module {
    /// Override files come last, so that the last definition wins.
    files: Vec<(PathBuf, Node)>,
    calls: HashMap<String, Call>,
}

/// The `source` of a `module` block.
pub struct Call {
    pub file: PathBuf,
    pub line: usize,
    /// Relative to the root module's folder. `None` for a module that has to be downloaded.
    pub local_folder: Option<PathBuf>,
}

/// The folder of each downloaded module, keyed by its call names joined with dots.
pub struct Downloads(HashMap<String, PathBuf>);

impl Downloads {
    pub fn read(directory: &Folder<'_>) -> Result<Self> {
        let manifest = directory.data_json("modules/modules.json")?;
        let entries = manifest["Modules"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| {
                Some((
                    entry["Key"].as_str()?.to_owned(),
                    resolve(Path::new(""), entry["Dir"].as_str()?),
                ))
            });
        Ok(Self(entries.collect()))
    }

    pub fn folder_of(&self, calls: &[String]) -> Option<PathBuf> {
        self.0.get(&calls.join(".")).cloned()
    }
}

impl Module {
    pub fn root(directory: &Folder<'_>) -> Result<Self> {
        Self::load(directory, PathBuf::new())
    }

    pub fn call(&self, name: &str) -> Option<&Call> {
        self.calls.get(name)
    }

    /// The top-level blocks of one type, each with its file.
    pub fn blocks(&self, block_type: &str) -> impl Iterator<Item = (&Path, &Node)> {
        self.files
            .iter()
            .flat_map(move |(path, body)| body.all(block_type).map(|block| (path.as_path(), block)))
    }

    /// `folder` is absolute, or relative to the root module's folder.
    pub fn load(directory: &Folder<'_>, folder: PathBuf) -> Result<Self> {
        let files = directory.files;
        let root = &directory.root;
        // Joining an empty path would add a slash.
        let place = if folder.as_os_str().is_empty() {
            root.to_owned()
        } else {
            root.join(&folder)
        };
        let names = files
            .list(&place)
            .map_err(|cause| ConfigurationError::Read {
                path: place.clone(),
                cause,
            })?;
        let names = in_reading_order(&names);
        if names.is_empty() {
            return Err(ConfigurationError::NoFiles { folder: place });
        }
        let parsed = names.into_iter().map(|name| {
            let path = place.join(name);
            let text = read_text(files, &path)?;
            let body = if name.ends_with(".json") {
                Node::from_json(&text, Strings::Templates)
            } else {
                hcl::parse(&text)
            };
            let body = body.map_err(|error| error.in_file(&path))?;
            Ok((path, body))
        });
        let module = Self {
            files: parsed.collect::<Result<_>>()?,
            calls: HashMap::new(),
        };
        Ok(Self {
            calls: module.find_calls(&folder),
            ..module
        })
    }

    fn find_calls(&self, folder: &Path) -> HashMap<String, Call> {
        let mut calls = HashMap::new();
        for (file, block) in self.blocks("module") {
            for (name, body) in block.entries() {
                let Some(source) = body.get("source") else {
                    continue;
                };
                let local = source.text().filter(|source| is_local(source));
                let local_folder = local.map(|source| resolve(folder, source));
                calls.insert(
                    name.to_owned(),
                    Call {
                        file: file.into(),
                        line: source.line,
                        local_folder,
                    },
                );
            }
        }
        calls
    }
}

pub fn has_terraform_files(files: &dyn Files, folder: &Path) -> bool {
    files
        .list(folder)
        .is_ok_and(|names| !in_reading_order(&names).is_empty())
}

/// The Terraform files among `names`, with overrides last. Editor backups such as `main.tf~` are
/// excluded by their extension.
fn in_reading_order(names: &[String]) -> Vec<&str> {
    let present: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    let ranked = present
        .iter()
        .filter(|name| !name.starts_with('.'))
        .filter_map(|&name| {
            let (base, json) = name
                .strip_suffix(".json")
                .map_or((name, ""), |base| (base, ".json"));
            let stem = base.strip_suffix(".tofu").or_else(|| {
                let is_replaced =
                    |stem: &&str| present.contains(format!("{stem}.tofu{json}").as_str());
                base.strip_suffix(".tf").filter(|stem| !is_replaced(stem))
            })?;
            let is_override = stem == "override" || stem.ends_with("_override");
            Some((is_override, name))
        });
    ranked
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|(_, name)| name)
        .collect()
}

fn is_local(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"]
        .iter()
        .any(|prefix| source.starts_with(prefix))
}

/// Like Terraform, resolves `..` lexically, without following symlinks.
fn resolve(folder: &Path, source: &str) -> PathBuf {
    let mut resolved = folder.to_owned();
    for component in Path::new(&source.replace('\\', "/")).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    resolved
}
