//! Which files make up a module, and in which folder a module is.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::files::{Files, is_absent, read_text, read_working_json};
use super::tree::{Node, Strings};
use super::{ConfigurationError, Result, hcl};

pub struct Module {
    /// From the root module's folder, or absolute.
    folder: PathBuf,
    /// Override files last, so that whatever comes later wins.
    files: Vec<(PathBuf, Node)>,
}

impl Module {
    pub fn root(files: &dyn Files, root: &Path) -> Result<Self> {
        Self::load(files, root, PathBuf::new())
    }

    /// The module at the end of `calls`; `None` if the configuration does not make one of them.
    pub fn descend(self, files: &dyn Files, root: &Path, calls: &[String]) -> Result<Option<Self>> {
        let mut module = self;
        for (depth, name) in calls.iter().enumerate() {
            let Some((path, source)) = module.source_of(name) else { return Ok(None) };
            module = match source.text().filter(|source| is_local(source)) {
                Some(source) => Self::load(files, root, resolve(&module.folder, source))?,
                None => Self::downloaded(files, root, &calls[..=depth])?.ok_or_else(|| {
                    let (path, root) = (path.to_owned(), root.to_owned());
                    ConfigurationError::NotDownloaded { path, line: source.line, root }
                })?,
            };
        }
        Ok(Some(module))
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

    fn downloaded(files: &dyn Files, root: &Path, calls: &[String]) -> Result<Option<Self>> {
        let manifest = read_working_json(files, root, "modules/modules.json")?;
        let key = calls.join(".");
        let folder = (manifest.iter().flat_map(|manifest| manifest.all("Modules")))
            .flat_map(Node::items)
            .find(|entry| entry.get("Key").and_then(Node::text) == Some(&key))
            .and_then(|entry| entry.get("Dir")?.text());
        match folder.map(|folder| Self::load(files, root, resolve(Path::new(""), folder))) {
            Some(Err(error)) if is_absent(&error) => Ok(None),
            module => module.transpose(),
        }
    }

    fn load(files: &dyn Files, root: &Path, folder: PathBuf) -> Result<Self> {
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
