//! The list of providers. Each has a folder here with its id types, its settings and its [`Dialect`].

mod attributes;
pub mod aws;
pub mod azure;
pub mod cloudflare;
pub mod google;
mod ids;

pub use attributes::{Coordinates, RecordDetails, Routing, Settings};
pub use ids::{ObjectId, SourceKind, ZoneId};
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use crate::Escapes;
use crate::dialect::Dialect;

/// A cloud, and the Terraform provider that manages it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    VariantArray,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provider {
    Aws,
    Google,
    Cloudflare,
    Azure,
}

impl Provider {
    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Aws => &aws::DIALECT,
            Self::Google => &google::DIALECT,
            Self::Cloudflare => &cloudflare::DIALECT,
            Self::Azure => &azure::DIALECT,
        }
    }

    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    pub fn dialects() -> impl DoubleEndedIterator<Item = &'static Dialect> + Clone {
        Self::all().map(Self::dialect)
    }

    /// The provider whose records are declared by this type of resource.
    pub fn of_record_resource(resource_type: &str) -> Option<Self> {
        Self::all().find(|provider| (provider.dialect().records.is_resource_type)(resource_type))
    }

    /// Whether each record has one value and an id of its own, which takes the place of a set identifier.
    pub fn has_record_ids(self) -> bool {
        self.dialect().records.has_ids
    }

    pub fn escapes(self) -> Escapes {
        self.dialect().escapes
    }
}

/// The tag keys that a provider is configured to ignore. A prefix ends in `*`. This is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IgnoredTags {
    pub aws_tags: Vec<String>,
}

impl IgnoredTags {
    pub fn of(&self, provider: Provider) -> &[String] {
        match provider {
            Provider::Aws => &self.aws_tags,
            Provider::Google | Provider::Cloudflare | Provider::Azure => &[],
        }
    }

    /// Adds the keys of `other`, then sorts and deduplicates them.
    pub fn merge(&mut self, other: &Self) {
        self.aws_tags.extend_from_slice(&other.aws_tags);
        self.aws_tags.sort();
        self.aws_tags.dedup();
    }
}
