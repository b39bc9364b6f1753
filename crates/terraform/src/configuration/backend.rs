//! Where a configuration keeps its state.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::{read_working_json, read_working_text};
use super::module::Module;
use super::tree::{Kind, Node};
use super::{ConfigurationError, Files, Result};

/// Not `Debug`, since settings can hold secrets.
pub struct BackendBlock {
    /// `local` when there is no block, and `cloud` for a `cloud` block.
    pub kind: String,
    /// Without nulls, and flattened with dots: `workspaces.name`, `shared_config_files.0`.
    pub settings: BTreeMap<String, String>,
    pub workspace: String,
}

/// The root module's backend, completed by what `terraform init` recorded of `-backend-config`.
pub fn read_backend(files: &dyn Files, root: &Path) -> Result<BackendBlock> {
    let module = Module::root(files, root)?;
    let workspace = read_working_text(files, root, "environment")?;
    let mut backend = BackendBlock {
        kind: "local".to_owned(),
        settings: BTreeMap::new(),
        workspace: workspace.unwrap_or_else(|| "default".to_owned()),
    };
    let Some((path, kind, body)) = declared(&module) else { return Ok(backend) };
    kind.clone_into(&mut backend.kind);

    let record = read_working_json(files, root, "terraform.tfstate")?;
    let initialized = (record.as_ref().and_then(|record| record.get("backend")))
        .filter(|backend| backend.get("type").and_then(Node::text) == Some(kind))
        .and_then(|backend| backend.get("config"));
    let supplied = (initialized.into_iter().flat_map(Node::members))
        .filter(|(_, node)| !matches!(node.kind, Kind::Null));
    for (name, node) in body.members().chain(supplied).collect::<BTreeMap<_, _>>() {
        flatten(name.to_owned(), node, &mut backend.settings)
            .map_err(|line| ConfigurationError::ComputedBackend { path: path.to_owned(), line })?;
    }
    Ok(backend)
}

/// The file, the kind and the body. An override replaces the whole block, even of another kind.
fn declared(module: &Module) -> Option<(&Path, &str, &Node)> {
    let blocks = module.blocks("terraform").flat_map(|(path, terraform)| {
        let backends = terraform.all("backend").flat_map(Node::members);
        let clouds = terraform.all("cloud").map(|body| ("cloud", body));
        backends.chain(clouds).map(move |(kind, body)| (path, kind, body))
    });
    blocks.last()
}

/// Fails with the line of a value that is not literal.
fn flatten(
    name: String,
    node: &Node,
    settings: &mut BTreeMap<String, String>,
) -> std::result::Result<(), usize> {
    match &node.kind {
        Kind::Null => {}
        Kind::Text(text) => drop(settings.insert(name, text.clone())),
        Kind::Reference(_) | Kind::Computed => return Err(node.line),
        Kind::List(items) if !matches!(items[..], [Node { kind: Kind::Map(_), .. }]) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{name}.{index}"), item, settings)?;
            }
        }
        // JSON may wrap a block in a list of one.
        Kind::Map(_) | Kind::List(_) => {
            for (key, member) in node.members() {
                flatten(format!("{name}.{key}"), member, settings)?;
            }
        }
    }
    Ok(())
}
