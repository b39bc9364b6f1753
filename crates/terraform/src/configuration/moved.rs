//! Follows `moved` blocks. Until a move is applied the state has the old address, but Terraform
//! uses the `ignore_changes` at the new one.

use std::collections::BTreeMap;

use zonedrift_model::Address;

use super::module::Module;
use super::tree::{ExpressionKind, Node};

/// The address of a resource or a module, relative to the module that has the `moved` block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoveAddress {
    /// The names of module calls, without their keys.
    pub calls: Vec<String>,
    /// `TYPE.NAME`, or empty for a module.
    pub resource: String,
    /// The resource's instance key with its brackets, or empty.
    pub key: String,
}

impl MoveAddress {
    fn parse(node: &Node) -> Option<Self> {
        let (ExpressionKind::Reference { address, .. } | ExpressionKind::Text(address)) =
            &node.kind
        else {
            return None;
        };
        let Address {
            modules,
            resource_type,
            name,
            key,
        } = Address::parse(address);
        Some(Self {
            calls: modules.into_iter().map(str::to_owned).collect(),
            resource: if name.is_empty() {
                String::new()
            } else {
                format!("{resource_type}.{name}")
            },
            key: key.to_owned(),
        })
    }
}

/// The `moved` blocks of one module, as a map from old address to new.
pub struct Moves(BTreeMap<MoveAddress, MoveAddress>);

impl Moves {
    pub fn of(module: &Module) -> Self {
        let blocks = module.blocks("moved").flat_map(|(_, block)| block.items());
        let mut targets: BTreeMap<MoveAddress, Vec<MoveAddress>> = BTreeMap::new();
        for block in blocks {
            let end = |name| MoveAddress::parse(block.get(name)?);
            if let Some((from, to)) = end("from").zip(end("to")).filter(|(from, to)| from != to) {
                targets.entry(from).or_default().push(to);
            }
        }
        // Module instance keys are ignored, so skip a move that sends a module's instances to
        // different places.
        let moves = targets.into_iter().filter_map(|(from, mut targets)| {
            targets.dedup();
            let stays = from.resource.is_empty()
                && matches!(&from.calls[..], [call] if module.call(call).is_some());
            let [to] = <[_; 1]>::try_from(targets).ok().filter(|_| !stays)?;
            Some((from, to))
        });
        Self(moves.collect())
    }

    /// The resources and single instances that are moved from the module at `calls`.
    pub fn resources_moved_from(&self, calls: &[String]) -> impl Iterator<Item = &MoveAddress> {
        let first = MoveAddress {
            calls: calls.to_vec(),
            resource: String::new(),
            key: String::new(),
        };
        let sources = self.0.range(first..).map(|(from, _)| from);
        sources
            .take_while(move |from| from.calls == calls)
            .filter(|from| !from.resource.is_empty())
    }

    /// Applies one move to `at`, whose first `depth` calls lead to this module.
    pub fn step(&self, at: &MoveAddress, depth: usize) -> Option<MoveAddress> {
        let (above, below) = at.calls.split_at(depth);
        let target = |calls: &[String], resource: &str, key: &str| {
            self.0.get(&MoveAddress {
                calls: calls.to_vec(),
                resource: resource.into(),
                key: key.into(),
            })
        };
        if let Some(to) = target(below, &at.resource, &at.key) {
            return Some(MoveAddress {
                calls: [above, &to.calls].concat(),
                ..to.clone()
            });
        }
        if let Some(to) = target(below, &at.resource, "") {
            return Some(MoveAddress {
                calls: [above, &to.calls].concat(),
                resource: to.resource.clone(),
                ..at.clone()
            });
        }
        (1..=below.len()).find_map(|length| {
            let to = target(&below[..length], "", "")?;
            Some(MoveAddress {
                calls: [above, &to.calls, &below[length..]].concat(),
                ..at.clone()
            })
        })
    }
}
