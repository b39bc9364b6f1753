//! Finds a configuration's backend and its settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::backend_hash::{hash, shaped_like};
use super::folder::Folder;
use super::module::Module;
use super::tree::{ExpressionKind, Node};
use super::{ConfigurationError, Files, Result};

type Settings = BTreeMap<String, String>;

/// A root module's backend. It does not implement `Debug`, since settings can hold secrets.
pub struct BackendBlock {
    /// `local` when there is no block, and `cloud` for a `cloud` block.
    pub kind: String,
    /// Without nulls, and flattened with dots: `workspaces.name`, `shared_config_files.0`.
    pub settings: BTreeMap<String, String>,
    pub workspace: String,
    /// The folder that paths in the settings are relative to.
    pub root_module: PathBuf,
}

/// Reads the root module's backend, including the `-backend-config` values that `terraform init`
/// recorded.
pub fn read_backend(files: &dyn Files, folder: &Path) -> Result<BackendBlock> {
    let directory = Folder::of(files, folder)?;
    let module = Module::root(&directory)?;
    let record = &directory.data_json("terraform.tfstate")?["backend"];
    let (kind, settings) = match declared(&module) {
        None => ("local", Settings::new()),
        Some((path, kind, body)) => {
            let record = if record["type"] == kind {
                record
            } else {
                &Value::Null
            };
            (kind, settings(path, kind, body, record)?)
        }
    };
    Ok(BackendBlock {
        kind: kind.to_owned(),
        settings,
        workspace: directory
            .data_text("environment")?
            .unwrap_or_else(|| "default".to_owned()),
        root_module: directory.root,
    })
}

fn settings(path: &Path, kind: &str, block: &Node, record: &Value) -> Result<Settings> {
    let recorded = &record["config"];
    let is_hash_of = |settings: &Value| record["hash"] == hash(kind, settings);
    let is_unedited = is_hash_of(&shaped_like(recorded, Some(block)));

    let mut settings = Settings::new();
    for (name, node) in block.entries() {
        let mut written = Settings::new();
        let mut initialized = Settings::new();
        let literal = flatten(name.to_owned(), node, &mut written);
        flatten_json(name.to_owned(), &recorded[name], &mut initialized);
        let path = path.to_owned();
        settings.extend(match literal {
            Err(line) if initialized.is_empty() => {
                return Err(ConfigurationError::ComputedBackend { path, line });
            }
            Err(_) => initialized,
            Ok(()) if initialized.is_empty() || is_same(&written, &initialized) => written,
            // The difference came from `-backend-config`.
            Ok(()) if is_unedited => initialized,
            // The block was edited, and no `-backend-config` was passed that could override it.
            Ok(()) if is_hash_of(recorded) => written,
            Ok(()) => {
                return Err(ConfigurationError::BackendChanged {
                    path,
                    line: node.line,
                });
            }
        });
    }
    // Add the settings that came only from `-backend-config`. If none was passed, a recorded
    // setting that the block lacks has been removed from it.
    if !is_hash_of(recorded) {
        let passed = recorded
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| block.get(name).is_none());
        passed.for_each(|(name, value)| flatten_json(name.clone(), value, &mut settings));
    }
    Ok(settings)
}

/// Ignores list order, since Terraform records a set in a different order than it was written in.
fn is_same(a: &Settings, b: &Settings) -> bool {
    let unordered = |settings: &Settings| {
        let without_index = |name: &String| {
            name.trim_end_matches(|last: char| last.is_ascii_digit())
                .to_owned()
        };
        BTreeSet::from_iter(
            settings
                .iter()
                .map(|(name, value)| (without_index(name), value.clone())),
        )
    };
    unordered(a) == unordered(b)
}

fn flatten_json(name: String, value: &Value, settings: &mut Settings) {
    match value {
        Value::Null => {}
        Value::Object(entries) => {
            entries
                .iter()
                .for_each(|(key, field)| flatten_json(format!("{name}.{key}"), field, settings));
        }
        Value::Array(items) => match &items[..] {
            [block @ Value::Object(_)] => flatten_json(name, block, settings),
            _ => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| flatten_json(format!("{name}.{index}"), item, settings)),
        },
        other => {
            settings.insert(
                name,
                other
                    .as_str()
                    .map_or_else(|| other.to_string(), str::to_owned),
            );
        }
    }
}

/// The backend's file, type and body. An override replaces the whole block, even with another type.
fn declared(module: &Module) -> Option<(&Path, &str, &Node)> {
    let blocks = module.blocks("terraform").flat_map(|(path, terraform)| {
        let backends = terraform.all("backend").flat_map(Node::entries);
        let clouds = terraform.all("cloud").map(|body| ("cloud", body));
        backends
            .chain(clouds)
            .map(move |(kind, body)| (path, kind, body))
    });
    blocks.last()
}

/// Fails with the line of a value that is not literal.
fn flatten(name: String, node: &Node, settings: &mut Settings) -> std::result::Result<(), usize> {
    match &node.kind {
        ExpressionKind::Null => {}
        ExpressionKind::Text(text) => {
            settings.insert(name, text.clone());
        }
        ExpressionKind::Reference { .. } | ExpressionKind::Computed => return Err(node.line),
        ExpressionKind::List(items)
            if !matches!(
                items[..],
                [Node {
                    kind: ExpressionKind::Map(_),
                    ..
                }]
            ) =>
        {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{name}.{index}"), item, settings)?;
            }
        }
        // JSON may wrap a block in a list of one.
        ExpressionKind::Map(_) | ExpressionKind::List(_) => {
            for (key, field) in node.entries() {
                flatten(format!("{name}.{key}"), field, settings)?;
            }
        }
    }
    Ok(())
}
