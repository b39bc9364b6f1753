//! Reads `ignore_tags` from the AWS provider's blocks.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::IgnoredTags;

use crate::configuration::{Module, Node};

/// The literal keys and prefixes of every configuration of the AWS provider.
pub fn read(module: &Module) -> IgnoredTags {
    let providers = module
        .blocks("provider")
        .flat_map(|(_, block)| block.all("aws"));
    // An override's `ignore_tags` replaces that of the configuration with the same alias.
    let by_alias: BTreeMap<_, _> = providers
        .flat_map(Node::items)
        .filter_map(|body| {
            Some((
                body.get("alias").and_then(Node::text),
                body.get("ignore_tags")?,
            ))
        })
        .collect();
    let mut tags = BTreeSet::new();
    for block in by_alias.values() {
        let texts = |key| block.all(key).flat_map(Node::items).filter_map(Node::text);
        tags.extend(texts("keys").map(str::to_owned));
        tags.extend(texts("key_prefixes").map(|prefix| format!("{prefix}*")));
    }
    IgnoredTags {
        aws_tags: tags.into_iter().collect(),
    }
}
