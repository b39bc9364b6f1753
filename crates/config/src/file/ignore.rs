//! The `[[ignore]]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use zonedrift_model::{AnyOf, Kind};

use crate::values::Expiry;

/// Ignores the findings that match all of the keys given. In text, `*` matches any characters.
// `Matcher`'s keys are repeated, since a flattened struct would let a misspelt key through.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IgnoreTable {
    /// Why these findings are ignored. It is shown wherever they are listed.
    pub reason: String,
    pub expires: Option<Expiry>,
    /// A finding's id.
    pub id: Option<AnyOf<String>>,
    /// A Terraform address. The address of a resource or a module also matches everything in it.
    pub address: Option<AnyOf<String>>,
    /// A record's or zone's name, or a certificate's domain.
    pub name: Option<AnyOf<String>>,
    /// A record type, or a Terraform resource type.
    pub r#type: Option<AnyOf<String>>,
    pub kind: Option<AnyOf<Kind>>,
    /// A zone's name or id.
    pub zone: Option<AnyOf<String>>,
    /// A state's name.
    pub state: Option<AnyOf<String>>,
    /// A state's labels.
    pub labels: Option<BTreeMap<String, AnyOf<String>>>,
    /// Ignores only these attributes of `changed` findings: `ttl`, `tags.team`.
    pub field: Option<AnyOf<String>>,
}
