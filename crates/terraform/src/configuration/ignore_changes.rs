//! Reads `ignore_changes` from a configuration, since no state or plan records it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use zonedrift_model::{FieldPath, IgnoreChanges, IgnoredTags};

use super::files::is_absent;
use super::folder::Folder;
use super::module::{Downloads, Module};
use super::moved::{MoveAddress, Moves};
use super::tree::{ExpressionKind, Node};
use super::{ConfigurationError, Files, Result, field_path};

/// Terraform rejects a cycle of `moved` blocks, but this limit prevents an endless loop on one
/// anyway.
const MAX_MOVE_CHAIN: usize = 64;

/// The configuration in one folder. Each module is parsed once, however often it is called.
pub struct Configuration<'a> {
    folder: Folder<'a>,
    /// The modules loaded so far, by their path of calls. `None` means that there is no such call.
    by_calls: HashMap<Vec<String>, Option<Rc<Parsed>>>,
    by_folder: HashMap<PathBuf, std::result::Result<Rc<Parsed>, Arc<ConfigurationError>>>,
    downloads: Option<Downloads>,
}

struct Parsed {
    module: Module,
    moves: Moves,
    tags: IgnoredTags,
    resources: BTreeMap<String, Vec<FieldPath>>,
}

impl<'a> Configuration<'a> {
    pub fn open(files: &'a dyn Files, folder: &Path) -> Result<Self> {
        Ok(Self {
            folder: Folder::of(files, folder)?,
            by_calls: HashMap::new(),
            by_folder: HashMap::new(),
            downloads: None,
        })
    }

    /// The `ignore_changes` of one module. `calls` are the module call names from the root, as in
    /// the state but without instance keys. A module that is no longer called has no resources in
    /// the result.
    pub fn ignore_changes(&mut self, calls: &[String]) -> Result<IgnoreChanges> {
        let at = |resource: &str, key: &str| MoveAddress {
            calls: calls.to_vec(),
            resource: resource.into(),
            key: key.into(),
        };
        let move_chain = self.move_chain(at("", ""))?;
        let home = move_chain.last().map_or(calls, |last| &last.calls);

        let mut found = IgnoreChanges::default();
        for depth in 0..=home.len() {
            if let Some(parsed) = self.get(&home[..depth])? {
                found.tags.merge(&parsed.tags);
            }
        }
        found.resources = self
            .get(home)?
            .map(|each| each.resources.clone())
            .unwrap_or_default();

        let mut moved = BTreeSet::new();
        for MoveAddress { calls, .. } in &move_chain {
            for depth in 0..=calls.len() {
                let Some(module) = self.get(&calls[..depth])? else {
                    continue;
                };
                let sources = module.moves.resources_moved_from(&calls[depth..]);
                moved.extend(sources.map(|from| at(&from.resource, &from.key)));
            }
        }
        for old in moved {
            let Some(new) = self.move_chain(old.clone())?.pop() else {
                continue;
            };
            if (&new.calls[..], &new.resource) != (home, &old.resource) {
                let module = self.get(&new.calls)?;
                let fields = module.and_then(|each| each.resources.get(&new.resource).cloned());
                found
                    .resources
                    .insert(old.resource + &old.key, fields.unwrap_or_default());
            }
        }
        Ok(found)
    }

    /// Follows `moved` blocks from `start`, and returns every address on the way, including
    /// `start`.
    fn move_chain(&mut self, start: MoveAddress) -> Result<Vec<MoveAddress>> {
        let mut move_chain = vec![start];
        'chain: while move_chain.len() <= MAX_MOVE_CHAIN {
            let at = &move_chain[move_chain.len() - 1];
            for depth in 0..=at.calls.len() {
                let module = self.get(&at.calls[..depth])?;
                if let Some(next) = module.and_then(|each| each.moves.step(at, depth)) {
                    move_chain.push(next);
                    continue 'chain;
                }
            }
            break;
        }
        Ok(move_chain)
    }

    fn get(&mut self, calls: &[String]) -> Result<Option<Rc<Parsed>>> {
        let mut module = None;
        for depth in 0..=calls.len() {
            let calls = &calls[..depth];
            module = match (self.by_calls.get(calls), module) {
                (Some(known), _) => known.clone(),
                (None, Some(parent)) => self.called_by(&parent, calls)?,
                (None, None) if depth == 0 => Some(self.parse(PathBuf::new())?),
                (None, None) => None,
            };
            self.by_calls.insert(calls.to_vec(), module.clone());
        }
        Ok(module)
    }

    /// The module of the last of `calls`; `None` if `parent` makes no such call.
    fn called_by(&mut self, parent: &Rc<Parsed>, calls: &[String]) -> Result<Option<Rc<Parsed>>> {
        let Some(call) = calls.last().and_then(|name| parent.module.call(name)) else {
            return Ok(None);
        };
        if let Some(place) = &call.local_folder {
            return self.parse(place.clone()).map(Some);
        }
        let downloads = match &self.downloads {
            Some(downloads) => downloads,
            None => self.downloads.insert(Downloads::read(&self.folder)?),
        };
        match downloads.folder_of(calls).map(|place| self.parse(place)) {
            Some(Err(error)) if !is_absent(&error) => Err(error),
            Some(Ok(module)) => Ok(Some(module)),
            Some(Err(_)) | None => Err(ConfigurationError::NotDownloaded {
                path: call.file.clone(),
                line: call.line,
                root: self.folder.root.clone(),
            }),
        }
    }

    /// Failures are cached too, or a broken root module would be parsed again for each of its
    /// calls.
    fn parse(&mut self, place: PathBuf) -> Result<Rc<Parsed>> {
        let parse = |place: &PathBuf| -> Result<_> {
            let module = Module::load(&self.folder, place.clone())?;
            let mut tags = IgnoredTags::default();
            for provider in crate::resources::all() {
                tags.merge(&(provider.ignored_tags)(&module));
            }
            Ok(Rc::new(Parsed {
                resources: resources(&module)?,
                moves: Moves::of(&module),
                tags,
                module,
            }))
        };
        let known = self
            .by_folder
            .entry(place)
            .or_insert_with_key(|place| parse(place).map_err(Arc::new));
        known.clone().map_err(ConfigurationError::Shared)
    }
}

fn resources(module: &Module) -> Result<BTreeMap<String, Vec<FieldPath>>> {
    let mut resources: BTreeMap<String, Vec<FieldPath>> = BTreeMap::new();
    for (path, block) in module.blocks("resource") {
        for (address, setting) in settings(block) {
            let fields = fields(path, setting)?;
            // An override replaces a list, but it cannot empty the list or undo `all`.
            let ignores_all = resources
                .get(&address)
                .is_some_and(|old| old == &[everything()]);
            if !fields.is_empty() && !ignores_all {
                resources.insert(address, fields);
            }
        }
    }
    Ok(resources)
}

/// Each `ignore_changes` under a `resource` key, by `TYPE.NAME`.
fn settings(block: &Node) -> impl Iterator<Item = (String, &Node)> {
    block.entries().flat_map(|(resource_type, named)| {
        named.entries().filter_map(move |(name, body)| {
            let setting = body
                .all("lifecycle")
                .find_map(|block| block.get("ignore_changes"))?;
            Some((format!("{resource_type}.{name}"), setting))
        })
    })
}

fn fields(path: &Path, setting: &Node) -> Result<Vec<FieldPath>> {
    let invalid = |node: &Node| ConfigurationError::IgnoreChanges {
        path: path.to_owned(),
        line: node.line,
    };
    let field = |item: &Node| match &item.kind {
        ExpressionKind::Reference { steps, .. } => Ok(FieldPath(steps.clone())),
        ExpressionKind::Text(text) => field_path::parse(text).ok_or_else(|| invalid(item)),
        _ => Err(invalid(item)),
    };
    let fields: Vec<_> = match &setting.kind {
        ExpressionKind::List(items) => items.iter().map(field).collect::<Result<_>>()?,
        ExpressionKind::Reference { steps, .. } if steps == &["all"] => vec![everything()],
        ExpressionKind::Text(text) if text == "all" => vec![everything()],
        _ => return Err(invalid(setting)),
    };
    Ok(if fields.contains(&everything()) {
        vec![everything()]
    } else {
        fields
    })
}

fn everything() -> FieldPath {
    FieldPath(Vec::new())
}
