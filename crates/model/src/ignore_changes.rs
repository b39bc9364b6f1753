use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Address, IgnoredTags};

/// An attribute, or a place inside one: `tags["team"]` is `tags`, `team`, and `alias[0].name` is
/// `alias`, `0`, `name`. A step may hold `*`. No steps at all stand for every attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FieldPath(pub Vec<String>);

impl FieldPath {
    /// `ttl`, `alias.name`, `alias[0].name`, `tags.team` or `tags["team"]`. All that follows the
    /// first dot is one step, since a map's key may hold dots.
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
    /// By `TYPE.NAME` as the state has it, before any `moved` block is applied. An instance that
    /// moves by itself has an entry of its own, with its key.
    pub resources: BTreeMap<String, Vec<FieldPath>>,
    /// From the `ignore_tags` of its `provider` blocks.
    #[serde(flatten)]
    pub tags: IgnoredTags,
}

impl IgnoreChanges {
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
