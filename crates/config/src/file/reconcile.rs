//! The `[reconcile]` table.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use zonedrift_model::AnyOf;
use zonedrift_sources::config::Secret;

/// Lets `serve` put changed and missing records back. With no zone listed, it never writes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileTable {
    /// The most records that are written in any hour, over all zones and replicas. Default: 10.
    pub max_changes_per_hour: Option<NonZeroUsize>,
    /// Overwrite records of states that have no `terraform_dir`, whose `ignore_changes` are unknown.
    #[serde(default)]
    pub assume_no_ignore_changes: bool,
    #[serde(default, rename = "zone")]
    #[schemars(with = "Option<Vec<ZoneTable>>")]
    pub zones: Vec<Spanned<ZoneTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneTable {
    /// A zone's id as findings give it, such as `Z123` or `PROJECT/NAME`; or a list of them.
    pub id: AnyOf<String>,
    /// For a hosted zone: the role that writes, assumed with the usual credentials or the profile's.
    pub role_arn: Option<String>,
    pub profile: Option<String>,
    pub external_id: Option<String>,
    /// For a managed zone: the JSON of a service account key, an impersonation or a federation.
    pub credentials: Option<Secret>,
    pub access_token: Option<Secret>,
}
