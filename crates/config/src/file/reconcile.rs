//! The `[reconcile]` table.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use zonedrift_model::AnyOf;
use zonedrift_sources::config::Secret;

/// Lets `serve` restore changed and missing records. If no zone is listed, it never writes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileTable {
    /// The maximum number of records written in any hour, across all zones and replicas. Default:
    /// 10.
    pub max_changes_per_hour: Option<NonZeroUsize>,
    /// Also overwrite records of states that have no `terraform_dir`, although their
    /// `ignore_changes` are unknown.
    #[serde(default)]
    pub assume_no_ignore_changes: bool,
    #[serde(default, rename = "zone")]
    #[schemars(with = "Option<Vec<ZoneTable>>")]
    pub zones: Vec<Spanned<ZoneTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ZoneTable {
    /// A zone's id as shown in findings, such as `Z123` or `PROJECT/NAME`, or a list of ids.
    pub id: AnyOf<String>,
    /// For a hosted zone: the role to write with, assumed with the profile's or the default
    /// credentials.
    pub role_arn: Option<String>,
    pub profile: Option<String>,
    pub external_id: Option<String>,
    /// For a managed zone: the JSON of a service account key, an impersonation or a federation. For a
    /// zone in a subscription: that of a service principal.
    pub credentials: Option<Secret>,
    /// An OAuth access token for a managed zone, or an API token where the provider has those.
    pub access_token: Option<Secret>,
}
