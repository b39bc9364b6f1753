//! Which files make up a module, and in which folder a module is.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::files::{Files, is_absent, read_text};
use super::folder::Folder;
use super::tree::{Node, Strings};
use super::{ConfigurationError, Result, hcl};

pub struct Module {
    /// From the root module's folder, or absolute.
    folder: PathBuf,
    /// Override files last, so that whatever comes later wins.
    files: Vec<(PathBuf, Node)>,
}

impl Module {
    pub fn root(directory: &Folder<'_>) -> Result<Self> {
        Self::load(directory, PathBuf::new())
    }

    /// The module of the last of `calls`, which lead from the root through this module. `None` if
    /// this module makes no such call.
    pub fn child(&self, directory: &Folder<'_>, calls: &[String]) -> Result<Option<Self>> {
        let Some((path, source)) = calls.last().and_then(|name| self.source_of(name)) else {
            return Ok(None);
        };
        if let Some(source) = source.text().filter(|source| is_local(source)) {
            return Self::load(directory, resolve(&self.folder, source)).map(Some);
        }
        let (path, root) = (path.to_owned(), directory.root.clone());
        let missing = ConfigurationError::NotDownloaded { path, line: source.line, root };
        Self::downloaded(directory, calls)?.ok_or(missing).map(Some)
    }

    pub fn calls(&self, name: &str) -> bool {
        self.source_of(name).is_some()
    }

    /// The top-level blocks of one type, each with its file.
    pub fn blocks(&self, block_type: &str) -> impl Iterator<Item = (&Path, &Node)> {
        (self.files.iter())
            .flat_map(move |(path, body)| body.all(block_type).map(|block| (path.as_path(), block)))
    }

    fn source_of(&self, call: &str) -> Option<(&Path, &Node)> {
        let calls = (self.blocks("module"))
            .flat_map(|(path, block)| block.all(call).map(move |body| (path, body)));
        calls.filter_map(|(path, body)| Some((path, body.get("source")?))).last()
    }

    fn downloaded(directory: &Folder<'_>, calls: &[String]) -> Result<Option<Self>> {
        let (manifest, key) = (directory.data_json("modules/modules.json")?, calls.join("."));
        let mut entries = manifest["Modules"].as_array().into_iter().flatten();
        let folder =
            entries.find(|entry| entry["Key"] == key).and_then(|entry| entry["Dir"].as_str());
        match folder.map(|folder| Self::load(directory, resolve(Path::new(""), folder))) {
            Some(Err(error)) if is_absent(&error) => Ok(None),
            module => module.transpose(),
        }
    }

    fn load(directory: &Folder<'_>, folder: PathBuf) -> Result<Self> {
        let (files, root) = (directory.files, &directory.root);
        // Joining an empty path would add a slash.
        let place =
            if folder.as_os_str().is_empty() { root.to_owned() } else { root.join(&folder) };
        let names = (files.list(&place))
            .map_err(|cause| ConfigurationError::Read { path: place.clone(), cause })?;
        let names = in_reading_order(&names);
        if names.is_empty() {
            return Err(ConfigurationError::NoFiles { folder: place });
        }
        let parsed = names.into_iter().map(|name| {
            let path = place.join(name);
            let text = read_text(files, &path)?;
            let body = match name.ends_with(".json") {
                true => Node::from_json(&text, Strings::Templates),
                false => hcl::parse(&text),
            };
            let body = body.map_err(|error| error.in_file(&path))?;
            Ok((path, body))
        });
        Ok(Self { folder, files: parsed.collect::<Result<_>>()? })
    }
}

pub fn has_terraform_files(files: &dyn Files, folder: &Path) -> bool {
    files.list(folder).is_ok_and(|names| !in_reading_order(&names).is_empty())
}

/// Editors' backups (`main.tf~`, `#main.tf#`) fall out by their extension.
fn in_reading_order(names: &[String]) -> Vec<&str> {
    let present: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    let ranked = present.iter().filter(|name| !name.starts_with('.')).filter_map(|&name| {
        let (base, json) = name.strip_suffix(".json").map_or((name, ""), |base| (base, ".json"));
        let stem = base.strip_suffix(".tofu").or_else(|| {
            let is_replaced = |stem: &&str| present.contains(format!("{stem}.tofu{json}").as_str());
            base.strip_suffix(".tf").filter(|stem| !is_replaced(stem))
        })?;
        let is_override = stem == "override" || stem.ends_with("_override");
        Some((is_override, name))
    });
    ranked.collect::<BTreeSet<_>>().into_iter().map(|(_, name)| name).collect()
}

fn is_local(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}

/// Like Terraform, resolves `..` by the spelling and not by following links.
fn resolve(folder: &Path, source: &str) -> PathBuf {
    let mut resolved = folder.to_owned();
    for component in Path::new(&source.replace('\\', "/")).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}
