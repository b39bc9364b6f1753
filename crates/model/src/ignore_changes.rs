use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// An attribute, or a place inside one: `tags["team"]` is `tags`, `team`, and `alias[0].name` is
/// `alias`, `0`, `name`. A step may hold `*`. No steps at all stand for every attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FieldPath(pub Vec<String>);

/// What one Terraform module's configuration says may change outside Terraform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IgnoreChanges {
    /// By `TYPE.NAME`, for the resources that have an `ignore_changes`.
    pub resources: BTreeMap<String, Vec<FieldPath>>,
    /// The tag keys under the AWS provider's `ignore_tags`; a prefix ends in `*`.
    pub aws_tags: Vec<String>,
}
