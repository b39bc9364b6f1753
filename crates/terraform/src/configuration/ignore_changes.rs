//! What a configuration allows to change outside Terraform. No state or plan records it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use zonedrift_model::{FieldPath, IgnoreChanges};

use super::folder::Folder;
use super::module::Module;
use super::moved::{Location, Moves};
use super::tree::{Kind, Node};
use super::{ConfigurationError, Files, Result, field_path};

/// Terraform refuses `moved` blocks that form a cycle; this ends one all the same.
const LONGEST_MOVE_CHAIN: usize = 64;

/// `calls` are the names of the module calls from the root, as the state has them and without
/// instance keys. A module that the configuration no longer calls has no resources in the result.
pub fn read_ignore_changes(
    files: &dyn Files,
    folder: &Path,
    calls: &[String],
) -> Result<IgnoreChanges> {
    let directory = Folder::of(files, folder)?;
    let mut tree = ModuleTree { directory, modules: BTreeMap::new() };
    let at = |resource: &str, key: &str| Location {
        calls: calls.to_vec(),
        resource: resource.into(),
        key: key.into(),
    };
    let home = tree.destination(at("", ""))?.calls;

    let mut found = IgnoreChanges::default();
    let mut tags = BTreeSet::new();
    for depth in 0..=home.len() {
        tags.extend(tree.get(&home[..depth])?.into_iter().flat_map(|each| aws_tags(&each.module)));
    }
    found.aws_tags = Vec::from_iter(tags);
    found.resources = tree.get(&home)?.map(|each| each.resources.clone()).unwrap_or_default();

    let sources = tree.modules.values().flatten().flat_map(|each| each.moves.sources());
    for old in BTreeSet::from_iter(sources.map(|from| at(&from.resource, &from.key))) {
        let new = tree.destination(old.clone())?;
        if (&new.calls, &new.resource) != (&home, &old.resource) {
            let fields = tree.get(&new.calls)?.and_then(|each| each.resources.get(&new.resource));
            found.resources.insert(old.resource + &old.key, fields.cloned().unwrap_or_default());
        }
    }
    Ok(found)
}

/// The modules that have been needed so far, by their calls. `None` stands for one that is not called.
struct ModuleTree<'a> {
    directory: Folder<'a>,
    modules: BTreeMap<Vec<String>, Option<Parsed>>,
}

struct Parsed {
    module: Module,
    moves: Moves,
    resources: BTreeMap<String, Vec<FieldPath>>,
}

impl ModuleTree<'_> {
    fn get(&mut self, calls: &[String]) -> Result<Option<&Parsed>> {
        for depth in 0..=calls.len() {
            if self.modules.contains_key(&calls[..depth]) {
                continue;
            }
            let module = match depth.checked_sub(1).map(|above| &self.modules[&calls[..above]]) {
                None => Some(Module::root(&self.directory)?),
                Some(Some(parent)) => parent.module.child(&self.directory, &calls[..depth])?,
                Some(None) => None,
            };
            let parse = |module| {
                Ok(Parsed { moves: Moves::of(&module), resources: resources(&module)?, module })
            };
            self.modules.insert(calls[..depth].to_vec(), module.map(parse).transpose()?);
        }
        Ok(self.modules[calls].as_ref())
    }

    /// Where `at` is once every `moved` block on the way to it is applied.
    fn destination(&mut self, mut at: Location) -> Result<Location> {
        'chain: for _ in 0..LONGEST_MOVE_CHAIN {
            for depth in 0..=at.calls.len() {
                if let Some(next) =
                    self.get(&at.calls[..depth])?.and_then(|each| each.moves.step(&at, depth))
                {
                    at = next;
                    continue 'chain;
                }
            }
            break;
        }
        Ok(at)
    }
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
        Kind::Reference { steps, .. } => Ok(FieldPath(steps.clone())),
        Kind::Text(text) => field_path::parse(text).ok_or_else(|| invalid(item)),
        _ => Err(invalid(item)),
    };
    let fields: Vec<_> = match &setting.kind {
        Kind::List(items) => items.iter().map(field).collect::<Result<_>>()?,
        Kind::Reference { steps, .. } if steps == &["all"] => vec![everything()],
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
