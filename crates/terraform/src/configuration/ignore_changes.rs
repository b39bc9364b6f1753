//! What a configuration allows to change outside Terraform. No state or plan records it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use zonedrift_model::{FieldPath, IgnoreChanges};

use super::module::Module;
use super::tree::{Kind, Node};
use super::{ConfigurationError, Files, Result, field_path};

/// `module` is the path of module call names from the root, without instance keys; empty for the
/// root. A module that the configuration no longer calls has no resources in the result.
pub fn read_ignore_changes(
    files: &dyn Files,
    root: &Path,
    module: &[String],
) -> Result<IgnoreChanges> {
    let root_module = Module::root(files, root)?;
    let aws_tags = aws_tags(&root_module);
    let resources =
        root_module.descend(files, root, module)?.as_ref().map(resources).transpose()?;
    Ok(IgnoreChanges { resources: resources.unwrap_or_default(), aws_tags })
}

fn resources(module: &Module) -> Result<BTreeMap<String, Vec<FieldPath>>> {
    let mut resources: BTreeMap<String, Vec<FieldPath>> = BTreeMap::new();
    for (path, block) in module.blocks("resource") {
        for (address, setting) in settings(block) {
            let fields = fields(path, setting)?;
            // An override replaces a list, but can neither empty one nor take back `all`.
            let ignores_all = resources.get(&address).is_some_and(|old| old == &[everything()]);
            if !fields.is_empty() && !ignores_all {
                resources.insert(address, fields);
            }
        }
    }
    Ok(resources)
}

/// Each `ignore_changes` under a `resource` key, by `TYPE.NAME`.
fn settings(block: &Node) -> impl Iterator<Item = (String, &Node)> {
    block.members().flat_map(|(resource_type, named)| {
        named.members().filter_map(move |(name, body)| {
            let setting = body.all("lifecycle").find_map(|block| block.get("ignore_changes"))?;
            Some((format!("{resource_type}.{name}"), setting))
        })
    })
}

fn fields(path: &Path, setting: &Node) -> Result<Vec<FieldPath>> {
    let invalid =
        |node: &Node| ConfigurationError::IgnoreChanges { path: path.to_owned(), line: node.line };
    let field = |item: &Node| match &item.kind {
        Kind::Reference(steps) => Ok(FieldPath(steps.clone())),
        Kind::Text(text) => field_path::parse(text).ok_or_else(|| invalid(item)),
        _ => Err(invalid(item)),
    };
    let fields: Vec<_> = match &setting.kind {
        Kind::List(items) => items.iter().map(field).collect::<Result<_>>()?,
        Kind::Reference(steps) if steps == &["all"] => vec![everything()],
        Kind::Text(text) if text == "all" => vec![everything()],
        _ => return Err(invalid(setting)),
    };
    Ok(if fields.contains(&everything()) { vec![everything()] } else { fields })
}

fn everything() -> FieldPath {
    FieldPath(Vec::new())
}

/// The literal keys and prefixes of every configuration of the AWS provider.
fn aws_tags(module: &Module) -> Vec<String> {
    let providers = module.blocks("provider").flat_map(|(_, block)| block.all("aws"));
    // An override's `ignore_tags` replaces that of the configuration with the same alias.
    let by_alias: BTreeMap<_, _> = (providers.flat_map(Node::items))
        .filter_map(|body| Some((body.get("alias").and_then(Node::text), body.get("ignore_tags")?)))
        .collect();
    let mut tags = BTreeSet::new();
    for block in by_alias.values() {
        let texts = |key| block.all(key).flat_map(Node::items).filter_map(Node::text);
        tags.extend(texts("keys").map(str::to_owned));
        tags.extend(texts("key_prefixes").map(|prefix| format!("{prefix}*")));
    }
    tags.into_iter().collect()
}
