//! Terraform's `ignore_changes` and `ignore_tags` settings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Address, IgnoredTags};

/// A path to an attribute or into one: `tags["team"]` is `tags`, `team`, and `alias[0].name` is
/// `alias`, `0`, `name`. A step may contain `*`. The empty path matches every attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FieldPath(pub Vec<String>);

impl FieldPath {
    /// Parses `ttl`, `alias.name`, `alias[0].name`, `tags.team` or `tags["team"]`. Everything after
    /// the first dot is one step, since map keys may contain dots.
    pub fn parse(text: &str) -> Self {
        let bracketed = text
            .strip_suffix("\"]")
            .and_then(|text| text.split_once("[\""));
        Self(match bracketed.or_else(|| text.split_once('.')) {
            Some((field, key)) => vec![field.trim_end_matches("[0]").to_owned(), key.to_owned()],
            None => vec![text.to_owned()],
        })
    }
}

/// What one Terraform module's configuration says may change outside Terraform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IgnoreChanges {
    /// Keyed by `TYPE.NAME` as it appears in the state, before `moved` blocks are applied. An
    /// instance that is moved individually has its own entry, which includes its instance key.
    pub resources: BTreeMap<String, Vec<FieldPath>>,
    /// From the `ignore_tags` of its `provider` blocks.
    #[serde(flatten)]
    pub tags: IgnoredTags,
}

impl IgnoreChanges {
    /// The ignored paths of one resource instance.
    pub fn of(
        &self,
        Address {
            resource_type,
            name,
            key,
            ..
        }: &Address<'_>,
    ) -> &[FieldPath] {
        let listed = |key| self.resources.get(&format!("{resource_type}.{name}{key}"));
        listed(*key)
            .or_else(|| listed(""))
            .map_or(&[], Vec::as_slice)
    }
}
